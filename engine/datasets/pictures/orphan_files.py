"""Pixels that no row names, which an interrupted import or erasure would leave behind.

A file is marked before its row is written or deleted, and only a marked file is ever removed. So
a workspace that is opened with an older database, or the wrong one, loses no image.
"""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.tables import Picture
from db.workspace import Workspace
from engine.basics.batches import in_batches

STRAY_AFTER_SECONDS = 600  # until then, its import may still be under way


def mark_unsettled(workspace: Workspace, digest: str, file: str) -> None:
    (folder := _marks(workspace)).mkdir(exist_ok=True)
    (folder / f"{digest}-{file}").touch()


def remove_now(workspace: Workspace, files: Collection[str]) -> None:
    """Those that no row names. It holds the writer's turn, so no import can name one meanwhile."""
    with workspace.db.write() as session:
        unnamed = set(files) - _named(session, files)
        for mark in _marks(workspace).glob("*-*"):
            if (file := mark.name.partition("-")[2]) in unnamed:
                workspace.images.path(file).unlink(missing_ok=True)
                mark.unlink(missing_ok=True)
    settle_files(workspace)


def settle_files(workspace: Workspace) -> None:
    """Unmark the files that have their row, and remove those that have long had none."""
    marks = {mark: mark.name.split("-") for mark in _marks(workspace).glob("*-*")}
    if not marks:
        return
    with workspace.db.read() as session:
        stored = _named(session, [file for _, file in marks.values()])
    for mark, (digest, file) in marks.items():
        with suppress(FileNotFoundError):  # another process is doing the same
            if file not in stored:
                if time.time() - mark.stat().st_mtime < STRAY_AFTER_SECONDS:
                    continue
                workspace.images.path(file).unlink(missing_ok=True)
                forget_thumbnails(workspace, digest)
            mark.unlink()


def forget_thumbnails(workspace: Workspace, digest: str) -> None:
    for path in workspace.thumbnails_of(digest).glob(f"{digest}-*"):
        path.unlink(missing_ok=True)


def _named(session: Session, files: Collection[str]) -> set[str]:
    return {
        file
        for some in in_batches(files)
        for file in session.scalars(select(Picture.file).where(Picture.file.in_(some)))
    }


def _marks(workspace: Workspace) -> Path:
    return workspace.root / "unsettled"
