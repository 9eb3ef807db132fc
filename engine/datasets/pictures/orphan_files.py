"""Pixels that no row names, which an interrupted import or erasure would leave behind.

A file is marked before its row is written or deleted, and only a marked file is ever removed. So
a workspace that is opened with an older database, or the wrong one, loses no image. A mark names
a lock that its maker holds, which tells work under way from work that was killed.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from filelock import FileLock, Timeout
from sqlalchemy import select

from db.store import drafts_of
from db.tables import Picture, new_key
from db.words import UserRole
from db.workspace import Workspace
from engine.basics.batches import in_batches

REMOVALS_A_TRANSACTION = 256
Mark: TypeAlias = Callable[[str, str], None]  # takes a picture's digest and its file


@contextmanager
def marking(workspace: Workspace) -> Iterator[Mark]:
    """Mark files whose rows are about to change. At the end, those without a row are removed."""
    settle_files(workspace)
    (folder := _marks(workspace)).mkdir(exist_ok=True)
    maker = new_key()
    try:
        with FileLock(folder / maker, mode=0o600, thread_local=False):
            yield lambda digest, file: (folder / f"{maker}.{digest}-{file}").touch()
    finally:
        (folder / maker).unlink(missing_ok=True)
        settle_files(workspace)


def settle_files(workspace: Workspace) -> int:
    """Remove the marked files that have no row and that nobody is at work on. Returns how many."""
    # Marks are listed before locks, because a lock is older than its marks.
    marks = {path: _parsed(path) for path in _marks(workspace).glob("*-*")}
    at_work = makers_at_work(workspace)
    ended = {path: marked for path, (maker, marked) in marks.items() if maker not in at_work}
    idle = set(ended.values()) - {marked for maker, marked in marks.values() if maker in at_work}
    with workspace.db.read() as session:
        for some in in_batches({digest for digest, _ in idle}):
            named = select(Picture.digest, Picture.file).where(Picture.digest.in_(some))
            idle -= {(digest, file) for digest, file in session.execute(named)}
    for orphans in in_batches(idle, REMOVALS_A_TRANSACTION):
        _remove(workspace, orphans)
    for path in ended:
        path.unlink(missing_ok=True)
    return len(idle)


def makers_at_work(workspace: Workspace) -> set[str]:
    """List the locks of the processes that are storing or removing pictures now."""
    return {path.name for path in _marks(workspace).glob("?" * len(new_key())) if _is_held(path)}


def forget_thumbnails(workspace: Workspace, digest: str) -> None:
    for path in workspace.thumbnails_of(digest).glob(f"{digest}-*"):
        path.unlink(missing_ok=True)


def _parsed(mark: Path) -> tuple[str, tuple[str, str]]:
    """Split a mark into its maker, and the digest and file that it marks."""
    start, _, file = mark.name.partition("-")
    maker, _, digest = start.rpartition(".")
    return maker, (digest, file)


def _remove(workspace: Workspace, orphans: list[tuple[str, str]]) -> None:
    # A write, so that no import gives one a row meanwhile. An inspector's retake leaves one too.
    with workspace.db.write(UserRole.INSPECTOR) as session:
        for digest, file in orphans:
            row, path = session.get(Picture, digest), workspace.images.path(file)
            if row is None:
                forget_thumbnails(workspace, digest)
            if row is None or row.file != file:
                for each in (path, *drafts_of(path)):
                    each.unlink(missing_ok=True)


def _is_held(lock: Path) -> bool:
    try:
        with FileLock(lock, mode=0o600, timeout=0):
            return False
    except Timeout:
        return True


def _marks(workspace: Workspace) -> Path:
    return workspace.root / "unsettled"
