"""One patient's chest, as a map of how much each point holds back the beam.

Coordinates run from -1 to 1, with y downwards. As on a real film, the patient's left, and so
the heart, is on the right of the picture.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from sample_data.draw.curves import ellipse, spline, turn
from sample_data.draw.raster import Floats, blur, clouds

SIDE = 448
SIZE = (SIDE, SIDE)
Y, X = np.meshgrid(np.linspace(-1, 1, SIDE), np.linspace(-1, 1, SIDE), indexing="ij")
RIGHT, LEFT = -1, 1


@dataclass(frozen=True)
class Chest:
    density: Floats
    lungs: Floats
    """From 0 to 1: how much aerated lung shows at each point."""


def draw_chest(rng: Generator) -> Chest:
    width = rng.uniform(0.62, 0.74)
    base = rng.uniform(0.36, 0.56)
    fields = _lung_field(RIGHT, width, base, rng) + _lung_field(LEFT, width, base + 0.06, rng)
    lungs = fields * (1 - 0.88 * _heart(base, rng)) * (1 - _mediastinum(rng))
    trachea = _stroke([(0, -0.95), (-0.01, -0.36)], 0.055, softness=3.5)
    stomach_gas = _area(ellipse((0.34, base + 0.22), rng.uniform(0.07, 0.14), 0.055), softness=5)

    density = _soft_tissue(width, rng) - rng.uniform(0.38, 0.45) * lungs
    density += 0.15 * _vessels(rng) * lungs + 0.009 * clouds(SIZE, 5, rng) * lungs
    density -= 0.1 * trachea + rng.uniform(0, 0.2) * stomach_gas
    # Bone stands out against lung, and is nearly lost against the heart and the abdomen.
    ribs = _ribs(width, rng) * (0.35 + 0.65 * lungs) * np.interp(Y, [base, base + 0.4], [1, 0.2])
    density += rng.uniform(0.085, 0.125) * ribs + 0.11 * _shoulders(width, rng) + 0.1 * _spine(rng)
    skewed = _skewed(np.dstack([density, lungs]), rng)
    return Chest(density=skewed[..., 0], lungs=skewed[..., 1])


def _soft_tissue(width: float, rng: Generator) -> Floats:
    flank = width + rng.uniform(0.1, 0.2)
    neck = rng.uniform(0.19, 0.25)
    shoulder = spline([(neck, -1.1), (neck + 0.06, -0.92), (0.65, -0.8), (1.1, -0.66)])
    side = spline([(1.1, -0.12), (flank + 0.06, -0.2), (flank, 0.2), (flank - 0.02, 1.1)])
    half = np.vstack([shoulder, side])
    outline = np.vstack([half, half[::-1] * (-1, 1)])
    thickness = _area(outline, softness=2) * (0.05 + 0.5 * _area(outline, softness=22) ** 2)
    centre = 0.09 * np.exp(-((X / 0.3) ** 2))
    abdomen = np.interp(Y, [-1, -0.5, 0.2, 0.8], [0.8, 0.95, 1.08, 1.3])
    return np.asarray(thickness * (abdomen + centre + 0.025 * clouds(SIZE, 60, rng)))


def _lung_field(side: int, width: float, base: float, rng: Generator) -> Floats:
    angle = (width, base + rng.uniform(0.13, 0.2))
    apex = [(0.07, -0.6), (0.14, -0.73), (0.29, -0.74)]
    wall = spline([*apex, (0.76 * width, -0.5), (0.94 * width, -0.02), angle])
    diaphragm = spline(
        [angle, (0.8 * width, base + 0.04), (0.48 * width, base - 0.02), (0.04, base + 0.06)]
    )
    outline = np.vstack([wall, diaphragm]) * (side, 1)
    # The edge is sharp, but the lung only reaches its full depth further in.
    return _area(outline, softness=2.2) * (0.25 + 0.75 * _area(outline, softness=17))


def _heart(base: float, rng: Generator) -> Floats:
    apex, atrium = rng.uniform(0.34, 0.48), rng.uniform(0.17, 0.24)
    left_border = [
        (0.14, -0.16),
        (0.62 * apex, 0.04),
        (apex, base - 0.12),
        (0.8 * apex, base + 0.1),
    ]
    right_border = [(-0.1, base + 0.08), (-atrium, base - 0.2), (-0.11, -0.08)]
    return _area(spline(left_border + right_border, closed=True), softness=3)


def _mediastinum(rng: Generator) -> Floats:
    column = _stroke([(0, -1), (0.005, 1)], rng.uniform(0.18, 0.24), softness=6)
    aortic_knob = _area(ellipse((0.09, -0.32), rng.uniform(0.07, 0.1), 0.09), softness=3)
    return np.asarray(np.maximum(column, 0.85 * aortic_knob))


def _vessels(rng: Generator) -> Floats:
    """Two trees that fan out from the hila, thinning at each fork."""
    sheet = np.zeros(SIZE, np.uint8)

    def grow(start: Floats, angle: float, calibre: float) -> None:
        end = start + turn((rng.uniform(0.06, 0.13), 0), angle)
        bend = (start + end) / 2 + rng.normal(0, 0.005, 2)
        path = _pixels([start, bend, end])
        cv2.polylines(sheet, path, False, min(255, 50 + 45 * calibre), round(calibre), cv2.LINE_AA)
        if calibre > 1.2:
            grow(end, angle + rng.normal(0, 0.2), calibre * 0.72)
            grow(end, angle + rng.choice([-0.55, 0.55]), calibre * 0.52)

    hila = np.zeros(SIZE)
    for side in (RIGHT, LEFT):
        hilum = np.array([0.15 * side, -0.08 - 0.03 * side])
        hila += _area(ellipse((hilum[0], hilum[1]), 0.07, 0.13), softness=8)
        for slope in (-1.15, -0.7, -0.1, 0.5, 0.9, 1.2):
            angle = np.arctan2(np.sin(slope), side * np.cos(slope)) + rng.normal(0, 0.12)
            grow(hilum + rng.normal(0, 0.02, 2), angle, rng.uniform(3, 5) + 1.5 * max(slope, 0))
    return blur(sheet / 255, 1.6) + hila


def _ribs(width: float, rng: Generator) -> Floats:
    spacing, droop = rng.uniform(0.125, 0.15), rng.uniform(0.08, 0.16)
    breadth = rng.uniform(0.045, 0.058)
    ribs = np.zeros(SIZE)
    for number, span in enumerate([0.5, 0.72, 0.86, 0.94, 0.99, 1.02, 1.04, 1.05, 1.05, 1.03]):
        for side in (RIGHT, LEFT):
            y = -0.74 + spacing * number * (0.8 + 0.02 * number) + rng.normal(0, 0.005)
            reach = side * span * width
            flank = (reach, y + droop + 0.07 + 0.008 * number)
            back = [
                (side * 0.07, y + 0.02),
                (0.42 * reach, y - 0.005),
                (0.84 * reach, y + 0.6 * droop),
            ]
            front = [(0.85 * reach, flank[1] + 0.11), (0.5 * reach, flank[1] + 0.2)]
            arc = spline([*back, flank, *front])
            behind = _bone(arc[:66], breadth * min(1, 0.75 + 0.08 * number))
            in_front = _stroke(arc[60:], breadth, softness=3)
            ribs += np.maximum(behind, 0.4 * in_front) * min(1, 0.5 + 0.2 * number)
    return ribs


def _shoulders(width: float, rng: Generator) -> Floats:
    lift = rng.uniform(0, 0.1)
    bones = np.zeros(SIZE)
    for side in (RIGHT, LEFT):
        clavicle = spline([(0.1, -0.54), (0.3, -0.59), (0.55, -0.65 - lift), (0.8, -0.66 - lift)])
        scapula = [(width + 0.1, -0.6), (width - 0.14, -0.52), (width - 0.1, -0.2), (width, -0.05)]
        humerus = side * (width + 0.23), -0.53
        bones += 1.2 * _bone(clavicle * (side, 1), 0.05)
        bones += 0.35 * _area(spline(scapula, closed=True) * (side, 1), softness=2)
        bones += np.maximum(
            _area(ellipse(humerus, 0.1, 0.1), softness=2),
            _bone([humerus, (side * 1.2, -0.05)], 0.11),
        )
    return bones


def _spine(rng: Generator) -> Floats:
    pitch = rng.uniform(0.095, 0.11)
    discs = np.cos(np.pi * (Y / pitch + rng.random())) ** 12
    half_width = 0.072 + 0.016 * Y + 0.008 * discs
    bodies = (np.abs(X) < half_width) * (1 - 0.5 * discs)
    processes = 0.35 * np.exp(-((X / 0.014) ** 2)) * (1 - discs)
    return blur(bodies + processes, 2)


def _skewed(layers: Floats, rng: Generator) -> Floats:
    """Bends the layers gently, since nobody is symmetrical."""
    map_x, map_y = (
        ((axis + 1) / 2 * (SIDE - 1) + 3.5 * clouds(SIZE, 200, rng)).astype(np.float32)
        for axis in (X, Y)
    )
    return np.asarray(cv2.remap(layers, map_x, map_y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


def _bone(path: ArrayLike, breadth: float) -> Floats:
    """A band that is denser at its edges, where the beam runs along the cortex."""
    return _stroke(path, breadth, softness=1.2) - 0.3 * _stroke(path, breadth / 2, softness=1.6)


def _stroke(path: ArrayLike, breadth: float, softness: float) -> Floats:
    sheet = np.zeros(SIZE, np.float32)
    cv2.polylines(sheet, _pixels(path), False, 1, round(breadth * SIDE / 2))
    return blur(sheet, softness)


def _area(outline: ArrayLike, softness: float) -> Floats:
    sheet = np.zeros(SIZE, np.float32)
    cv2.fillPoly(sheet, _pixels(outline), 1)
    return blur(sheet, softness)


def _pixels(points: ArrayLike) -> list[cv2.typing.MatLike]:
    return [np.rint((np.asarray(points) + 1) * SIDE / 2).astype(np.int32)]
