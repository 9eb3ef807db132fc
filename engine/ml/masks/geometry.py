"""Measurements of masks, and how they lie to each other."""

from collections.abc import Sequence

import cv2
import numpy as np
import scipy
from pycocotools import mask as coco

from engine.ml.arrays import Bitmap, Floats
from engine.ml.masks.rle import Box, Rle

PROFILE_SLICES = 24
PROFILE_LENGTH = 6 * PROFILE_SLICES
SAME_OBJECT_IOU = 0.5
NEAR = 1 / 320  # of the photo's longer side


def width_profile(mask: Bitmap) -> Floats:
    """Slice by slice along the long axis: how much there is, how far it spreads, and how it bends.

    All are in units of the object's length, and read the same from either end.
    """
    points = np.argwhere(mask).astype(float)
    points -= points.mean(axis=0)
    across, along = (points @ np.linalg.eigh(points.T @ points)[1]).T
    length = max(np.ptp(along), 1)
    places = (along - along.min()) / length * PROFILE_SLICES
    slices = np.minimum(places, PROFILE_SLICES - 1).astype(int)
    area, total, square = (np.bincount(slices, across**power, PROFILE_SLICES) for power in range(3))
    offset = total / np.maximum(area, 1)
    breadth = np.sqrt(12 * np.maximum(square / np.maximum(area, 1) - offset**2, 0))
    rows = np.stack(
        [
            np.log(area * PROFILE_SLICES / length**2 + 0.01),
            np.log(breadth / length + 0.01),
            10 * np.abs(offset) / length,
        ]
    )
    return np.asarray(np.append(rows + rows[:, ::-1], np.abs(rows - rows[:, ::-1])) / 2)


def roughened(mask: Bitmap, rng: np.random.Generator) -> Bitmap:
    """Distort a mask as a segmenter might: a little fatter or thinner, with a wavy edge."""
    inside, outside = (
        cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, 3) for side in (mask, ~mask)
    )
    length = max(cv2.boundingRect(mask.astype(np.uint8))[2:])
    knots = [max(2, round(14 * side / length)) for side in mask.shape]
    waves = rng.normal(size=knots).astype(np.float32)
    wave = cv2.resize(waves, mask.shape[::-1], interpolation=cv2.INTER_CUBIC)
    growth = length * (rng.uniform(-0.004, 0.01) + 0.004 * wave)
    rough: Bitmap = np.minimum(inside, length) - outside + growth > 0
    return rough if rough.sum() > mask.sum() / 2 else mask


def match(truths: Sequence[Rle | Box], found: Sequence[Rle]) -> dict[int, int]:
    """Map each found mask's index to that of the true object it outlines, one to one."""
    if not (truths and found):
        return {}
    masks, boxes = [mask.as_coco() for mask in found], [list(mask.box) for mask in found]
    overlaps = np.hstack(
        [
            coco.iou(masks, [truth.as_coco()], [0])
            if isinstance(truth, Rle)
            else coco.iou(boxes, [list(truth)], [0])
            for truth in truths
        ]
    )
    overlaps[overlaps < SAME_OBJECT_IOU] = 0
    pairs = zip(*scipy.optimize.linear_sum_assignment(overlaps, maximize=True), strict=True)
    return {int(own): int(truth) for own, truth in pairs if overlaps[own, truth]}


def is_cut_off(mask: Rle) -> bool:
    x, y, width, height = mask.box
    return min(x, y, mask.width - x - width, mask.height - y - height) < _near(mask)


def touching(masks: Sequence[Rle]) -> set[int]:
    """Find the indices of the masks that touch another."""
    coded = [mask.as_coco() for mask in masks]
    places = set()
    for place, mask in enumerate(masks):
        side = 2 * _near(mask) + 1
        grown = cv2.dilate(mask.decode().T.astype(np.uint8), np.ones((side, side), np.uint8)).T
        overlaps = coco.iou([Rle.encode(grown > 0).as_coco()], coded, [0] * len(coded))[0]
        if np.delete(overlaps, place).any():
            places.add(place)
    return places


def outlines(shape: Rle | Box) -> list[list[tuple[float, float]]]:
    """Trace a mask as closed rings of (x, y), holes included."""
    if isinstance(shape, Box):
        x, y, width, height = shape
        return [[(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)]]
    box = shape.box
    inside = np.ascontiguousarray(shape.decode()[box.slices], dtype=np.uint8)
    contours, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=box[:2])
    rings = (
        (cv2.approxPolyDP(ring, _near(shape) / 4, closed=True)[:, 0] + 0.5).tolist()
        for ring in contours
    )
    return [[(x, y) for x, y in [*ring, ring[0]]] for ring in rings]


def _near(mask: Rle) -> int:
    return max(1, round(NEAR * max(mask.width, mask.height)))
