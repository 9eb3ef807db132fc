"""Pixels that no row names, which an interrupted import or black-out leaves behind."""

import time
from contextlib import suppress

from sqlalchemy import select

from db.tables import Picture
from db.workspace import Workspace

# An import stores pixels before it writes their row, so a young file may still get one.
STRAY_AFTER_SECONDS = 600


def remove_stray_files(workspace: Workspace) -> None:
    with workspace.db.read() as session:
        pictures = session.execute(select(Picture.digest, Picture.file)).all()
    # A picture's file is named in its row, and a thumbnail's name starts with its digest.
    in_use = {name for picture in pictures for name in picture}
    for path in (*workspace.images.root.glob("*/*"), *workspace.thumbnails.glob("*/*")):
        with suppress(FileNotFoundError):
            if path.name.partition("-")[0] not in in_use and (
                time.time() - path.stat().st_mtime > STRAY_AFTER_SECONDS
            ):
                path.unlink()
