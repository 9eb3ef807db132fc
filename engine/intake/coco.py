"""COCO files: images with their objects as run-length masks, polygons or boxes."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Protocol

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
from db.words import Layout, Role, Status
from engine.arrays import Bitmap
from engine.intake.details import Details
from engine.intake.entries import Annotation
from engine.masks.rle import Box, Rle
from engine.wording import tidy

GENERATOR = "Wardlens"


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
    info: Any = None
    images: list[_Image]
    annotations: list[_Annotation] = []
    categories: list[_Category] = []


class _OurImage(_Record):
    """What an export adds to COCO. In other files, the same keys may mean something else."""

    layout: Layout
    role: Role
    patient: str | None
    source: str | None
    view: str | None
    device: str | None
    columns: dict[str, str]
    burned_in: bool


class _OurAnnotation(_Record):
    status: Status
    whole_image: bool
    labelled: bool


class _OurFile(_Record):
    images: list[_OurImage]
    annotations: list[_OurAnnotation]


class _Segmentation(_Record):
    polygons: list[list[FiniteFloat]] = []
    size: tuple[PositiveInt, PositiveInt] | None = None
    counts: str | list[NonNegativeInt] | None = None


@dataclass(frozen=True)
class CocoImage:
    name: str
    size: tuple[int, int] | None
    annotations: tuple[Annotation, ...]
    # Only an export says these.
    details: Details
    is_table: bool | None = None
    role: Role | None = None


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


def read_coco(data: bytes) -> list[CocoImage]:
    try:
        file = _File.model_validate_json(data := data.removeprefix(b"\xef\xbb\xbf"))
        is_ours = isinstance(file.info, dict) and file.info.get("generator") == GENERATOR
        ours = _OurFile.model_validate_json(data) if is_ours else None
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
    for number, item in enumerate(file.annotations):
        if item.category_id is not None and item.category_id not in names:
            raise UserError(f"An object has the category {item.category_id}, which is not listed.")
        label = names.get(item.category_id or "") or None
        box = tuple(item.bbox) if item.bbox else None
        annotation = Annotation(label, box, item.segmentation or None)
        if ours:
            more = ours.annotations[number]
            annotation = Annotation(
                label if more.labelled else None,
                None if more.whole_image else box,
                annotation.segmentation,
                more.status,
            )
        annotations[item.image_id].append(annotation)
    return [
        _image(image, tuple(annotations[image.id]), ours.images[number] if ours else None)
        for number, image in enumerate(file.images)
    ]


def _image(image: _Image, annotations: tuple[Annotation, ...], more: _OurImage | None) -> CocoImage:
    size = (image.width, image.height) if image.width and image.height else None
    if more is None:
        return CocoImage(image.file_name, size, annotations, Details())
    details = Details(**more.model_dump(exclude={"layout", "role"}))
    is_table = more.layout is Layout.TABLE
    return CocoImage(image.file_name, size, annotations, details, is_table, more.role)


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
            return Outline(annotation.label, mask.box, mask, annotation.status)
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
