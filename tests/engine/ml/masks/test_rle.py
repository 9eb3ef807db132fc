import numpy as np
from hypothesis import given

from engine.ml.masks.rle import Rle
from tests.bitmaps import bitmaps, runs_of


@given(bitmaps())
def test_a_mask_comes_back_from_its_run_lengths(bitmap):
    mask = Rle.encode(bitmap)
    assert np.array_equal(mask.decode(), bitmap)
    assert Rle.of_runs(runs_of(bitmap), mask.width, mask.height) == mask


@given(bitmaps().filter(np.any))
def test_area_and_box_are_those_of_the_pixels(bitmap):
    mask, (ys, xs) = Rle.encode(bitmap), np.nonzero(bitmap)
    assert mask.area == len(xs)
    assert mask.box == (xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1)
