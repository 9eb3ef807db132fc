"""An export as a folder on disk, or as a zip that is sent while it is made."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from db.errors import UserError
from db.words import ExportFormat
from db.workspace import Workspace
from engine.basics.progress import Progress, silent
from engine.datasets.export.coco import coco_files
from engine.datasets.export.contents import ExportContents, File
from engine.datasets.export.folders import folder_files
from engine.datasets.export.yolo import yolo_files

FORMATS: dict[ExportFormat, Callable[[Workspace, ExportContents], Iterator[File]]] = {
    ExportFormat.COCO: coco_files,
    ExportFormat.YOLO: yolo_files,
    ExportFormat.FOLDERS: folder_files,
}
IMAGES = (".png", ".jpg")


def write_folder(
    workspace: Workspace,
    contents: ExportContents,
    form: ExportFormat,
    folder: Path,
    progress: Progress = silent,
) -> None:
    """Write an export into a new or empty folder. If anything fails, it is left empty."""
    if folder.resolve().is_relative_to(workspace.root):
        raise UserError(
            "An erasure would not reach an export there: choose a folder outside the workspace."
        )
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"There is something at {folder} already: choose a new or empty folder.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder, prefix="unfinished-"))
    try:
        written, made = 0, set()
        for name, data in FORMATS[form](workspace, contents):
            progress("Exporting images", written / len(contents.images))
            if (parent := name.rpartition("/")[0]) not in made:
                (draft / parent).mkdir(parents=True, exist_ok=True)
                made.add(parent)
            (draft / name).write_bytes(data)
            written += name.endswith(IMAGES)
        for path in list(draft.iterdir()):
            path.rename(folder / path.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


class _Pipe(io.RawIOBase):
    """A file that buffers what is written, until it is drained."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(self._pieces[-1])

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def zip_pieces(
    workspace: Workspace, contents: ExportContents, form: ExportFormat
) -> Iterator[bytes]:
    """Stream an export as a zip, with one image in memory and nothing written to disk."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in FORMATS[form](workspace, contents):
            # Some programs cannot unpack a streamed file that is merely stored.
            archive.writestr(name, data, compresslevel=0 if name.endswith(IMAGES) else 6)
            yield pipe.drain()
    yield pipe.drain()
