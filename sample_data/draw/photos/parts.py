"""The shapes that items are built from. Lengths are in millimetres."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from sample_data.draw.curves import Point, ellipse, turn
from sample_data.draw.raster import Floats


@dataclass(frozen=True)
class Material:
    colour: str
    gloss: float = 0.35
    opacity: float = 1.0
    metal: bool = False


STEEL = Material("#d5dae0", gloss=0.6, metal=True)
CLEAR = Material("#eef5f7", gloss=0.8, opacity=0.42)
WHITE = Material("#f3f2ee")
RUBBER = Material("#24262a", gloss=0.15)
INK = Material("#1b1e26", gloss=0)


@dataclass(frozen=True)
class Part:
    """Everything within `radius` of a line, or of the area inside it when `filled`.

    The edge is rounded off over `bevel`, so a bevel of 0 is flat print. A part with no
    material is a hole through the parts before it.
    """

    points: Floats
    material: Material | None
    radius: float = 0
    bevel: float = 0
    filled: bool = False


def slab(outline: ArrayLike, material: Material, bevel: float, radius: float = 0) -> Part:
    return Part(np.asarray(outline, dtype=float), material, radius, bevel, filled=True)


def tube(path: ArrayLike, radius: float, material: Material) -> Part:
    return Part(np.asarray(path, dtype=float), material, radius, bevel=radius)


def line(path: ArrayLike, width: float, material: Material = INK) -> Part:
    return Part(np.asarray(path, dtype=float), material, width / 2)


def disc(centre: Point, radius: float, material: Material, bevel: float = 1) -> Part:
    return slab(ellipse(centre, radius, radius), material, bevel)


def hole(centre: Point, radius: float) -> Part:
    return Part(ellipse(centre, radius, radius), None, filled=True)


def box(
    centre: Point, size: Point, material: Material, bevel: float = 1, corner: float = 0.6
) -> Part:
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (np.array(size) / 2 - corner)
    return slab(corners + centre, material, bevel, corner)


def barrel(start: float, end: float, radius: float, material: Material) -> Part:
    """A cylinder with square ends that lies along the x axis."""
    length = end - start
    return box(((start + end) / 2, 0), (length, 2 * radius), material, min(radius, 0.4 * length))


def moved(parts: list[Part], to: ArrayLike, angle: float = 0) -> list[Part]:
    """The parts turned about the origin, which is then carried to `to`."""
    return [replace(part, points=turn(part.points, angle) + np.asarray(to)) for part in parts]


# The strokes of a seven-segment display, on a cell 1 wide and 2 high.
_SEGMENTS = {
    "a": [(0, 0), (1, 0)],
    "b": [(1, 0), (1, 1)],
    "c": [(1, 1), (1, 2)],
    "d": [(0, 2), (1, 2)],
    "e": [(0, 1), (0, 2)],
    "f": [(0, 0), (0, 1)],
    "g": [(0, 1), (1, 1)],
}
_DIGITS = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")


def numerals(number: int, top_left: Point, height: float, material: Material = INK) -> list[Part]:
    strokes = [
        np.array(_SEGMENTS[segment]) + np.array([1.6 * place, 0])
        for place, digit in enumerate(str(number))
        for segment in _DIGITS[int(digit)]
    ]
    return [line(stroke * height / 2 + top_left, height / 7, material) for stroke in strokes]
