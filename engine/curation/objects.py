"""Which objects count, and how their masks are stored. Other queries build on these."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Select, and_, select
from sqlalchemy.orm import Session

from db.tables import Image, Mask, Object
from db.words import Origin, Status
from engine.batches import in_batches
from engine.masks.rle import Rle

# A suggestion is no ground truth until a person accepts it.
HAS_LABEL = and_(Object.class_id.is_not(None), Object.label_origin != Origin.SUGGESTED)
USABLE = and_(HAS_LABEL, Object.status == Status.ACTIVE)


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


def load_masks(session: Session, digests: Collection[str]) -> dict[str, Rle]:
    return {
        row.digest: Rle(row.width, row.height, row.counts)
        for some in in_batches(digests)
        for row in session.scalars(select(Mask).where(Mask.digest.in_(some)))
    }
