"""COCO files: images with their objects as run-length masks, polygons or boxes."""

import hashlib
from collections import defaultdict
from dataclasses import replace
from typing import Any

from pydantic import Field, FiniteFloat

from db.errors import UserError
from db.words import Layout, Role, Status
from engine.basics.wording import tidy
from engine.datasets.curation.findings import State
from engine.datasets.decoding.details import Details
from engine.datasets.intake.entries import Annotation
from engine.datasets.intake.labels.outlines import polygons_in
from engine.datasets.intake.layouts import shapes
from engine.datasets.intake.layouts.contract import (
    FARTHEST,
    Description,
    Number,
    Reading,
    Record,
    stated_size,
)
from engine.datasets.intake.layouts.tree import Tree
from engine.datasets.intake.said_findings import Findings
from engine.datasets.intake.sources.files import InputFile

GENERATOR = "Wardlens"
UNLABELLED = 0  # in an export, because COCO wants a category for every object
BAD_POLYGON = "Taken by their boxes, as their polygons are damaged"


class _Image(Record):
    id: str
    file_name: str
    width: Number | None = None
    height: Number | None = None


class _Category(Record):
    id: str
    name: str


class _Turn(Record):
    rotation: Number | None = None


class _Annotation(Record):
    image_id: str
    category_id: str | None = None
    bbox: list[float] | None = None
    segmentation: Any = None  # checked with its image, so that one bad mask costs one image
    attributes: Any = None


class _File(Record):
    info: Any = None
    images: list[_Image]
    annotations: tuple[_Annotation, ...] = ()
    categories: tuple[_Category, ...] = ()


class _OurImage(Record):
    """What an export adds to COCO. In other files, the same keys may mean something else."""

    layout: Layout
    role: Role
    group: int
    patient: str | None
    source: str | None
    view: str | None
    device: str | None
    columns: dict[str, str]
    burned_in: bool
    findings: dict[str, State] = Field(default_factory=dict)


class _OurCategory(_Category):
    digit: int | None = None


class _Suggestion(Record):
    segmentation: Any
    confidence: FiniteFloat


class _OurAnnotation(Record):
    status: Status
    whole_image: bool
    labelled: bool
    suggestion: _Suggestion | None = None


class _OurFile(Record):
    images: list[_OurImage]
    annotations: tuple[_OurAnnotation, ...] = ()
    categories: tuple[_OurCategory, ...] = ()


def read(tree: Tree) -> Reading:
    reading = Reading("COCO")
    for file in tree.marked("images"):
        with reading.of(file):
            reading.descriptions += _read_file(file, tree.json(file), reading)
    return reading


def _read_file(listing: InputFile, parsed: Any, reading: Reading) -> list[Description]:
    file = _File.model_validate(parsed)
    is_ours = isinstance(file.info, dict) and file.info.get("generator") == GENERATOR
    ours = _OurFile.model_validate(parsed) if is_ours else None
    names = {category.id: tidy(category.name) for category in file.categories}
    if len({image.id for image in file.images}) < len(file.images):
        raise UserError(
            "Two of its images have the same id, so their objects cannot be told apart."
        )
    annotations = defaultdict(list)
    for number, item in enumerate(file.annotations):
        if item.category_id is not None and item.category_id not in names:
            raise UserError(f"An object has the category {item.category_id}, which is not listed.")
        annotation = _annotation(item, names.get(item.category_id or "") or None, reading)
        if ours:
            annotation = _as_exported(annotation, ours.annotations[number])
        annotations[item.image_id].append(annotation)
    images = [
        Description(
            listing=listing,
            name=image.file_name,
            size=stated_size(image.width, image.height),
            annotations=tuple(annotations[image.id]),
        )
        for image in file.images
    ]
    if ours is None:
        return images
    reading.classes |= {c.name: c.digit for c in ours.categories if c.id != str(UNLABELLED)}
    export = hashlib.sha256(listing.read()).hexdigest()
    return [_with_details(*pair, export) for pair in zip(images, ours.images, strict=True)]


def _annotation(item: _Annotation, label: str | None, reading: Reading) -> Annotation:
    box, segmentation = tuple(item.bbox) if item.bbox else None, item.segmentation or None
    if box and isinstance(segmentation, list):
        try:
            polygons_in(segmentation)
        except ValueError:
            reading.oddities[BAD_POLYGON] += 1
            segmentation = None
    is_plain_box = box and len(box) == 4 and all(abs(side) < FARTHEST for side in box)
    if box and is_plain_box and not segmentation and isinstance(item.attributes, dict):
        degrees = _Turn.model_validate(item.attributes).rotation or 0  # as CVAT writes it
        if degrees % 180:
            corner = complex(*box[:2])
            return shapes.box(label, corner, corner + complex(*box[2:]), degrees)
    return Annotation(label, box, segmentation)


def _as_exported(plain: Annotation, more: _OurAnnotation) -> Annotation:
    label = plain.label if more.labelled else None
    if guess := more.suggestion:
        return Annotation(label, None, guess.segmentation, more.status, guess.confidence)
    return replace(
        plain, label=label, box=None if more.whole_image else plain.box, status=more.status
    )


def _with_details(image: Description, more: _OurImage, export: str) -> Description:
    return replace(
        image,
        details=Details(**more.model_dump(exclude={"layout", "role", "group", "findings"})),
        is_table=more.layout is Layout.TABLE,
        role=more.role,
        findings=Findings(more.findings) if more.findings else None,
        kin=f"{export} {more.group}",
    )
