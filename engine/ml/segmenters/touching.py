"""Notices a mask that may hold several instruments that touch.

SAM cannot tell those from one item of several parts, and outlines both as one with the same
confidence. So such a mask is left whole, and marked for a person to check.
"""

from engine.ml.segmenters.contract import DOUBTFUL_BELOW, Prompt
from engine.ml.segmenters.found import Ask, Found, doubted
from engine.ml.segmenters.shapes import deepest, edge_contact, grown, length, share_within

SLENDER = 0.1  # the greatest breadth of an instrument, as a share of its length
LEAST_EXPECTED_IOU = 0.55


def doubted_if_several(ask: Ask, found: Found) -> Found:
    mask = found.mask
    if found.confidence < DOUBTFUL_BELOW or edge_contact(mask):
        return found  # it will be checked in any case
    # With a broad body, the rest is likely to be its leads and fittings.
    if not grown(~mask, round(SLENDER * length(mask) / 2)).all():
        return found
    # One click on a single instrument is enough for SAM to see all of it.
    seen_whole = any(
        reading.confidence >= LEAST_EXPECTED_IOU
        and share_within(mask, grown(reading.mask, 2)) > 0.8
        for reading in ask(Prompt((deepest(mask),)))
    )
    return found if seen_whole else doubted(found)
