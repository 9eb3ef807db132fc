"""Keeps what the networks made of a photo, so that no run has to search it again."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple, Self, TypeAlias

from db.tables import Feature, Picture
from db.tables.derived import OF_SEVERAL
from db.workspace import Workspace
from engine.ml.arrays import Pixels
from engine.training.feature_cache import key_of

VERSION = 2  # part of the keys. Raise it when a change alters any outline or cue
MAKER = f"search {VERSION}"


class MadeScene(NamedTuple):
    """A table that was laid out from several stored pictures."""

    one_picture: str
    digest: str

    @classmethod
    def of(cls, pixels: Pixels, one_picture: str) -> Self:
        return cls(one_picture, hashlib.sha256(pixels.tobytes()).hexdigest())


# A stored picture's digest, a scene, or None for a photo of which nothing may be kept.
PhotoKey: TypeAlias = str | MadeScene | None


def look_up(workspace: Workspace, photo: PhotoKey, what: object) -> bytes | None:
    with workspace.db.read() as session:
        row = session.get(Feature, _key(photo, what))
        return row.vector if row else None


def cached(
    workspace: Workspace, photo: PhotoKey, what: object, compute: Callable[[], bytes]
) -> bytes:
    if photo is None:
        return compute()
    if (data := look_up(workspace, photo, what)) is not None:
        return data
    data, picture = compute(), photo if isinstance(photo, str) else photo.one_picture
    with workspace.db.write() as session:
        if session.get(Picture, picture):  # it may have been erased meanwhile
            session.merge(Feature(key=_key(photo, what), picture_digest=picture, vector=data))
    return data


def _key(photo: PhotoKey, what: object) -> str:
    key = key_of(MAKER, (MAKER, photo, what))
    return (OF_SEVERAL + key)[: len(key)] if isinstance(photo, MadeScene) else key
