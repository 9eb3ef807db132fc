"""Finds room for labels around outlines, where they cover no outline and no other label."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Point: TypeAlias = tuple[float, float]
Rings: TypeAlias = Sequence[Sequence[Point]]
Grid: TypeAlias = NDArray[np.uint8]

CELLS = 160  # along the picture's longer side
RADIUS = 5  # in cells, which makes a number 24 px wide on a phone
OFF_THE_PICTURE = 20  # cells by which a number would rather move away than leave the picture


@dataclass(frozen=True)
class LabelPlace:
    centre: Point  # outside the picture, if that has no room
    points_at: Point  # the nearest point of its outline


@dataclass(frozen=True)
class Labels:
    """Round labels that grow and shrink with their picture. All is in the picture's pixels."""

    radius: float
    places: list[LabelPlace]
    view: tuple[float, float, float, float]  # x, y, width and height of the picture with its labels


def place_labels(size: tuple[int, int], shapes: Sequence[Rings]) -> Labels:
    """Put each shape's label as near to it as there is room."""
    cell = max(size) / CELLS
    columns, rows = (ceil(side / cell) for side in size)
    label = _disc(RADIUS + 2)  # with some air
    # A label keeps others from four times its area, so a border of this width has room for all.
    border = len(label) + ceil(2 * label.size * len(shapes) / (columns + rows))
    outside = np.pad(np.zeros((rows, columns), np.uint8), border, constant_values=1)
    penalty = OFF_THE_PICTURE * cv2.dilate(outside, label).astype(float)
    rings = [[np.array(ring) / cell + border for ring in shape] for shape in shapes]
    taken = _filled(outside, [ring for shape in rings for ring in shape])
    places = []
    for shape in rings:
        cost = cv2.distanceTransform(1 - _filled(outside, shape), cv2.DIST_L2, 3) + penalty
        cost[cv2.dilate(taken, label) > 0] = np.inf
        y, x = map(int, np.unravel_index(cost.argmin(), cost.shape))
        cv2.circle(taken, (x, y), RADIUS, (1,), cv2.FILLED)
        centre = np.array([x + 0.5, y + 0.5])
        ends = ((point - border) * cell for point in (centre, _nearest(shape, centre)))
        places.append(LabelPlace(*((float(x), float(y)) for x, y in ends)))
    return Labels(RADIUS * cell, places, _view(size, places, RADIUS * cell))


def _disc(radius: int) -> Grid:
    return (np.hypot(*np.ogrid[-radius : radius + 1, -radius : radius + 1]) <= radius).astype("u1")


def _view(
    size: tuple[int, int], places: Sequence[LabelPlace], radius: float
) -> tuple[float, float, float, float]:
    reached = [np.add(place.centre, side) for place in places for side in (-radius, radius)]
    corners = np.array([(0, 0), size, *reached], float)
    (x, y), (width, height) = corners.min(axis=0).tolist(), np.ptp(corners, axis=0).tolist()
    return x, y, width, height


def _filled(like: Grid, rings: Sequence[NDArray[np.float64]]) -> Grid:
    """Fill rings one by one, so that a hole counts as part of its shape."""
    grid = np.zeros_like(like)
    for ring in rings:
        cv2.fillPoly(grid, [ring.astype(np.int32)], (1,))
    return grid


def _nearest(
    rings: Sequence[NDArray[np.float64]], point: NDArray[np.float64]
) -> NDArray[np.float64]:
    starts = np.vstack(rings)
    sides = np.vstack([np.roll(ring, -1, axis=0) for ring in rings]) - starts
    along = ((point - starts) * sides).sum(axis=1) / np.maximum((sides**2).sum(axis=1), 1e-9)
    feet = starts + sides * along.clip(0, 1)[:, None]
    return np.asarray(feet[np.linalg.norm(feet - point, axis=1).argmin()])
