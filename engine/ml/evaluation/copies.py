"""Tells whether two pictures are one and the same: resized, trimmed, relit, turned or mirrored.

Sketches pick the few pairs that are worth a closer look. They cannot decide, because at that size
two chests, or two photos from a fixed camera, look alike.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from engine.ml.arrays import Floats, Pixels

SKETCH_SIDE = 32
ALIKE = 0.85  # correlation of two sketches, without their broad shading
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
    """An 8-bit picture as a small grey square."""
    return image.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX).convert("L").tobytes()


def unpack(sketches: Sequence[bytes]) -> Floats:
    """(pictures, side, side)"""
    values = np.frombuffer(b"".join(sketches), np.uint8)
    return values.reshape(-1, SKETCH_SIDE, SKETCH_SIDE).astype(np.float32)


def alike_pairs(sketches: Sequence[bytes], new: Sequence[int]) -> Iterator[tuple[int, int, Pose]]:
    """Places among the sketches, the earlier first, of which one is `new` and may be a copy.

    In the pose, the second looks like the first. A pair can come more than once.
    """
    edges = np.stack([each - cv2.GaussianBlur(each, (0, 0), 2) for each in unpack(sketches)])
    edges = _unit(edges.reshape(len(edges), -1)).reshape(edges.shape)
    for first, second in _most_alike(edges, new):
        yield first, second, POSES[0]
    # A sketch folded onto one quarter is the same however it lay, so one search covers all poses.
    half = SKETCH_SIDE // 2
    folded = np.sum([edges[:, ::y, ::x][:, :half, :half] for y in (1, -1) for x in (1, -1)], axis=0)
    for first, second in _most_alike(folded + folded.swapaxes(1, 2), new):
        fits = [np.vdot(edges[first], pose.of(edges[second])) for pose in POSES]
        if max(fits) >= ALIKE and (best := int(np.argmax(fits))):
            yield first, second, POSES[best]


def _most_alike(sketches: Floats, new: Sequence[int]) -> Iterator[tuple[int, int]]:
    """A negative counts as alike."""
    vectors = _unit(sketches.reshape(len(sketches), -1))
    for start in range(0, len(new), SKETCHES_A_STEP):
        some = new[start : start + SKETCHES_A_STEP]
        for place, similarity in zip(some, np.abs(vectors[some] @ vectors.T), strict=True):
            similarity[place] = 0
            alike = np.flatnonzero(similarity >= ALIKE)
            for other in alike[np.argsort(-similarity[alike], kind="stable")][:LOOKED_AT].tolist():
                yield min(place, other), max(place, other)


def same_film(first: Pixels, second: Pixels, pose: Pose) -> bool:
    """Another exposure of one chest has other grain. A caption on one of them does not matter."""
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
    """A fixed camera repeats the background exactly, so the smallest item that moved decides."""
    one, other = (cv2.GaussianBlur(photo, (0, 0), 0.8) for photo in _aligned(first, second, pose))
    relit = np.polynomial.Polynomial.fit(other.ravel(), one.ravel(), 2)(other)
    return bool(np.abs(one - relit).max() <= NOTHING_MOVED)


def _aligned(first: Pixels, second: Pixels, pose: Pose) -> tuple[Floats, Floats]:
    """Both grey pictures from 0 to 1, the second moved onto the first, without their margins."""
    one, other = (
        cv2.resize(grey.astype(np.float32) / 255, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        for grey in (first, 255 * pose.negative + pose.of(second.astype(np.float32)))
    )
    warp = np.eye(2, 3, dtype=np.float32)
    with suppress(cv2.error):  # when they have too little in common
        cv2.findTransformECC(one, other, warp, cv2.MOTION_AFFINE, (3, 25, 1e-5))
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(other, warp, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    inner = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    return np.asarray(one[inner], np.float32), np.asarray(moved[inner], np.float32)


def _unit(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9))
