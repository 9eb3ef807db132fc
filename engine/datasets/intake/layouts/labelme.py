"""LabelMe: a JSON file beside each image, or the folder that `labelme_export_json` makes of it."""

import base64
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from db.errors import UserError
from engine.datasets.decoding.pixels import decode
from engine.datasets.intake.entries import Annotation
from engine.datasets.intake.layouts import shapes
from engine.datasets.intake.layouts.class_masks import Legend, read_class_mask
from engine.datasets.intake.layouts.contract import (
    NO_AREA,
    Description,
    Number,
    Reading,
    Record,
    stated_size,
)
from engine.datasets.intake.layouts.shapes import Size
from engine.datasets.intake.layouts.tree import Tree, folders_of, name_beside
from engine.datasets.intake.sources.files import InputFile

NO_OBJECTS = ("__ignore__", "_background_")


class _Shape(Record):
    label: str | None = None
    points: list[tuple[Number, Number]]
    shape_type: str | None = None
    group_id: str | None = None
    mask: str | None = None


class _File(Record):
    shapes: list[_Shape]
    flags: dict[str, Any] | None = None
    imagePath: str | None = None
    imageData: str | None = None
    imageWidth: Number | None = None
    imageHeight: Number | None = None


def read(tree: Tree) -> Reading:
    reading = Reading("LabelMe")
    for file in tree.marked("shapes"):
        with reading.of(file):
            reading.descriptions.append(_description(tree, file, reading))
    if masks := tree.called("label.png"):
        _read_exported_folders(tree, masks, reading)
    return reading


def _description(tree: Tree, listing: InputFile, reading: Reading) -> Description:
    file = _File.model_validate(tree.json(listing))
    size = stated_size(file.imageWidth, file.imageHeight)
    drawn = [(s.group_id, _annotation(s, size)) for s in file.shapes if s.label not in NO_OBJECTS]
    parts = [(group, annotation) for group, annotation in drawn if annotation]
    reading.oddities[NO_AREA] += len(drawn) - len(parts)
    flags = [name for name, is_set in (file.flags or {}).items() if is_set]
    copy = InputFile(f"{name_beside(listing)}.png", partial(_embedded, tree, listing))
    return Description(
        listing=listing,
        name=file.imagePath or name_beside(listing),
        image=tree.image_of(listing),  # the path within is stale once the pair is renamed
        embedded=copy if file.imageData else None,
        size=size,
        annotations=shapes.joined(parts, size)
        or tuple(shapes.whole(name) for name in flags if name not in NO_OBJECTS),
    )


def _annotation(shape: _Shape, size: Size) -> Annotation | None:
    label, points = shape.label, [complex(*point) for point in shape.points]
    match (shape.shape_type or "polygon").strip().casefold(), points:
        case "rectangle", [first, second] | [first, _, second, _]:
            return shapes.box(label, first, second)
        case "circle", [centre, rim]:
            return shapes.ellipse(label, centre, abs(rim - centre) * (1 + 1j))
        case "mask", [corner, _] if shape.mask:
            patch = np.asarray(decode(_from_base64(shape.mask))[1].convert("L")) > 0
            return shapes.painted(label, patch, size, corner)
        case "polygon" | "rotation" | "oriented_rectangle", [_, _, _, *_]:
            return shapes.polygon(label, points)
        case "point" | "points" | "line" | "linestrip" | "polygon", _:
            return None
    raise UserError(f'Its shape "{shape.shape_type}" is unknown, or lacks points.')


def _embedded(tree: Tree, listing: InputFile) -> bytes:
    """Read the file again, so that a plan does not hold every image."""
    return _from_base64(str(tree.json(listing).get("imageData")))


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError as error:
        raise UserError("A picture within it is damaged.") from error


def _read_exported_folders(tree: Tree, masks: list[InputFile], reading: Reading) -> None:
    images, legends = (
        {folders_of(file): file for file in tree.called(name)}
        for name in ("img.png", "label_names.txt")
    )
    exported = {folders_of(mask): mask for mask in masks if folders_of(mask) in images}
    extras = tree.called("label_viz.png", "label_names.txt", "info.yaml")
    reading.files.update(file for file in extras if folders_of(file) in exported)
    for folder, mask in exported.items():
        with reading.of(mask):
            legend = Legend.read(tree.lines(legends[folder])) if folder in legends else Legend()
            size, objects = read_class_mask(mask, None, legend)
            image = images[folder]
            described = Description(listing=mask, name=image.name, image=image, size=size)
            reading.descriptions.append(replace(described, annotations=objects))
