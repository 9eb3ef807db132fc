"""CVAT for images 1.1: one XML file, with an `<image>` for each image."""

from xml.etree.ElementTree import Element

import numpy as np

from db.errors import UserError
from engine.datasets.intake.entries import Annotation
from engine.datasets.intake.layouts import shapes
from engine.datasets.intake.layouts.contract import (
    NO_AREA,
    Description,
    Reading,
    number,
    stated_size,
)
from engine.datasets.intake.layouts.shapes import Size
from engine.datasets.intake.layouts.tree import Tree
from engine.datasets.intake.paths.splits import role_of
from engine.datasets.intake.sources.files import InputFile
from engine.ml.arrays import Bitmap


def read(tree: Tree) -> Reading:
    reading = Reading("CVAT")
    for file in tree.marked("<annotations>"):
        with reading.of(file):
            root = tree.xml(file)
            if root.find("track") is not None:
                raise UserError('It is of a video: export it as "CVAT for images".')
            subset = root.findtext("meta/task/subset") or root.findtext("meta/job/subset") or ""
            images = root.findall("image")
            reading.descriptions += [_description(file, i, subset, reading) for i in images]
    return reading


def _description(file: InputFile, image: Element, subset: str, reading: Reading) -> Description:
    size = stated_size(*(number(image.get(side, "0"), "A size") for side in ("width", "height")))
    parts = []
    for element in image:
        if shape := _shape(element, size):
            group = element.get("group_id")
            parts.append((None if group == "0" else group, shape))
        elif element.tag != "tag":
            reading.oddities[NO_AREA] += 1
    tags = tuple(shapes.whole(tag.get("label", "")) for tag in image.findall("tag"))
    name = image.get("name", "")
    return Description(
        listing=file,
        # A project's export has a folder of images for each subset.
        name=f"{image.get('subset')}/{name}" if image.get("subset") else name,
        size=size,
        annotations=shapes.joined(parts, size) or tags,
        role=role_of(image.get("subset") or subset),
    )


def _shape(element: Element, size: Size) -> Annotation | None:
    def point(x: str, y: str) -> complex:
        return complex(*(number(element.get(key), f'The "{key}" of a shape') for key in (x, y)))

    label, degrees = element.get("label"), number(element.get("rotation", "0"), "A rotation")
    match element.tag:
        case "box":
            return shapes.box(label, point("xtl", "ytl"), point("xbr", "ybr"), degrees)
        case "ellipse":
            return shapes.ellipse(label, point("cx", "cy"), point("rx", "ry"), degrees)
        case "polygon":
            pairs = [
                pair.partition(",") for pair in element.get("points", "").strip(";").split(";")
            ]
            points = [complex(number(x, "A corner"), number(y, "A corner")) for x, _, y in pairs]
            return shapes.polygon(label, points)
        case "mask":
            patch = _patch(element.get("rle", ""), point("width", "height"))
            return shapes.painted(label, patch, size, point("left", "top"))
    return None


def _patch(rle: str, sides: complex) -> Bitmap:
    """Decode runs that go along the rows of the mask's box, and start outside the mask."""
    width, height = shapes.checked_size((round(sides.real), round(sides.imag)))
    runs = [
        int(run) if run.isdecimal() and len(run) < 10 else -1
        for run in rle.replace(",", " ").split()
    ]
    if sum(runs) != width * height or min(runs) < 0:
        raise UserError("One of its masks is damaged.")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
