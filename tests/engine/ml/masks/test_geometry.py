import cv2
import numpy as np

from engine.ml.masks.geometry import is_cut_off, match, roughened, touching, width_profile
from engine.ml.masks.rle import Box, Rle


def block(x, y, width=20, height=20):
    bitmap = np.zeros((100, 200), bool)
    bitmap[y : y + height, x : x + width] = True
    return Rle.encode(bitmap)


def test_masks_are_matched_one_to_one_by_mask_or_by_box():
    truths = [block(10, 10), Box(100, 10, 20, 20), block(10, 60)]
    assert match(truths, [block(102, 10), block(14, 10), block(11, 10), block(25, 60)]) == {
        0: 1,
        2: 0,
    }


def test_touching_and_cut_off_items_are_noticed():
    assert touching([block(10, 10), block(30, 10), block(60, 10)]) == {0, 1}
    assert [is_cut_off(block(x, 10)) for x in (0, 5, 180)] == [True, False, True]


def test_a_profile_tells_shapes_apart_whatever_their_size_and_turn():
    def wedge(tip, angle, scale):
        corners = np.array([[-100, -20], [-100, 20], [100, tip], [100, -tip]]) * scale
        turned = corners @ cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2] + 300
        return width_profile(
            cv2.fillPoly(np.zeros((600, 600), np.uint8), [turned.astype(int)], 1) > 0
        )

    assert (
        np.linalg.norm(wedge(5, 0, 1) - wedge(5, 160, 2))
        < np.linalg.norm(wedge(5, 0, 1) - wedge(15, 0, 1)) / 4
    )


def test_a_roughened_mask_differs_but_is_the_same_object():
    mask = block(10, 40, 180).decode()
    rough = roughened(mask, np.random.default_rng(0))
    assert 0.75 < (mask & rough).sum() / (mask | rough).sum() < 1
