"""The search's rules, with scripted answers in place of SAM's."""

import numpy as np
import pytest

from engine.ml.masks.rle import Box, Rle
from engine.ml.segmenters.choosing import choose
from engine.ml.segmenters.contract import DOUBTFUL_BELOW
from engine.ml.segmenters.found import Found, as_proposals
from engine.ml.segmenters.search import GRID, propose
from engine.ml.segmenters.shapes import box_of, despeckled
from engine.ml.segmenters.sketch import Sketch

SKETCH = Sketch.of(np.zeros((480, 640, 3), np.uint8))


def block(*box):
    mask = np.zeros((480, 640), bool)
    mask[Box(*box).slices] = True
    return mask


HANDLE, BLADE = block(100, 200, 150, 20), block(250, 200, 150, 20)
SCALPEL = HANDLE | BLADE


def chosen(**chances):
    shapes = {"handle": HANDLE, "blade": BLADE, "whole": SCALPEL, "across": block(240, 60, 20, 300)}
    masks = [Rle.encode(shapes[name]) for name in chances]
    return {list(chances)[place] for place in choose(masks, np.array([*chances.values()]), 0.2)}


def test_a_likely_whole_beats_its_parts_and_two_likely_items_their_union():
    assert chosen(handle=0.55, blade=0.55, whole=0.9) == {"whole"}
    assert chosen(handle=0.65, blade=0.85, whole=0.99) == {"whole"}
    assert chosen(handle=0.85, blade=0.85, whole=0.9) == {"handle", "blade"}


def test_crossed_items_are_both_chosen_and_an_unlikely_one_is_not():
    assert chosen(whole=0.9, across=0.6) == {"whole", "across"}
    assert chosen(whole=0.1) == set()


def test_touching_items_are_proposed_apart_and_together():
    left, right = np.zeros((2, GRID, GRID), bool)
    left[60:80, 40:80], right[60:80, 80:120] = True, True

    def decode(prompt):
        under = left if prompt.clicks[0].x < 80 else right
        return [(np.where(left | right if prompt.box else under, 5.0, -5.0), 0.9)]

    answers = propose(decode, (left | right).astype(np.float32))

    assert sorted(box_of(answer.mask) for answer in answers) == [
        (40, 60, 40, 20),
        (40, 60, 80, 20),
        (80, 60, 40, 20),
    ]


def test_nothing_is_asked_where_nothing_looks_like_an_item():
    assert propose(lambda prompt: pytest.fail("asked"), np.zeros((GRID, GRID), np.float32)) == []


def test_an_item_cut_by_the_edge_is_doubtful():
    found = [Found(SCALPEL, 0.9), Found(block(0, 50, 200, 20), 0.9)]

    whole, cut = as_proposals(SKETCH, found, single=False)

    assert cut.confidence < DOUBTFUL_BELOW <= whole.confidence


def test_a_single_with_a_rival_is_doubtful():
    found = [Found(block(100, 300, 260, 20), 0.95), Found(SCALPEL, 0.9)]

    (subject,) = as_proposals(SKETCH, found, single=True)

    assert subject.mask.box == Box(100, 200, 300, 20)
    assert subject.confidence < DOUBTFUL_BELOW


def test_despeckling_keeps_holes_thin_leads_and_separate_parts():
    item = block(100, 100, 90, 90) & ~block(130, 130, 12, 12)
    item |= block(190, 140, 200, 1) | block(400, 135, 12, 12)
    speckled = item & ~block(110, 110, 2, 2) | block(300, 300, 3, 3)

    assert np.array_equal(despeckled(speckled), item)
