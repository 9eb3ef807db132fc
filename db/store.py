"""Files in the workspace. Each is whole or absent, whenever the process dies."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT = ".part"


def write_whole(path: Path, data: bytes, *, sync: bool = True) -> None:
    with drafting(path, sync=sync) as draft:
        draft.write_bytes(data)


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
    finally:
        draft.unlink(missing_ok=True)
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

    def put(self, data: bytes, suffix: str) -> str:
        name = self.name_for(data, suffix)
        if not self.path(name).exists():
            write_whole(self.path(name), data)
        return name

    def path(self, name: str) -> Path:
        return self.root / name[:2] / name
