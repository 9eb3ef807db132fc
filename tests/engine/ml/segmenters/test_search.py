"""The search's rules, with scripted answers in place of SAM's."""

import numpy as np

from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import DOUBTFUL_BELOW
from engine.ml.segmenters.found import Found, as_proposals
from engine.ml.segmenters.search import quick_search, thorough_search, unexplained
from engine.ml.segmenters.shapes import despeckled
from engine.ml.segmenters.sketch import Sketch
from engine.ml.segmenters.touching import doubted_if_several

SKETCH = Sketch.of(np.zeros((480, 640, 3), np.uint8))


def block(*box):
    mask = np.zeros((480, 640), bool)
    mask[Box(*box).slices] = True
    return mask


def always(mask, confidence=0.9):
    return lambda prompt: [Found(mask, confidence)]


def alike(mask):
    return mask.astype(np.float32) * 0.95


HANDLE, BLADE = block(100, 200, 150, 20), block(250, 200, 150, 20)
SCALPEL = HANDLE | BLADE


def test_a_part_is_noticed_and_replaced_by_its_whole():
    part = quick_search(always(HANDLE), [HANDLE], alike(SCALPEL))

    (whole,) = thorough_search(always(SCALPEL), alike(SCALPEL), part)

    assert unexplained(alike(SCALPEL), part).any()
    assert np.array_equal(whole.mask, SCALPEL)
    assert not unexplained(alike(SCALPEL), [whole]).any()


def test_the_tray_is_no_answer_for_the_item_on_it():
    assert thorough_search(always(block(50, 50, 540, 380)), alike(SCALPEL), []) == []


def test_an_unsure_answer_is_no_answer():
    assert thorough_search(always(SCALPEL, 0.4), alike(SCALPEL), []) == []


def test_two_neighbours_are_never_one_item():
    both = HANDLE | block(100, 250, 150, 20)

    assert thorough_search(always(both), alike(both), []) == []


def test_an_unfamiliar_thing_is_doubtful_and_left_out_if_it_comes_in_from_the_edge():
    pad, arm, nothing = block(300, 300, 80, 80), block(0, 100, 250, 60), alike(block(0, 0, 0, 0))

    (found,) = quick_search(always(pad), [pad], nothing)

    assert found.confidence < DOUBTFUL_BELOW
    assert quick_search(always(arm), [arm], nothing) == []


def test_the_tip_of_an_item_outside_the_photo_is_left_out():
    tip = block(300, 0, 20, 50)

    assert quick_search(always(tip), [tip], alike(tip)) == []


def test_crossed_instruments_are_doubtful():
    crossed = Found(SCALPEL | block(240, 60, 20, 300), 0.9)

    assert doubted_if_several(always(SCALPEL), crossed).confidence < DOUBTFUL_BELOW
    assert doubted_if_several(always(SCALPEL), Found(SCALPEL, 0.9)).confidence == 0.9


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
