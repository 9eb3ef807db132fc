"""YOLO segmentation, as ultralytics reads it: one polygon for each object."""

import json
from collections.abc import Iterator

import cv2
import numpy as np
import scipy

from db.words import Status
from db.workspace import Workspace
from engine.datasets.curation.findings import State
from engine.datasets.export.contents import ExportContents, ExportedImage, ExportedObject, File, Use
from engine.datasets.export.plain import eight_bit_file, sheet
from engine.ml.arrays import Floats
from engine.ml.masks.rle import Box, Rle

VALIDATION_FOLD = 1


def yolo_files(workspace: Workspace, contents: ExportContents) -> Iterator[File]:
    numbers = {name: number for number, name in enumerate(contents.classes)}
    splits = {image.id: _split(image, contents) for image in contents.images}
    paths = {i.id: f"images/{splits[i.id]}/{i.stem}{i.suffix}" for i in contents.images}
    for image in contents.images:
        yield paths[image.id], eight_bit_file(workspace, image)
        lines = [
            f"{numbers[label]} {_coordinates(image, item)}\n"
            for item in image.items
            if item.is_usable
            for label in item.labels
        ]
        if lines:
            yield f"labels/{splits[image.id]}/{image.stem}.txt", "".join(lines).encode()
    yield sheet(contents, paths)
    tested = ["test"] if "test" in splits.values() else []
    # A string in JSON's quotes is also one in YAML.
    names = [f"  {n}: {json.dumps(name, ensure_ascii=False)}\n" for name, n in numbers.items()]
    folders = [f"{split}: images/{split}\n" for split in ("train", "val", *tested)]
    yield "data.yaml", "".join([*folders, "names:\n", *names]).encode()


def _split(image: ExportedImage, contents: ExportContents) -> str:
    """YOLO learns whatever has no label as background, so a half-labelled photo stays out."""
    if image.use in (Use.UNLABELLED, Use.SET_ASIDE):
        return image.use
    if any(not item.is_labelled and item.status is Status.ACTIVE for item in image.items):
        return Use.UNLABELLED
    settled = [state for state in image.findings.values() if state is not State.UNCERTAIN]
    if contents.has_findings and len(settled) < len(contents.classes):
        return Use.UNLABELLED
    if image.use is Use.TEST:
        return "test"
    return "val" if image.fold == VALIDATION_FOLD else "train"


def _coordinates(image: ExportedImage, item: ExportedObject) -> str:
    points = polygon(item.mask) if item.mask else np.empty((0, 2))
    if len(points) < 3:
        x, y, width, height = item.box or Box(0, 0, image.width, image.height)
        points = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
    return " ".join(f"{share:.6f}" for share in (points / (image.width, image.height)).ravel())


def polygon(mask: Rle) -> Floats:
    """(points, 2), through the centres of the edge's pixels.

    Each further part, and each hole, is reached by a cut of no width: there, round and back.
    """
    rings, _ = cv2.findContours(
        mask.decode().astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    path, *others = sorted((ring[:, 0] for ring in rings), key=len, reverse=True)
    for ring in others:
        distances, nearest = scipy.spatial.KDTree(path).query(ring)
        start = int(distances.argmin())
        at = nearest[start]
        path = np.concatenate([path[: at + 1], ring[start:], ring[: start + 1], path[at:]])
    return np.asarray(path + 0.5)
