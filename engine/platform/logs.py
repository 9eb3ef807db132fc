"""Where faults are written down. File names and patient ids are never logged."""

import logging
import warnings

from db.workspace import Workspace

# What these say of a faulty file quotes its tags and cells.
READERS = ("pydicom", "pylibjpeg", "libjpeg", "openjpeg", "PIL", "pillow_heif", "openpyxl")


def log_to_workspace(workspace: Workspace) -> None:
    folder = workspace.root / "logs"
    folder.mkdir(exist_ok=True)
    logging.basicConfig(
        handlers=[logging.FileHandler(folder / "wardlens.log", encoding="utf-8", delay=True)],
        format="%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s",
        level=logging.WARNING,
        force=True,
    )
    logging.captureWarnings(True)
    for reader in READERS:
        # Not by its level, which pydicom sets anew when it is imported.
        logging.getLogger(reader).handlers = [logging.NullHandler()]
        logging.getLogger(reader).propagate = False
        warnings.filterwarnings("ignore", module=rf"{reader}\b")
