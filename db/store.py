"""Files in the workspace: written whole or not at all, and checked for damage when read."""

import glob
import hashlib
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

DRAFT, HASH = ".part", ".sha256"
LOST_BLOCK = bytes(4096)  # what a disk gives for a block that it has lost


def write_whole(path: Path, data: bytes, *, sync: bool = True) -> None:
    """Write and then rename. Only a cache may skip the sync."""
    with _draft_of(path, sync) as (file, _):
        file.write(data)


def copy_whole(source: IO[bytes], path: Path) -> None:
    with source, _draft_of(path, sync=True) as (file, _):
        shutil.copyfileobj(source, file)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Give a library a name to write to, which becomes `path` when the block ends."""
    with _draft_of(path, sync=True) as (_, name):
        yield Path(name)


@contextmanager
def _draft_of(path: Path, sync: bool) -> Iterator[tuple[IO[bytes], str]]:
    """Open a temporary file, which is synced and then renamed when the block ends."""
    (folder := path.parent).mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=folder, prefix=f"{path.name[:100]}.", suffix=DRAFT)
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


def drafts_of(path: Path) -> list[Path]:
    """List a path's temporary files, which killed processes may have left."""
    return list(path.parent.glob(f"{glob.escape(path.name[:100])}.*{DRAFT}"))


def write_checked(path: Path, data: bytes) -> None:
    """Write a file, and beside it the hash that `read_checked` holds it against."""
    hash_file(path).unlink(missing_ok=True)
    write_whole(path, data)
    write_whole(hash_file(path), _sha256(data).encode())


def read_checked(path: Path) -> bytes | None:
    """Read a file. None if it is missing or does not match its hash.

    A file that was stored without a hash gets one now, unless it looks damaged already.
    """
    data = None
    with suppress(OSError):
        data = path.read_bytes()
        if (noted := hash_file(path)).exists():
            return data if noted.read_bytes() == _sha256(data).encode() else None
        if LOST_BLOCK not in data:
            write_whole(noted, _sha256(data).encode())
    return data


def hash_file(path: Path) -> Path:
    return path.with_name(path.name + HASH)


def sealed(data: bytes) -> bytes:
    """Append a checksum to a cache's entry."""
    return data + _checksum(data)


def unsealed(entry: bytes) -> bytes | None:
    """Check and strip the checksum of a cache's entry. None if it is damaged."""
    data = entry[:-4]
    return data if _checksum(data) == entry[-4:] else None


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data, 1).to_bytes(4)  # from 0, four zeros would be a valid entry


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class ImageStore:
    """Image files, named by the hash of their bytes."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def name_for(self, data: bytes, suffix: str) -> str:
        return _sha256(data) + suffix

    def put(self, name: str, data: bytes) -> None:
        if self.read(name) is None:
            write_whole(self.path(name), data)

    def stage(self, name: str, data: bytes) -> None:
        """Put one of many files. No row may name it until `sync` has been called for it."""
        if self.read(name) is None:
            with _draft_of(self.path(name), sync=False) as (file, _):
                file.write(data)
                file.flush()
                os.fsync(file)

    def sync(self, names: Iterable[str]) -> None:
        """Make staged files' names last. For many at once, the disk is waited for about once."""
        for folder in {self.path(name).parent for name in names}:
            sync_folder(folder)

    def read(self, name: str) -> bytes | None:
        """Read a stored file. None if it is missing or does not match its name."""
        with suppress(OSError):
            if name.startswith(_sha256(data := self.path(name).read_bytes())):
                return data
        return None

    def path(self, name: str) -> Path:
        return self.root.joinpath(name[:2], name)
