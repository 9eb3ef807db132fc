"""SAM's search for items when nobody points at them.

A grid of clicks would take over a minute. So SAM is asked only where there is a sign of an item,
and each answer is held against that sign.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

import numpy as np

from engine.ml.arrays import Bitmap, Floats
from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import Click, Prompt
from engine.ml.segmenters.found import DOUBTFUL, Ask, Found
from engine.ml.segmenters.shapes import (
    SMALLEST_ITEM,
    area,
    box_of,
    clash,
    covers,
    deepest,
    edge_contact,
    grown,
    is_backdrop,
    is_scenery,
    is_sliver,
    overlap,
    pieces,
    share_within,
    spans_photo,
)

LIKELY, EVIDENT = 0.5, 0.8  # degrees of likeness
CELL = 10  # the side of one cell of likeness, in a sketch's pixels
# With a prompt at about 50 ms, these keep the longest search within half a minute.
MOST_PLACES, MOST_CLICKS = 30, 60
CLICK_SPACING = 25
ENOUGH_RIVALS = 6
BREAK_EVEN = 0.25  # the likeness at which a pixel neither adds to a mask's worth nor takes from it
LEAST_EVIDENCE = 3 * SMALLEST_ITEM
LEAST_EXPECTED_IOU = 0.65
LARGEST_PART = 0.4  # of the photo


def meant_by(click: Click, answers: Sequence[Found], objectness: Floats) -> Found:
    """Of SAM's readings of a lone click, the whole item if it is on one, or else the surest."""
    places = (p for p in pieces(objectness > BREAK_EVEN, SMALLEST_ITEM) if covers(p, click))
    if (place := next(places, None)) is None:
        if not any(is_backdrop(answer.mask) for answer in answers):
            # A click on a film means a lung, though SAM is surer of the whole chest.
            answers = [a for a in answers if a.mask.mean() < LARGEST_PART] or answers
        return max(answers, key=lambda answer: answer.confidence)
    return max(answers, key=lambda a: a.confidence**0.25 * overlap(grown(a.mask, CELL // 3), place))


def quick_search(ask: Ask, blobs: Sequence[Bitmap], objectness: Floats) -> list[Found]:
    """One prompt for each blob on a plain surface."""
    found: list[Found] = []
    for blob in blobs:
        if is_sliver(blob) or any(share_within(blob, item.mask) > 0.5 for item in found):
            continue
        (answer,) = ask(_prompt_for(blob, objectness))
        mask = answer.mask
        if not _could_be_item(mask) or not _hangs_together(mask, blob & (objectness > BREAK_EVEN)):
            continue
        # A blob may hold some shadow, so the mask need not cover all of it.
        agreement = min(
            share_within(mask, grown(blob, 3)), share_within(blob, grown(mask, 3)) + 0.1
        )
        confidence = min(answer.confidence, agreement)
        # What runs from side to side is far more often a stripe than a tightly framed item.
        if objectness[mask].mean() < (EVIDENT if spans_photo(mask) else LIKELY):
            # An unfamiliar thing still counts if it is clear-cut. A hand comes in from the edge.
            if confidence < 0.8 or edge_contact(mask):
                continue
            confidence = DOUBTFUL
        found = [item for item in found if share_within(item.mask, mask) < 0.5]
        found.append(Found(mask, confidence))
    return found


def unexplained(objectness: Floats, found: Sequence[Found]) -> Bitmap:
    """Places that are evidently on an item and have no mask."""
    left = objectness > EVIDENT
    for item in found:
        left &= ~grown(item.mask, CELL)
    places = np.zeros_like(left)
    for place in pieces(left, SMALLEST_ITEM):
        if not is_sliver(grown(place, CELL // 2)) and not is_scenery(place):
            places |= place
    return places


def thorough_search(ask: Ask, objectness: Floats, found: Sequence[Found]) -> list[Found]:
    """What was found, with whatever else the likeness shows and SAM can outline."""
    left = unexplained(objectness, found)

    def worth(item: Found) -> float:
        # A whole gains on its parts by each pixel of some likeness, and loses by each of none.
        return item.confidence**2 * float((objectness[item.mask] - BREAK_EVEN).sum())

    evident = objectness > EVIDENT
    credible = [
        answer
        for answer in _answers(ask, objectness, left)
        if answer.confidence >= LEAST_EXPECTED_IOU
        # Hands, seams and feet come in from the edge, so more is asked of whatever does.
        and objectness[answer.mask].mean() >= (EVIDENT if edge_contact(answer.mask) else LIKELY)
        and area(answer.mask & evident) >= LEAST_EVIDENCE
        and area(answer.mask & left) >= SMALLEST_ITEM / 2
        and _hangs_together(answer.mask, answer.mask)
    ]
    chosen: list[Found] = []
    for item in sorted([*found, *credible], key=worth, reverse=True):
        if not any(clash(item.mask, other.mask) for other in chosen):
            settled = any(item is earlier for earlier in found)
            chosen.append(item if settled else _weighed(item, objectness))
    return chosen


def _answers(ask: Ask, objectness: Floats, left: Bitmap) -> list[Found]:
    """Rival masks for the places left: from their boxes, from pairs of them, and from clicks."""
    likely = pieces(objectness > LIKELY, SMALLEST_ITEM)
    places = [place for place in likely if (place & left).any()][:MOST_PLACES]
    # A glint, or a stretch of clear tube, can break one item into two places.
    pairs = (a | b for a, b in combinations(places, 2) if (grown(a, 4 * CELL) & b).any())
    answers: list[Found] = []
    for place in [*places, *islice(pairs, MOST_PLACES)]:
        answers += ask(_prompt_for(place, objectness))

    # Where items touch, a box takes them all, and only a click can tell them apart.
    for click in islice(_spread_clicks(objectness * left), MOST_CLICKS):
        if sum(covers(known.mask, click) for known in answers) >= ENOUGH_RIVALS:
            continue
        for guess in ask(Prompt((click,))):
            promising = _could_be_item(guess.mask) and objectness[guess.mask].mean() > LIKELY / 2
            if promising and all(overlap(guess.mask, known.mask) < 0.8 for known in answers):
                answers += ask(Prompt((click,), box_of(guess.mask)))
    return [answer for answer in answers if _could_be_item(answer.mask)]


def _spread_clicks(objectness: Floats) -> Iterator[Click]:
    """Likeliest first, and never two close together."""
    open_ = objectness.copy()
    while open_.any():
        y, x = divmod(int(open_.argmax()), open_.shape[1])
        yield Click(x, y, True)
        open_[Box(x, y, 1, 1).padded(CLICK_SPACING, *open_.shape[::-1]).slices] = 0


def _weighed(item: Found, objectness: Floats) -> Found:
    """With no blob to bear it out, SAM's own expectation counts for less."""
    return Found(item.mask, item.confidence * float(objectness[item.mask].mean()))


def _prompt_for(place: Bitmap, objectness: Floats) -> Prompt:
    likely = place & (objectness > LIKELY)  # keeps the click off a shadow
    return Prompt((deepest(likely if likely.any() else place),), box_of(place))


def _could_be_item(mask: Bitmap) -> bool:
    return area(mask) >= SMALLEST_ITEM and not is_scenery(mask) and not is_sliver(mask)


def _hangs_together(mask: Bitmap, links: Bitmap) -> bool:
    """Asked about two neighbours at once, SAM will outline both as one."""
    return share_within(mask, pieces(grown(mask | links, CELL // 2), most=1)[0]) > 0.9
