"""The shapes that labelling tools draw, as annotations."""

import cmath
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from db.errors import UserError
from engine.basics.wording import tidy
from engine.datasets.decoding.limits import check_pixels
from engine.datasets.intake.entries import Annotation
from engine.datasets.intake.labels.outlines import bitmap_of
from engine.ml.arrays import Bitmap
from engine.ml.masks.rle import Rle

Size: TypeAlias = tuple[int, int] | None

ELLIPSE_CORNERS = 180


def box(label: str | None, first: complex, second: complex, degrees: float = 0) -> Annotation:
    """A box between two corners. Turned clockwise about its centre, it is an outline."""
    (left, right), (top, bottom) = (
        sorted((first.real, second.real)),
        sorted((first.imag, second.imag)),
    )
    if degrees % 180:
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        return polygon(label, turned([complex(*c) for c in corners], (first + second) / 2, degrees))
    x, y = round(left), round(top)
    sides = (x, y, max(1, round(right) - x), max(1, round(bottom) - y))
    return Annotation(_name(label), sides, None)


def ellipse(label: str | None, centre: complex, radii: complex, degrees: float = 0) -> Annotation:
    angles = (math.tau * step / ELLIPSE_CORNERS for step in range(ELLIPSE_CORNERS))
    points = [centre + complex(radii.real * math.cos(a), radii.imag * math.sin(a)) for a in angles]
    return polygon(label, turned(points, centre, degrees))


def polygon(label: str | None, points: Sequence[complex]) -> Annotation:
    """An outline. If it is too thin to hold a pixel, the box around it stands in."""
    xs, ys = [round(p.real, 6) for p in points], [round(p.imag, 6) for p in points]
    around = box(label, complex(min(xs), min(ys)), complex(max(xs), max(ys)))
    return replace(around, segmentation=[[v for pair in zip(xs, ys, strict=True) for v in pair]])


def painted(label: str | None, patch: Bitmap, size: Size, corner: complex = 0) -> Annotation:
    """A mask, from the part of it whose top left is at `corner`."""
    width, height = checked_size(size)
    x, y = round(corner.real), round(corner.imag)
    bitmap = np.zeros((height, width), dtype=bool)
    patch = patch[max(0, -y) :, max(0, -x) :]
    window = bitmap[max(0, y) :, max(0, x) :][: patch.shape[0], : patch.shape[1]]
    window[:] = patch[: window.shape[0], : window.shape[1]]
    return Annotation(_name(label), None, Rle.encode(bitmap).as_coco())


def whole(label: str) -> Annotation:
    """A class for the image itself."""
    return Annotation(_name(label), None, None)


def turned(points: Iterable[complex], about: complex, degrees: float) -> list[complex]:
    turn = cmath.rect(1, math.radians(degrees))  # clockwise, as y runs down
    return [about + (point - about) * turn for point in points]


def joined(
    parts: Iterable[tuple[Hashable | None, Annotation]], size: Size
) -> tuple[Annotation, ...]:
    """Make one object of the outlines that have the same class and the same group."""
    objects: dict[Hashable, list[Annotation]] = {}
    for place, (group, part) in enumerate(parts):
        is_alone = group is None or not part.segmentation
        objects.setdefault(place if is_alone else (part.label, group), []).append(part)
    return tuple(some[0] if len(some) == 1 else _union(some, size) for some in objects.values())


def checked_size(size: Size) -> tuple[int, int]:
    if size is None or min(size) < 1:
        raise UserError("It has a mask, but does not give the size of its image.")
    check_pixels(*size)
    return size


def _union(parts: Sequence[Annotation], size: Size) -> Annotation:
    if all(isinstance(part.segmentation, list) for part in parts):
        return Annotation(parts[0].label, None, [p for part in parts for p in part.segmentation])
    masks = [Rle.encode(bitmap_of(part.segmentation, *checked_size(size))) for part in parts]
    return Annotation(parts[0].label, None, Rle.union(masks).as_coco())


def _name(label: str | None) -> str | None:
    return tidy(label or "") or None
