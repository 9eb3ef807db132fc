"""Tells whether two pictures are one and the same: resized, trimmed, relit, turned or mirrored.

`copy_search` picks the pairs by their sketches. Those cannot decide, because at that size two
chests, or two photos from a fixed camera, look alike.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from engine.ml.arrays import Floats, Pixels

SKETCH_SIDE = 32
SIDE, MARGIN, PATCH = 192, 12, 12  # of the closer look, in pixels
SAME_GRAIN = 0.65  # correlation of the finest detail, in three quarters of a film's patches
NOTHING_MOVED = 0.04  # the largest difference anywhere on a photo, as a share of white


class Pose(NamedTuple):
    negative: bool
    mirrored: bool
    quarter_turns: int

    def of(self, picture: Floats) -> Floats:
        """Pose a picture, or a stack of them."""
        mirrored = picture[..., ::-1] if self.mirrored else picture
        turned = np.rot90(mirrored, self.quarter_turns, axes=(-2, -1))
        return -turned if self.negative else turned


def sketch(image: Image.Image) -> bytes:
    """Shrink an 8-bit picture to a small grey square."""
    return image.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX).convert("L").tobytes()


def unpack(sketches: Sequence[bytes]) -> Pixels:
    """(pictures, side, side)"""
    return np.frombuffer(b"".join(sketches), np.uint8).reshape(-1, SKETCH_SIDE, SKETCH_SIDE)


def same_film(first: Pixels, second: Pixels, pose: Pose) -> bool:
    """Compare two films' grain, which another exposure changes and a caption does not."""
    details = [
        cv2.GaussianBlur(film, (0, 0), 0.6) - cv2.GaussianBlur(film, (0, 0), 1.2)
        for film in _aligned(first, second, pose)
    ]
    count = len(details[0]) // PATCH
    one, other = (
        detail.reshape(count, PATCH, count, PATCH).swapaxes(1, 2).reshape(count**2, -1)
        for detail in details
    )
    # Patches that are plain black or white in both say nothing either way.
    textured = np.maximum(one.std(axis=1), other.std(axis=1)) > 0.1 / 255
    agreement = (unit_rows(one) * unit_rows(other)).sum(axis=1)[textured]
    return bool(textured.any() and np.quantile(agreement, 0.25) >= SAME_GRAIN)


def same_photo(first: Pixels, second: Pixels, pose: Pose) -> bool:
    """Check that nothing differs anywhere: a fixed camera repeats the background exactly."""
    one, other = (cv2.GaussianBlur(photo, (0, 0), 0.8) for photo in _aligned(first, second, pose))
    relit = np.polynomial.Polynomial.fit(other.ravel(), one.ravel(), 2)(other)
    return bool(np.abs(one - relit).max() <= NOTHING_MOVED)


def _aligned(first: Pixels, second: Pixels, pose: Pose) -> tuple[Floats, Floats]:
    """Move the second grey picture onto the first. Both come from 0 to 1, without margins."""
    one, other = (
        cv2.resize(grey.astype(np.float32) / 255, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        for grey in (first, 255 * pose.negative + pose.of(second.astype(np.float32)))
    )
    # Only the inner part is fitted, since a trim takes away edges that would mislead the fit.
    inner = np.array(one[MARGIN:-MARGIN, MARGIN:-MARGIN], np.float32)
    warp = np.array([[1, 0, MARGIN], [0, 1, MARGIN]], np.float32)
    with suppress(cv2.error):  # when they have too little in common
        cv2.findTransformECC(inner, other, warp, cv2.MOTION_AFFINE, (3, 25, 1e-5))
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(other, warp, inner.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return inner, np.asarray(moved, np.float32)


def unit_rows(pictures: Floats) -> Floats:
    """Flatten, centre and scale each one, so that a product of two is their correlation."""
    rows = pictures.reshape(len(pictures), -1)
    centred = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9))
