import cv2
import numpy as np

from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import DOUBTFUL_BELOW, Prompt
from engine.ml.segmenters.opencv import OpenCvSegmenter
from engine.ml.segmenters.shapes import overlap

OPENCV = OpenCvSegmenter()


def test_an_item_that_fills_much_of_the_photo_is_not_taken_for_the_surface(drape):
    pixels, item = drape.copy(), np.zeros(drape.shape[:2], bool)
    item[100:500, 120:680] = True
    pixels[item] = (230, 230, 225)

    (found,) = OPENCV.find(OPENCV.prepare(pixels), single=True)

    assert overlap(found.mask.decode(), item) > 0.95


def test_on_a_coarse_towel_the_search_gives_up_and_a_box_still_works(drape, table):
    weave = cv2.resize(np.random.default_rng(0).normal(1, 0.25, (150, 200)), (800, 600))
    pixels = (drape * weave[..., None]).clip(0, 255).astype(np.uint8)
    pixels[table.masks["ring"]] = (200, 40, 40)
    scene = OPENCV.prepare(pixels)

    proposal = OPENCV.outline(scene, Prompt(box=Box(585, 385, 150, 150)))

    assert OPENCV.find(scene, single=False) == []
    assert overlap(proposal.mask.decode(), table.masks["ring"]) > 0.8
    assert proposal.confidence < DOUBTFUL_BELOW
