"""Parts of pictures, and the stored masks that outline them."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.tables import Mask
from db.words import Layout
from engine.basics.batches import in_batches
from engine.ml.masks.rle import Box, Rle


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
