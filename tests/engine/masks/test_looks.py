import numpy as np

from engine.masks import looks
from engine.masks.crops import BACKGROUND
from engine.masks.looks import Cutout
from engine.masks.rle import Box


def test_a_coarse_look_loses_fine_stripes_and_keeps_the_outline():
    pixels = np.zeros((200, 400, 3), np.uint8)
    pixels[:, ::2] = 100
    cutout = Cutout(pixels, Box(100, 50, 224, 112))
    sharp, coarse = (look.views(cutout)[0] for look in (looks.POSED, looks.coarse(looks.POSED)))
    assert np.array_equal(sharp == BACKGROUND, coarse == BACKGROUND)
    assert (sharp[112].std(), coarse[112].std()) == (50, 0)


def test_a_thin_lead_outlasts_a_coarse_look():
    lead = np.eye(2000, dtype=bool)
    cutout = Cutout(np.zeros((2000, 2000, 3), np.uint8), None, lead)
    view = looks.coarse(looks.SILHOUETTE).views(cutout)[0]
    assert view[[20, 112, 200], [20, 112, 200]].min() > BACKGROUND + 50
