import cv2
import numpy as np
import pytest

from engine.ml.masks.crops import BACKGROUND, boxed_views, end_views, film_views, masked_views
from engine.ml.masks.rle import Box


def hammer(angle, scale=1.0):
    side = round(300 * scale)
    mask = np.zeros((300, 300), np.uint8)
    mask[144:156, 50:250] = mask[130:170, 220:250] = 1
    turn = cv2.getRotationMatrix2D((150, 150), angle, 1) * scale
    mask = cv2.warpAffine(mask, turn, (side, side)).astype(bool)
    pixels = np.random.default_rng(0).integers(0, 256, (side, side, 3), dtype=np.uint8)
    pixels[cv2.dilate(mask.astype(np.uint8), np.ones((5, 5))) > 0] = 255
    return pixels, mask


@pytest.mark.parametrize(("angle", "scale"), [(30, 1), (135, 1), (200, 0.7), (77, 6)])
def test_an_object_gives_the_same_views_however_it_lies(angle, scale):
    expected = masked_views(*hammer(0), 64)[0].astype(int)
    views = masked_views(*hammer(angle, scale), 64)
    assert min(np.abs(view - expected).mean() for view in views) < 2


def test_the_long_axis_lies_on_the_diagonal_and_the_background_is_gone():
    view = masked_views(*hammer(10), 64)[0]
    assert (view.diagonal()[:, 10:54] == 255).all()
    assert (view[:20, -20:] == (*[BACKGROUND] * 3, 0)).all()


def test_a_round_object_is_seen_in_eight_turns():
    mask = cv2.circle(np.zeros((60, 60), np.uint8), (30, 30), 20, 1, -1).astype(bool)
    assert len(masked_views(np.zeros((60, 60, 3), np.uint8), mask, 32)) == 8


@pytest.mark.parametrize("region", [np.s_[5, 5], np.s_[5, :], np.s_[:, :]])
def test_a_dot_a_line_and_a_full_mask_all_give_views(region):
    mask = np.zeros((10, 2000), bool)
    mask[region] = True
    assert {view.shape for view in masked_views(np.zeros((10, 2000, 3), np.uint8), mask, 32)} == {
        (32, 32, 4)
    }


def test_a_box_is_not_stretched():
    view = boxed_views(np.zeros((100, 100, 3), np.uint8), Box(0, 0, 80, 20), 32)[0]
    assert (view[..., 0] == 0).sum() == 32 * 8


def test_a_dim_film_looks_like_a_bright_one():
    film = np.repeat(np.tile(np.arange(0, 250, 10, dtype=np.uint8), (25, 1))[..., None], 3, axis=2)
    assert np.array_equal(film_views(film, 25), film_views(film // 2 + 20, 25))


@pytest.mark.parametrize("angle", [20, 200, 110])
def test_the_slighter_end_comes_first_however_the_object_lies(angle):
    handle, head = (view[..., 3] > 127 for view in end_views(*hammer(angle), 64))
    whole = masked_views(*hammer(angle), 64)[0][..., 3] > 127
    assert head.sum() > handle.sum() > whole.sum()
