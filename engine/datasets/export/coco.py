"""COCO, with run-length masks and every bit of the pixels. Wardlens imports it without loss."""

import json
from collections.abc import Iterator
from typing import Any

from db.words import Status
from db.workspace import Workspace
from engine.datasets.export.contents import ExportContents, ExportedImage, ExportedObject, File
from engine.datasets.intake.layouts.coco import GENERATOR, UNLABELLED
from engine.datasets.pictures.stored import stored_bytes
from engine.ml.masks.rle import Box


def coco_files(workspace: Workspace, contents: ExportContents) -> Iterator[File]:
    ids = {name: number for number, name in enumerate(contents.classes, 1)}
    annotations = [
        _annotation(image, item, category)
        for image in contents.images
        for item in image.items
        if item.labels or item.box or item.status is not Status.ACTIVE
        for category in [ids[name] for name in item.labels] or [UNLABELLED]
    ]
    categories = [
        {"id": ids[name], "name": name, "digit": digit} for name, digit in contents.classes.items()
    ]
    if any(not annotation["labelled"] for annotation in annotations):
        categories.insert(0, {"id": UNLABELLED, "name": "(unlabelled)"})
    for image in contents.images:
        yield _path(image), stored_bytes(workspace, image.stored)
    file = {
        "info": {"generator": GENERATOR},
        "licenses": [],
        "categories": categories,
        "images": [_image(image) for image in contents.images],
        "annotations": [{"id": n} | annotation for n, annotation in enumerate(annotations, 1)],
    }
    yield "annotations.json", json.dumps(file).encode()


def _path(image: ExportedImage) -> str:
    return f"images/{image.stem}{image.suffix}"


def _image(image: ExportedImage) -> dict[str, Any]:
    fields = (
        *("id", "width", "height", "layout", "role", "group", "fold", "patient"),
        *("source", "view", "device", "columns", "burned_in"),
    )
    # An annotation can say only that a finding is present.
    findings = {"findings": image.findings} if image.findings else {}
    return {"file_name": _path(image)} | {name: getattr(image, name) for name in fields} | findings


def _annotation(image: ExportedImage, item: ExportedObject, category: int) -> dict[str, Any]:
    box = item.box or Box(0, 0, image.width, image.height)
    annotation = {
        "image_id": image.id,
        "category_id": category,
        "bbox": list(box),
        "area": item.mask.area if item.mask else box.width * box.height,
        "segmentation": item.mask.as_coco() if item.mask else [],
        "iscrowd": 0,
        "status": item.status,
        "labelled": category != UNLABELLED,
        "whole_image": item.box is None,
    }
    if item.suggestion:
        mask, confidence = item.suggestion
        annotation["suggestion"] = {"segmentation": mask.as_coco(), "confidence": confidence}
    return annotation
