"""Puts an annotation's box, polygons or run lengths on the upright picture."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import cv2
import numpy as np
from PIL import Image
from pycocotools import mask as coco
from pydantic import (
    BaseModel,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    TypeAdapter,
)

from db.errors import UserError
from db.words import Status
from engine.datasets.intake.entries import Annotation
from engine.ml.arrays import Bitmap
from engine.ml.masks.rle import Box, Rle


class _Runs(BaseModel):
    size: tuple[PositiveInt, PositiveInt]
    counts: str | list[NonNegativeInt]


_POLYGONS = TypeAdapter(list[list[FiniteFloat]])
ON_A_CENTRE = 0.02  # of a pixel


class Frame(Protocol):
    """An upright picture, and what made it so."""

    @property
    def size(self) -> tuple[int, int]: ...
    @property
    def turn(self) -> Image.Transpose | None: ...


@dataclass(frozen=True)
class Outline:
    """An annotation placed on the upright picture."""

    label: str | None
    box: Box | None = None
    mask: Rle | None = None
    status: Status | None = None  # only an export says
    # Of a mask that is only suggested. The `repr` is hashed into stored claims, so it stays.
    confidence: float | None = field(default=None, repr=False)


def place(annotation: Annotation, size: tuple[int, int] | None, picture: Frame) -> Outline:
    """Put an annotation on the upright picture.

    Labelling tools show photos upright, so that is taken as the frame of the coordinates, unless
    the stated size is that of the photo on its side.
    """
    width, height = size or picture.size
    sideways = (width, height) != picture.size
    if sideways and (picture.turn is None or (height, width) != picture.size):
        raise UserError(
            f"It is {picture.size[0]} by {picture.size[1]} pixels, but its objects were "
            f"drawn on {width} by {height}."
        )

    def upright(bitmap: Bitmap) -> Rle:
        if sideways and picture.turn is not None:
            bitmap = np.asarray(Image.fromarray(bitmap).transpose(picture.turn))
        return Rle.encode(bitmap)

    if annotation.segmentation:
        try:
            mask = upright(bitmap_of(annotation.segmentation, width, height, annotation.in_shares))
        except UserError:
            if not (annotation.box and isinstance(annotation.segmentation, list)):
                raise
        else:
            if mask.area:
                return Outline(
                    annotation.label, mask.box, mask, annotation.status, annotation.confidence
                )
    if annotation.box:
        sides = (
            _in_pixels(annotation.box, width, height) if annotation.in_shares else annotation.box
        )
        box = _box(sides, width, height)
        if sideways:
            filled = np.zeros((height, width), dtype=bool)
            filled[box.slices] = True
            box = upright(filled).box
        return Outline(annotation.label, box, status=annotation.status)
    if annotation.segmentation:
        raise UserError("One of its objects has an empty mask and no box.")
    return Outline(annotation.label, status=annotation.status)


def _in_pixels(shares: tuple[float, ...], width: int, height: int) -> tuple[float, ...]:
    """Round to the nearest pixel, as shares are rounded themselves."""
    x, y, across, down = shares
    left, top = min(round(x * width), width - 1), min(round(y * height), height - 1)
    right, bottom = round((x + across) * width), round((y + down) * height)
    return left, top, max(1, right - left), max(1, bottom - top)


def _box(sides: tuple[float, ...], width: int, height: int) -> Box:
    if len(sides) != 4 or not all(abs(side) < 2**31 for side in sides):
        raise UserError("One of its boxes is not four numbers.")
    x, y, across, down = sides
    # A box that was dragged up or to the left.
    x, y, across, down = min(x, x + across), min(y, y + down), abs(across), abs(down)
    if max(sides) <= 1 and across < 1 and down < 1:
        raise UserError("One of its boxes is in shares of the image. COCO boxes are in pixels.")
    left, top = max(0, math.floor(x)), max(0, math.floor(y))
    right, bottom = min(width, math.ceil(x + across)), min(height, math.ceil(y + down))
    if right <= left or bottom <= top:
        raise UserError("One of its boxes is empty or lies outside the image.")
    return Box(left, top, right - left, bottom - top)


def polygons_in(segmentation: list[Any]) -> list[list[float]]:
    """Read polygons, also as one flat list or as pairs. Raises ValueError for damaged ones."""

    def are_pairs(items: Any) -> bool:
        return isinstance(items, list) and all(isinstance(p, list) and len(p) == 2 for p in items)

    is_one = are_pairs(segmentation) or not any(isinstance(part, list) for part in segmentation)
    polygons = _POLYGONS.validate_python(
        [
            [value for pair in points for value in pair] if are_pairs(points) else points
            for points in ([segmentation] if is_one else segmentation)
        ]
    )
    if any(len(points) % 2 for points in polygons):
        raise ValueError("not pairs of coordinates")
    return [points for points in polygons if len(points) >= 6]


def bitmap_of(segmentation: Any, width: int, height: int, in_shares: bool = False) -> Bitmap:
    # pycocotools trusts its input, so everything is checked before it gets there.
    try:
        if isinstance(segmentation, list):
            return _from_polygons(polygons_in(segmentation), width, height, in_shares)
        runs = _Runs.model_validate(segmentation)
        if runs.size != (height, width):
            raise UserError("One of its masks has another size than the image.")
        return _from_runs(runs.counts, width, height)
    except ValueError as error:
        raise UserError("One of its masks is damaged.") from error


def _from_polygons(polygons: list[list[float]], width: int, height: int, in_shares: bool) -> Bitmap:
    if not polygons:
        return np.zeros((height, width), dtype=bool)
    rings = [np.reshape(points, (-1, 2)) for points in polygons]
    farthest = max(np.abs(ring).max() for ring in rings)
    if farthest > 2 * max(width, height):
        raise ValueError("not near the image")
    if in_shares or farthest <= 1:
        rings = [ring * (width, height) for ring in rings]
        if len(rings) == 1 and np.abs(rings[0] % 1 - 0.5).max() < ON_A_CENTRE:
            return _through_centres(rings[0].astype(int).tolist(), width, height)
    flat = [ring.ravel().tolist() for ring in rings]
    return np.asarray(coco.decode(coco.merge(coco.frPyObjects(flat, height, width))), dtype=bool)


def _through_centres(path: list[list[int]], width: int, height: int) -> Bitmap:
    """Fill an outline that runs through the edge's own pixels, as that of our YOLO export does."""
    loops = list(_loops([(x, y) for x, y in path]))
    # A cut to a further part, or to a hole, goes there and back and encloses nothing.
    rings = [loop for loop in loops if len(loop) != 2 or math.dist(*loop) < 2] or loops
    bitmap = np.zeros((height, width), dtype=np.uint8)
    cv2.fillPoly(bitmap, [np.array(ring, dtype=np.int32) for ring in rings], (1,))
    return bitmap > 0


def _loops(path: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    """Take a closed path apart wherever it comes back to a point."""
    open_part: dict[tuple[int, int], None] = {}
    for point in [*path, path[0]]:
        if point in open_part:
            loop = [open_part.popitem()[0]]
            while loop[-1] != point:
                loop.append(open_part.popitem()[0])
            yield loop
        open_part[point] = None


def _from_runs(counts: str | list[int], width: int, height: int) -> Bitmap:
    mask = (
        Rle(width, height, counts)
        if isinstance(counts, str)
        else Rle.of_runs(counts, width, height)
    )
    if (bitmap := mask.decode()).sum() != mask.area:
        raise ValueError("the runs do not fill the image")
    return bitmap
