"""Where faults are written down. File names and patient ids are never logged."""

import logging

from db.workspace import Workspace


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
