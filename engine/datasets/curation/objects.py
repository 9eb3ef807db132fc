"""Which objects count, and how their masks are stored. Other queries build on these."""

from typing import Any

from sqlalchemy import Select, and_, or_, select
from sqlalchemy.orm import Session

from db.hints import Often
from db.tables import Image, Object
from db.words import Layout, Origin, Status
from engine.datasets.pictures.regions import load_masks, save_mask
from engine.ml.masks.rle import Rle

MAX_NOTE_LENGTH = 500
HAS_LABEL = or_(Object.class_id.is_not(None), Object.findings.is_not(None))
MASK_IS_SUGGESTED = Object.mask_origin.is_not_distinct_from(Origin.SUGGESTED)
# A suggestion is no ground truth. Without it, an object on a table has no place on its photo.
ONLY_SUGGESTED = and_(MASK_IS_SUGGESTED, Object.box.is_(None), Image.layout == Layout.TABLE)
USABLE = and_(HAS_LABEL, Object.status == Status.ACTIVE, ~ONLY_SUGGESTED)


def live_objects(dataset_id: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Select columns of a dataset's objects and their images, without what was deleted."""
    return (
        select(*columns)
        .select_from(Object)
        .join(Image)
        .where(Often(Image.dataset_id == dataset_id), ~Image.deleted, ~Object.deleted)
    )


def objects_of(session: Session, image_id: int) -> list[Object]:
    query = select(Object).where(Object.image_id == image_id, ~Object.deleted).order_by(Object.id)
    return list(session.scalars(query))


def mask_columns(session: Session, mask: Rle | None, origin: Origin) -> dict[str, Any]:
    """Build the columns that give an object a ground-truth mask, or take its mask away."""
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
    """Build the columns that accept an object's mask. Empty unless that is a suggestion."""
    if row.mask_origin is not Origin.SUGGESTED or row.mask_digest is None:
        return {}
    mask = load_masks(session, [row.mask_digest])[row.mask_digest]
    return mask_columns(session, mask, Origin.ACCEPTED)
