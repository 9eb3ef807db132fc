"""What a search found, and which of it is the subject of a single."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.ml.arrays import Bitmap
from engine.ml.segmenters.contract import DOUBTFUL_BELOW, Proposal
from engine.ml.segmenters.shapes import area, box_of, edge_contact, length
from engine.ml.segmenters.sketch import Sketch

DOUBTFUL = DOUBTFUL_BELOW - 0.05
CLOSE_RIVAL = 0.5  # of the winner's prominence


@dataclass(frozen=True)
class Found:
    mask: Bitmap  # in the sketch's pixels
    confidence: float


def doubted(found: Found) -> Found:
    return Found(found.mask, min(found.confidence, DOUBTFUL))


def as_proposal(sketch: Sketch, found: Found) -> Proposal | None:
    mask = sketch.enlarge_mask(found.mask)
    return Proposal(mask, min(1.0, max(0.0, found.confidence))) if mask.area else None


def as_proposals(sketch: Sketch, found: Sequence[Found], *, single: bool) -> list[Proposal]:
    # An item that the photo's edge cuts is a poor example, however good its outline.
    found = [doubted(item) if edge_contact(item.mask) else item for item in found]
    kept = _subject(found) if single and found else found
    return [proposal for item in kept if (proposal := as_proposal(sketch, item))]


def _subject(found: Sequence[Found]) -> list[Found]:
    """Pick the most prominent item, and mark it doubtful if another comes close."""
    first, *others = sorted(found, key=_prominence, reverse=True)
    if others and _prominence(others[0]) > CLOSE_RIVAL * _prominence(first):
        return [doubted(first)]
    return [first]


def _prominence(found: Found) -> float:
    """Score how large, whole and near the middle an item is, as a photo's subject would be."""
    box = box_of(found.mask)
    height, width = found.mask.shape
    middle = (box.x + box.width / 2) / width, (box.y + box.height / 2) / height
    off_centre = np.hypot(middle[0] - 0.5, middle[1] - 0.5)
    # Mostly by length, or a thin instrument would lose to its label.
    size = length(found.mask) + area(found.mask) ** 0.5
    whole = 0.5 if edge_contact(found.mask) else 1
    return float(size * whole * (1 - off_centre))
