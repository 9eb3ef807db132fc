"""Which objects count, and how their masks are stored. Other queries build on these."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Select, and_, select
from sqlalchemy.orm import Session

from db.tables import Image, Mask, Object
from db.words import Layout, Origin, Status
from engine.batches import in_batches
from engine.masks.rle import Box, Rle

MAX_NOTE_LENGTH = 500
HAS_LABEL = Object.class_id.is_not(None)
MASK_IS_SUGGESTED = Object.mask_origin.is_not_distinct_from(Origin.SUGGESTED)
# A suggestion is no ground truth. Without it, an object on a table has no place on its photo.
ONLY_SUGGESTED = and_(MASK_IS_SUGGESTED, Object.box.is_(None), Image.layout == Layout.TABLE)
USABLE = and_(HAS_LABEL, Object.status == Status.ACTIVE, ~ONLY_SUGGESTED)


@dataclass(frozen=True)
class Region:
    """The part of a picture that a network is shown."""

    layout: Layout
    picture_digest: str
    picture_file: str
    box: Box | None
    mask_digest: str | None
    by_model: bool = field(default=False, compare=False)  # the mask, that is
    found: Rle | None = field(default=None, compare=False)  # a mask that is stored nowhere


def live_objects(dataset_id: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Columns of a dataset's objects and their images, leaving out what was deleted."""
    return (
        select(*columns)
        .select_from(Object)
        .join(Image)
        .where(Image.dataset_id == dataset_id, ~Image.deleted, ~Object.deleted)
    )


def objects_of(session: Session, image_id: int) -> list[Object]:
    query = select(Object).where(Object.image_id == image_id, ~Object.deleted).order_by(Object.id)
    return list(session.scalars(query))


def save_mask(session: Session, mask: Rle) -> str:
    if session.get(Mask, mask.digest) is None:
        session.add(
            Mask(digest=mask.digest, width=mask.width, height=mask.height, counts=mask.counts)
        )
        session.flush()
    return mask.digest


def mask_columns(session: Session, mask: Rle | None, origin: Origin) -> dict[str, Any]:
    """What to set on an object to give it a mask that is ground truth, or to take its mask away."""
    return {
        "mask_digest": mask and save_mask(session, mask),
        "mask_origin": mask and origin,
        "box": mask and list(mask.box),
        "confidence": None,
    }


def suggested_columns(session: Session, mask: Rle, confidence: float) -> dict[str, Any]:
    digest = save_mask(session, mask)
    return {"mask_digest": digest, "mask_origin": Origin.SUGGESTED, "confidence": float(confidence)}


def accepted_columns(session: Session, row: Object) -> dict[str, Any]:
    """What to set on an object to accept its mask. Nothing, unless that is a suggestion."""
    if row.mask_origin is not Origin.SUGGESTED or row.mask_digest is None:
        return {}
    mask = load_masks(session, [row.mask_digest])[row.mask_digest]
    return mask_columns(session, mask, Origin.ACCEPTED)


def load_masks(session: Session, digests: Collection[str]) -> dict[str, Rle]:
    return {
        row.digest: Rle(row.width, row.height, row.counts)
        for some in in_batches(digests)
        for row in session.scalars(select(Mask).where(Mask.digest.in_(some)))
    }
