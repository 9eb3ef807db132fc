import numpy as np

from engine.ml.masks.geometry import is_cut_off, touching
from engine.ml.masks.rle import Rle
from engine.ml.masks.scenes import lay_out
from tests.support import shape_photo


def test_items_lie_whole_and_apart_under_their_masks():
    photos = [shape_photo(shape, 0) for shape in ("bar", "ring") * 2]
    items = [(np.asarray(photo), mask) for photo, mask in photos]
    for seed in range(5):
        pixels, masks = lay_out(items, np.random.default_rng(seed))
        placed = [Rle.encode(mask) for mask in masks]
        assert not touching(placed)
        assert not any(map(is_cut_off, placed))
        assert [pixels[mask].mean(axis=0).argmax() for mask in masks] == [0, 2, 0, 2]
