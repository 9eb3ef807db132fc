"""Tells whether two pictures are one and the same: resized, trimmed, relit, turned or mirrored.

Sketches pick the few pairs that are worth a closer look. They cannot decide, because at that size
two chests, or two photos from a fixed camera, look alike.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from engine.ml.arrays import Floats, Pixels

SKETCH_SIDE = 32
ALIKE = 0.85  # correlation of two sketches, without their broad shading
# A trim moves a sketch's edges too far to match, but its middle by a pixel at most. These are the
# zooms and shifts at which middles are compared, by their finer detail.
TRIMS = [(1.0, x, y) for x, y in product((-0.7, 0, 0.7), repeat=2)] + [(1.09, 0, 0), (0.92, 0, 0)]
MIDDLES_ALIKE = 0.7
LOOKED_AT = 3  # of each picture's most alike
SKETCHES_A_STEP = 512
SIDE, MARGIN, PATCH = 192, 12, 12  # of the closer look, in pixels
SAME_GRAIN = 0.65  # correlation of the finest detail, in three quarters of a film's patches
NOTHING_MOVED = 0.04  # the largest difference anywhere on a photo, as a share of white


class Pose(NamedTuple):
    negative: bool
    mirrored: bool
    quarter_turns: int

    def of(self, picture: Floats) -> Floats:
        turned = np.rot90(picture[:, ::-1] if self.mirrored else picture, self.quarter_turns)
        return -turned if self.negative else turned


POSES = [Pose(n, m, t) for n in (False, True) for m in (False, True) for t in range(4)]


def sketch(image: Image.Image) -> bytes:
    """Shrink an 8-bit picture to a small grey square."""
    return image.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX).convert("L").tobytes()


def unpack(sketches: Sequence[bytes]) -> Floats:
    """(pictures, side, side)"""
    values = np.frombuffer(b"".join(sketches), np.uint8)
    return values.reshape(-1, SKETCH_SIDE, SKETCH_SIDE).astype(np.float32)


def alike_pairs(sketches: Sequence[bytes], new: list[int]) -> Iterator[tuple[int, int, Pose]]:
    """Shortlist pairs of places among the sketches, the earlier first, of which one is `new`.

    In the pose, the second looks like the first. A pair can come more than once.
    """
    greys = unpack(sketches)
    edges = _edges(greys, 2)
    for first, second in _most_alike(edges, [edges[new]], new, ALIKE):
        yield first, second, POSES[0]
    fine = _edges(greys, 1)
    trimmed = [_middles(fine[new], *trim) for trim in TRIMS]
    for first, second in _most_alike(_middles(fine, 1, 0, 0), trimmed, new, MIDDLES_ALIKE):
        yield first, second, POSES[0]
    # A sketch folded onto one quarter is the same however it lay, so one search covers all poses.
    half = SKETCH_SIDE // 2
    folded = np.sum([edges[:, ::y, ::x][:, :half, :half] for y in (1, -1) for x in (1, -1)], axis=0)
    folded += folded.swapaxes(1, 2)
    for first, second in _most_alike(folded, [folded[new]], new, ALIKE):
        fits = [np.vdot(edges[first], pose.of(edges[second])) for pose in POSES]
        if max(fits) >= ALIKE and (best := int(np.argmax(fits))):
            yield first, second, POSES[best]


def _edges(greys: Floats, blur: float) -> Floats:
    """Take the shading that is broader than `blur` out of each sketch."""
    return _unit(np.stack([g - cv2.GaussianBlur(g, (0, 0), blur) for g in greys])).reshape(
        greys.shape
    )


def _middles(sketches: Floats, zoom: float, x: float, y: float) -> Floats:
    """Cut the middle half out of each sketch, after a zoom about its centre and a shift."""
    half = SKETCH_SIDE // 2

    def interpolation(shift: float) -> Floats:
        places = (np.arange(half) - (half - 1) / 2) / zoom + (SKETCH_SIDE - 1) / 2 + shift
        return np.sinc(places[:, None] - np.arange(SKETCH_SIDE)).astype(np.float32)

    return interpolation(y) @ sketches @ interpolation(x).T


def _most_alike(
    sketches: Floats, views: Sequence[Floats], new: Sequence[int], least: float
) -> Iterator[tuple[int, int]]:
    """Pair each new sketch with the few that are most like any of its `views`, or its negative."""
    vectors = _unit(sketches)
    for start in range(0, len(new), SKETCHES_A_STEP):
        some = np.s_[start : start + SKETCHES_A_STEP]
        best = reduce(np.maximum, (np.abs(_unit(view[some]) @ vectors.T) for view in views))
        for place, similarity in zip(new[some], best, strict=True):
            similarity[place] = 0
            alike = np.flatnonzero(similarity >= least)
            for other in alike[np.argsort(-similarity[alike], kind="stable")][:LOOKED_AT].tolist():
                yield min(place, other), max(place, other)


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
    agreement = (_unit(one) * _unit(other)).sum(axis=1)[textured]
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


def _unit(pictures: Floats) -> Floats:
    """Flatten, centre and scale each one, so that a product of two is their correlation."""
    rows = pictures.reshape(len(pictures), -1)
    centred = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9))
