"""Puts an annotation's box, polygons or run lengths on the upright picture."""

import math
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from PIL import Image
from pycocotools import mask as coco
from pydantic import (
    BaseModel,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
)

from db.errors import UserError
from db.words import Status
from engine.datasets.intake.entries import Annotation
from engine.ml.arrays import Bitmap
from engine.ml.masks.rle import Box, Rle


class _Segmentation(BaseModel):
    polygons: list[list[FiniteFloat]] = []
    size: tuple[PositiveInt, PositiveInt] | None = None
    counts: str | list[NonNegativeInt] | None = None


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
        mask = upright(_bitmap(annotation.segmentation, width, height))
        if mask.area:
            return Outline(
                annotation.label, mask.box, mask, annotation.status, annotation.confidence
            )
    if annotation.box:
        filled = np.zeros((height, width), dtype=bool)
        filled[_box(annotation.box, width, height).slices] = True
        return Outline(annotation.label, upright(filled).box, status=annotation.status)
    if annotation.segmentation:
        raise UserError("One of its objects has an empty mask and no box.")
    return Outline(annotation.label, status=annotation.status)


def _box(sides: tuple[float, ...], width: int, height: int) -> Box:
    if len(sides) != 4 or not all(math.isfinite(side) for side in sides):
        raise UserError("One of its boxes is not four numbers.")
    x, y, across, down = sides
    if max(sides) <= 1 and across < 1 and down < 1:
        raise UserError("One of its boxes is in shares of the image. COCO boxes are in pixels.")
    left, top = max(0, math.floor(x)), max(0, math.floor(y))
    right, bottom = min(width, math.ceil(x + across)), min(height, math.ceil(y + down))
    if right <= left or bottom <= top:
        raise UserError("One of its boxes is empty or lies outside the image.")
    return Box(left, top, right - left, bottom - top)


def _bitmap(segmentation: Any, width: int, height: int) -> Bitmap:
    # pycocotools trusts its input, so everything is checked before it gets there.
    try:
        shape = _Segmentation.model_validate(
            {"polygons": segmentation} if isinstance(segmentation, list) else segmentation
        )
        if shape.counts is None:
            return _from_polygons(shape.polygons, width, height)
        if shape.size != (height, width):
            raise UserError("One of its masks has another size than the image.")
        return _from_runs(shape.counts, width, height)
    except ValueError as error:
        raise UserError("One of its masks is damaged.") from error


def _from_polygons(polygons: list[list[float]], width: int, height: int) -> Bitmap:
    reach = 2 * max(width, height)
    if any(len(points) % 2 or max(map(abs, points), default=0) > reach for points in polygons):
        raise ValueError("not pairs of coordinates near the image")
    closed = [points for points in polygons if len(points) >= 6]
    if not closed:
        return np.zeros((height, width), dtype=bool)
    return np.asarray(coco.decode(coco.merge(coco.frPyObjects(closed, height, width))), dtype=bool)


def _from_runs(counts: str | list[int], width: int, height: int) -> Bitmap:
    mask = (
        Rle(width, height, counts)
        if isinstance(counts, str)
        else Rle.of_runs(counts, width, height)
    )
    if (bitmap := mask.decode()).sum() != mask.area:
        raise ValueError("the runs do not fill the image")
    return bitmap
