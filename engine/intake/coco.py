"""COCO files: images with their objects as run-length masks, polygons or boxes."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image
from pycocotools import mask as coco
from pydantic import (
    BaseModel,
    ConfigDict,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from db.errors import UserError
from engine.arrays import Bitmap
from engine.intake.entries import Annotation
from engine.intake.pixels import CleanPicture
from engine.masks.rle import Box, Rle
from engine.wording import tidy


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Image(_Record):
    id: str
    file_name: str
    width: int | None = None
    height: int | None = None


class _Category(_Record):
    id: str
    name: str


class _Annotation(_Record):
    image_id: str
    category_id: str | None = None
    bbox: list[float] | None = None
    segmentation: Any = None  # checked with its image, so that one bad mask costs one image


class _File(_Record):
    images: list[_Image]
    annotations: list[_Annotation] = []
    categories: list[_Category] = []


class _Segmentation(_Record):
    polygons: list[list[FiniteFloat]] = []
    size: tuple[PositiveInt, PositiveInt] | None = None
    counts: str | list[NonNegativeInt] | None = None


@dataclass(frozen=True)
class CocoImage:
    name: str
    size: tuple[int, int] | None
    annotations: tuple[Annotation, ...]


@dataclass(frozen=True)
class Outline:
    """An annotation placed on the upright picture."""

    label: str | None
    box: Box | None = None
    mask: Rle | None = None


def read_coco(data: bytes) -> list[CocoImage]:
    try:
        file = _File.model_validate_json(data.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(str(step) for step in fault["loc"]) or "the file"
        raise UserError(f"It is not a COCO file ({where}: {fault['msg']}).") from error
    names = {category.id: tidy(category.name) for category in file.categories}
    if len({image.id for image in file.images}) < len(file.images):
        raise UserError(
            "Two of its images have the same id, so their objects cannot be told apart."
        )
    annotations = defaultdict(list)
    for item in file.annotations:
        if item.category_id is not None and item.category_id not in names:
            raise UserError(f"An object has the category {item.category_id}, which is not listed.")
        label = names.get(item.category_id or "") or None
        box = tuple(item.bbox) if item.bbox else None
        annotations[item.image_id].append(Annotation(label, box, item.segmentation or None))
    return [
        CocoImage(
            image.file_name,
            (image.width, image.height) if image.width and image.height else None,
            tuple(annotations[image.id]),
        )
        for image in file.images
    ]


def place(annotation: Annotation, size: tuple[int, int] | None, picture: CleanPicture) -> Outline:
    """Put an annotation on the upright picture.

    Labelling tools show photos upright, so that is taken as the frame of the coordinates, unless
    the stated size is that of the photo on its side.
    """
    width, height = size or picture.image.size
    sideways = (width, height) != picture.image.size
    if sideways and (picture.turn is None or (height, width) != picture.image.size):
        raise UserError(
            f"It is {picture.image.width} by {picture.image.height} pixels, but its objects were "
            f"drawn on {width} by {height}."
        )

    def upright(bitmap: Bitmap) -> Rle:
        if sideways and picture.turn is not None:
            bitmap = np.asarray(Image.fromarray(bitmap).transpose(picture.turn))
        return Rle.encode(bitmap)

    if annotation.segmentation:
        mask = upright(_bitmap(annotation.segmentation, width, height))
        if mask.area:
            return Outline(annotation.label, mask.box, mask)
    if annotation.box:
        filled = np.zeros((height, width), dtype=bool)
        filled[_box(annotation.box, width, height).slices] = True
        return Outline(annotation.label, upright(filled).box)
    if annotation.segmentation:
        raise UserError("One of its objects has an empty mask and no box.")
    return Outline(annotation.label)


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
