"""Pascal VOC: an XML file of boxes for each image, and masks of its classes and its objects."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from typing import TypeAlias
from xml.etree.ElementTree import Element

from pycocotools import mask as coco

from engine.datasets.intake.entries import Annotation
from engine.datasets.intake.layouts import shapes
from engine.datasets.intake.layouts.class_masks import Legend, read_class_mask
from engine.datasets.intake.layouts.contract import (
    NO_AREA,
    Description,
    Reading,
    number,
    stated_size,
)
from engine.datasets.intake.layouts.tree import Tree, folders_of, name_beside, nearest
from engine.datasets.intake.names import EXTENSION
from engine.datasets.intake.sources.files import InputFile

MASK_FOLDER = re.compile(r"segmentation(class|object)(\w*)")
LEGENDS = ("labelmap.txt", "class_names.txt", "labels.txt", "classes.txt")
SAME_OBJECT = 0.3  # the least IoU of a box and the box around a mask
Key: TypeAlias = InputFile | str  # an image, or its name if it did not come


def read(tree: Tree) -> Reading:
    reading = Reading("Pascal VOC")
    described: dict[Key, Description] = {}
    for file in tree.marked("<annotation>"):
        with reading.of(file):
            described[_key(tree, file)] = _description(tree, file, reading)
    masks, legends = _find_masks(tree, reading), tree.called(*LEGENDS)
    if reading.files:
        reading.files.update(legends, tree.called("dataset_meta.json"))
    legend_in = cache(lambda file: Legend.read(tree.lines(file)) if file else Legend())
    for key, pair in masks.items():
        with reading.of(mask := next(iter(pair.values()))):
            legend = legend_in(nearest(legends, mask))
            size, objects = read_class_mask(pair.get("class"), pair.get("object"), legend)
            alone = Description(listing=mask, name=name_beside(mask), image=tree.image_of(mask))
            boxes = described.get(key, alone)
            merged = tuple(_with_boxes(objects, boxes.annotations))
            described[key] = replace(boxes, size=size, annotations=merged)
    reading.descriptions = list(described.values())
    return reading


def _key(tree: Tree, file: InputFile) -> Key:
    return tree.image_of(file) or name_beside(file)


def _find_masks(tree: Tree, reading: Reading) -> dict[Key, dict[str, InputFile]]:
    """Pair each image with its masks, and claim the previews and arrays that lie beside them."""
    masks: dict[Key, dict[str, InputFile]] = {}
    for file in tree.files:
        if not re.search("segmentation|visualization", file.name, re.IGNORECASE):
            continue
        found = next(filter(None, map(MASK_FOLDER.fullmatch, folders_of(file))), None)
        if found or "annotationsvisualization" in folders_of(file):
            reading.files.add(file)
        if found and found[2] in ("", "png", "aug") and EXTENSION.search(file.name):
            masks.setdefault(_key(tree, file), {}).setdefault(found[1], file)
    return masks


def _description(tree: Tree, file: InputFile, reading: Reading) -> Description:
    root = tree.xml(file)
    sides = (root.findtext(f"size/{side}", "").strip() or "0" for side in ("width", "height"))
    objects = [_annotation(element) for element in root.findall("object")]
    reading.oddities[NO_AREA] += objects.count(None)
    return Description(
        listing=file,
        name=root.findtext("filename", "").strip() or name_beside(file),
        image=tree.image_of(file),  # the name within is stale once the pair is renamed
        size=stated_size(*(number(side, "The size") for side in sides)),
        annotations=tuple(filter(None, objects)),
    )


def _annotation(element: Element) -> Annotation | None:
    def point(parent: Element, x: str, y: str) -> complex:
        return complex(*(number(parent.findtext(key), f"An object's {key}") for key in (x, y)))

    label = element.findtext("name")
    if (outline := element.find("polygon")) is not None:
        points = [point(corner, "x", "y") for corner in outline.findall("pt")]
        for n in count(1):  # as Roboflow writes them
            if outline.find(f"x{n}") is None:
                break
            points.append(point(outline, f"x{n}", f"y{n}"))
        if len(points) > 2:
            return shapes.polygon(label, points)
    if (turned := element.find("robndbox")) is not None:  # as roLabelImg writes it
        centre, half = point(turned, "cx", "cy"), point(turned, "w", "h") / 2
        degrees = math.degrees(number(turned.findtext("angle"), "An object's angle"))
        return shapes.box(label, centre - half, centre + half, degrees)
    if (box := element.find("bndbox")) is None:
        return None
    rotation = element.findtext("attributes/attribute[name='rotation']/value") or "0"
    corners = point(box, "xmin", "ymin"), point(box, "xmax", "ymax")
    return shapes.box(label, *corners, number(rotation, "An object's rotation"))


def _with_boxes(
    masks: tuple[Annotation, ...], boxes: tuple[Annotation, ...]
) -> Iterator[Annotation]:
    """Give each box the mask that fills it best. A box or a mask alone is an object too."""
    around = [coco.toBbox(mask.segmentation).tolist() for mask in masks]
    overlaps = (
        coco.iou([list(box.box or ()) for box in boxes], around, [0] * len(masks))
        if masks and boxes
        else []
    )
    fits = sorted(
        (-overlap, b, m)
        for b, row in enumerate(overlaps)
        for m, overlap in enumerate(row)
        if overlap >= SAME_OBJECT and masks[m].label in (None, boxes[b].label)
    )
    mask_of: dict[int, int] = {}
    for _, b, m in fits:
        if b not in mask_of and m not in mask_of.values():
            mask_of[b] = m
    for b, box in enumerate(boxes):
        yield replace(masks[mask_of[b]], label=box.label) if b in mask_of else box
    yield from (mask for m, mask in enumerate(masks) if m not in mask_of.values())
