"""COCO files: images with their objects as run-length masks, polygons or boxes."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError

from db.errors import UserError
from db.words import Layout, Role, Status
from engine.basics.wording import tidy
from engine.datasets.decoding.details import Details
from engine.datasets.intake.entries import Annotation

GENERATOR = "Wardlens"
UNLABELLED = 0  # in an export, because COCO wants a category for every object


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


class _OurCategory(_Category):
    digit: int | None = None


class _Suggestion(_Record):
    segmentation: Any
    confidence: FiniteFloat


class _OurAnnotation(_Record):
    status: Status
    whole_image: bool
    labelled: bool
    suggestion: _Suggestion | None = None


class _OurFile(_Record):
    images: list[_OurImage]
    annotations: list[_OurAnnotation]
    categories: list[_OurCategory]


@dataclass(frozen=True)
class CocoImage:
    name: str
    size: tuple[int, int] | None
    annotations: tuple[Annotation, ...]
    # Only an export says these.
    details: Details = field(default_factory=Details)
    is_table: bool | None = None
    role: Role | None = None
    classes: dict[str, int | None] = field(default_factory=dict)  # all its dataset's, with keys


def read_coco(data: bytes) -> list[CocoImage]:
    try:
        file = _File.model_validate(parsed := json.loads(data))
        is_ours = isinstance(file.info, dict) and file.info.get("generator") == GENERATOR
        ours = _OurFile.model_validate(parsed) if is_ours else None
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(str(step) for step in fault["loc"]) or "the file"
        raise UserError(f"It is not a COCO file ({where}: {fault['msg']}).") from error
    except (ValueError, RecursionError) as error:
        raise UserError("It is not a COCO file: it is no JSON, or is incomplete.") from error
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
            annotation = _as_exported(annotation, ours.annotations[number])
        annotations[item.image_id].append(annotation)
    images = [
        CocoImage(
            image.file_name,
            (image.width, image.height) if image.width and image.height else None,
            tuple(annotations[image.id]),
        )
        for image in file.images
    ]
    return _with_details(images, ours) if ours else images


def _as_exported(plain: Annotation, more: _OurAnnotation) -> Annotation:
    label = plain.label if more.labelled else None
    if guess := more.suggestion:
        return Annotation(label, None, guess.segmentation, more.status, guess.confidence)
    return replace(
        plain, label=label, box=None if more.whole_image else plain.box, status=more.status
    )


def _with_details(images: list[CocoImage], ours: _OurFile) -> list[CocoImage]:
    classes = {c.name: c.digit for c in ours.categories if c.id != str(UNLABELLED)}
    return [
        replace(
            image,
            details=Details(**more.model_dump(exclude={"layout", "role"})),
            is_table=more.layout is Layout.TABLE,
            role=more.role,
            classes=classes,
        )
        for image, more in zip(images, ours.images, strict=True)
    ]
