"""Proposes many masks that could be items, when nobody points at any.

A grid of clicks would take over a minute, so SAM is asked only where the objectness is high. The
answers overlap freely: wholes, parts, neighbours joined, and scraps of background.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import TypeAlias

import cv2
import numpy as np

from engine.ml.arrays import Bitmap, Floats
from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import Click, Prompt
from engine.ml.segmenters.shapes import (
    area,
    box_of,
    deepest,
    edge_contact,
    grown,
    overlap,
    pieces,
    share_within,
)

GRID = 168  # the search sees every photo squeezed to a square of so many cells a side
MOST_BLOBS, MOST_PAIRS, MOST_CLICKS, MOST_CANDIDATES = 16, 6, 40, 60
FEWEST_CELLS = 12
LARGEST_SHARE = 0.85  # of the photo
CLICK_REACH = 7  # in cells
WORTH_A_CLICK = 0.1
LEAST_SURENESS = 0.3
SAME_MASK_IOU = 0.8

# SAM's answers to a prompt in cells: logits of (GRID, GRID), each with the IoU that it expects.
Decode: TypeAlias = Callable[[Prompt], list[tuple[Floats, float]]]


@dataclass
class Answer:
    logits: Floats
    expected_iou: float
    votes: int = 1  # how many prompts gave this mask

    def __post_init__(self) -> None:
        self.mask: Bitmap = self.logits > 0
        self.stability = area(self.logits > 1) / max(1, area(self.logits > -1))
        self.sureness = self.expected_iou * self.stability


def propose(decode: Decode, objectness: Floats) -> list[Answer]:
    """List the distinct masks that SAM gives, the surest first. `objectness` is (GRID, GRID)."""
    answers = [Answer(*each) for prompt in _box_prompts(objectness) for each in decode(prompt)]
    answers += _click_around(decode, objectness)
    distinct: list[Answer] = []
    for answer in sorted(answers, key=lambda answer: -answer.sureness):
        mask = answer.mask
        fits = FEWEST_CELLS <= area(mask) <= LARGEST_SHARE * mask.size
        if not fits or answer.expected_iou < LEAST_SURENESS or objectness[mask].mean() < 0.2:
            continue
        if twin := next((a for a in distinct if overlap(a.mask, mask) > SAME_MASK_IOU), None):
            twin.votes += 1
        else:
            distinct.append(answer)
    return [answer for answer in distinct[:MOST_CANDIDATES] if answer.sureness >= LEAST_SURENESS]


def cues_of(answer: Answer, objectness: Floats) -> dict[str, float]:
    """Measure what tells a whole item from a part or a scrap, whatever the item is."""
    mask = answer.mask
    around = grown(mask, 5) & ~grown(mask, 2)
    return {
        "expected IoU": answer.expected_iou,
        "stability": answer.stability,
        "votes": np.log(answer.votes),
        "objectness": float(objectness[mask].mean()),
        "objectness around": float(objectness[around].sum() / max(1, area(around))),
        "in one piece": share_within(mask, pieces(grown(mask, 1), most=1)[0]),
        "at the edge": np.log1p(edge_contact(mask, rim=2)),
        "tiny": max(0, np.log(0.01 / mask.mean())) ** 2,
    }


def _box_prompts(objectness: Floats) -> Iterator[Prompt]:
    """Ask about each blob, and about near pairs: a glint or a clear tube breaks an item in two."""
    blobs = pieces(objectness > 0.5, 2 * FEWEST_CELLS, MOST_BLOBS)
    for place in _distinct([*blobs, *pieces(objectness > 0.15, 2 * FEWEST_CELLS, MOST_BLOBS)]):
        yield Prompt((deepest(place),), box_of(place))
    near = (a | b for a, b in combinations(blobs, 2) if (grown(a, CLICK_REACH) & b).any())
    for pair in islice(near, MOST_PAIRS):
        yield Prompt((deepest(pair),), box_of(pair))


def _distinct(places: Sequence[Bitmap]) -> list[Bitmap]:
    boxes = [_filled(box_of(place)) for place in places]
    return [
        place
        for number, place in enumerate(places)
        if all(overlap(boxes[number], earlier) < 0.6 for earlier in boxes[:number])
    ]


def _filled(box: Box) -> Bitmap:
    cells = np.zeros((GRID, GRID), bool)
    cells[box.slices] = True
    return cells


def _click_around(decode: Decode, objectness: Floats) -> list[Answer]:
    """Click where an item is likeliest and least explained, which tells touching items apart."""
    interest = np.asarray(cv2.GaussianBlur(objectness, (0, 0), 1), np.float32)
    rows, columns = np.mgrid[:GRID, :GRID]
    answers = []
    for _ in range(MOST_CLICKS):
        y, x = divmod(int(interest.argmax()), GRID)
        if interest[y, x] < WORTH_A_CLICK:
            break
        interest *= 1 - np.exp(-((rows - y) ** 2 + (columns - x) ** 2) / (2 * CLICK_REACH**2))
        for each in decode(Prompt((Click(x, y, True),))):
            answers.append(answer := Answer(*each))
            if answer.expected_iou > 0.5 and answer.mask.mean() < 0.25:
                interest[grown(answer.mask, 2)] *= 0.7
    return answers
