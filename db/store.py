"""Files in the workspace. Each is whole or absent, whenever the process dies."""

import hashlib
import os
import tempfile
from pathlib import Path


def write_whole(path: Path, data: bytes, *, sync: bool = True) -> None:
    """Write, sync and rename. Only a file that can be made again may skip the sync."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, suffix=".part")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            if sync:
                file.flush()
                os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if sync and os.name == "posix":  # Windows cannot open a folder
        folder = os.open(path.parent, os.O_RDONLY)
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
