"""The patches of a view that a transformer is shown."""

from math import isqrt

import cv2
import numpy as np

from engine.ml.arrays import Ints, Pixels


def as_strip(view: Pixels, patch: int, count: int | None = None) -> tuple[Pixels, Ints]:
    """Lay a view's patches side by side, and number their places.

    The places of all grids are numbered in one series, from the 1 by 1 grid upwards.
    """
    grid = len(view) // patch
    kept: Ints = np.arange(grid**2)
    if count and view.shape[2] == 4:
        grid, kept = _around(view[..., 3], grid, count)
    side = grid * patch
    small = cv2.resize(view[..., :3], (side, side), interpolation=cv2.INTER_AREA)
    patches = small.reshape(grid, patch, grid, patch, 3).swapaxes(1, 2).reshape(-1, patch, patch, 3)
    strip = patches[kept].swapaxes(0, 1).reshape(1, patch, -1, 3)
    return np.asarray(strip, np.uint8), kept.astype(np.int64) + sum(g**2 for g in range(grid))


def _around(mask: Pixels, finest: int, count: int) -> tuple[int, Ints]:
    """Find the finest grid on which an object fits on `count` patches, and those nearest to it."""
    for grid in range(finest, isqrt(count) - 1, -1):
        cover = cv2.resize(mask / 255, (grid, grid), interpolation=cv2.INTER_AREA)
        if np.count_nonzero(cover > 0.01) <= count:
            break
    nearness = (cover > 0.01) + cover + cv2.GaussianBlur(cover, (0, 0), 1.5)
    return grid, np.argsort(-nearness.ravel(), kind="stable")[:count]
