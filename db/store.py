"""Files in the workspace. Each is whole or absent, whenever the process dies."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

DRAFT = ".part"


def write_whole(path: Path, data: bytes, *, sync: bool = True) -> None:
    with drafting(path, sync=sync) as draft:
        draft.write_bytes(data)


def copy_whole(source: IO[bytes], path: Path) -> None:
    with source, drafting(path) as draft, draft.open("wb") as file:
        shutil.copyfileobj(source, file)


@contextmanager
def drafting(path: Path, *, sync: bool = True) -> Iterator[Path]:
    """A file to write, which is then synced and renamed. Only a cache may skip the sync."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, suffix=DRAFT)
    os.close(descriptor)
    draft = Path(name)
    try:
        yield draft
        if sync:
            with draft.open("rb+") as file:
                os.fsync(file)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    if sync:
        sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


class ImageStore:
    """Image files, named by the hash of their bytes."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def name_for(self, data: bytes, suffix: str) -> str:
        return hashlib.sha256(data).hexdigest() + suffix

    def put(self, name: str, data: bytes) -> None:
        if not (path := self.path(name)).exists():
            write_whole(path, data)

    def path(self, name: str) -> Path:
        return self.root.joinpath(name[:2], name)
