import re

import cv2
import numpy as np
import pytest

from engine.ml.masks.scale_card import find_card, printable_card
from tests.tables import slanted_photo


@pytest.mark.parametrize("seed", range(6))
def test_a_length_is_right_at_any_slant_and_distance(seed):
    pixels, mask = slanted_photo(180, seed)
    assert find_card(pixels).length_of(mask) == pytest.approx(180, rel=0.025)


def test_a_photo_without_enough_of_the_card_has_none():
    pixels, _ = slanted_photo(180, 0)
    half = find_card(pixels).outline()
    half[1:3] = (half[1:3] + half[[0, 3]]) / 2
    cv2.fillPoly(pixels, [half.astype(np.int32)], (90, 140, 120))
    assert find_card(pixels) is None
    assert find_card(slanted_photo(180, 0, card=False)[0]) is None


def test_the_page_is_210_millimetres_wide():
    points = re.search(rb"MediaBox \[ 0 0 ([\d.]+)", printable_card())[1]
    assert float(points) * 25.4 / 72 == pytest.approx(210)
