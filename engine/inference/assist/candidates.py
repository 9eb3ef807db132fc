"""A dataset's objects as the editor's helpers see them: labelled or not, and with any mask."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select
from sqlalchemy.orm import Session

from db.tables import Image, Object, Picture
from db.words import Layout
from engine.datasets.curation.objects import live_objects
from engine.datasets.pictures.regions import Region
from engine.ml.masks.rle import Box

OBJECTS_A_STEP = 4  # that a network looks at, so that a click never waits long


@dataclass(frozen=True, slots=True)
class Candidate:
    object_id: int
    image_id: int
    region: Region


def candidates(dataset_id: int) -> Select[*tuple[Any, ...]]:
    """Make the query that `read` takes, for a caller to narrow."""
    place = (Image.layout, Picture.digest, Picture.file, Object.box, Object.mask_digest)
    return live_objects(dataset_id, Object.id, Object.image_id, *place).join(Picture)


def read(session: Session, query: Select[*tuple[Any, ...]]) -> list[Candidate]:
    found = []
    for key, image_id, layout, digest, file, box, mask in session.connection().execute(query):
        shape = (None, None) if layout is Layout.FILM else (Box(*box) if box else None, mask)
        found.append(Candidate(key, image_id, Region(layout, digest, file, *shape)))
    return found
