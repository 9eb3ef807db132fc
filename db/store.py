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
    """Only a cache may skip the sync."""
    with _draft_of(path, sync) as (file, _):
        file.write(data)


def copy_whole(source: IO[bytes], path: Path) -> None:
    with source, _draft_of(path, sync=True) as (file, _):
        shutil.copyfileobj(source, file)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """For a library that wants a name to write to."""
    with _draft_of(path, sync=True) as (_, name):
        yield Path(name)


@contextmanager
def _draft_of(path: Path, sync: bool) -> Iterator[tuple[IO[bytes], str]]:
    """A new file and its name. When the block ends it is synced, and then renamed."""
    (folder := path.parent).mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=folder, suffix=DRAFT)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file, name
            if sync:
                file.flush()
                os.fsync(file)
        Path(name).replace(path)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise
    if sync:
        sync_folder(folder)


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
