"""`python -m benchmarks.masks DATA`: how well and how fast the segmenters find items."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import cv2
import numpy as np
from PIL import Image
from pycocotools import mask as coco

from engine.basics.progress import silent
from engine.ml.arrays import Pixels
from engine.ml.masks.rle import Box, Rle
from engine.ml.segmenters.contract import DOUBTFUL_BELOW, Click, Prompt, Proposal, Segmenter
from engine.ml.segmenters.registry import load_segmenter
from engine.ml.segmenters.shapes import deepest
from engine.platform.jobs.processes import SHARE_THE_PROCESSOR

MATCH = 0.5  # the IoU from which a mask counts as the object's


@dataclass(frozen=True)
class Photo:
    pixels: Pixels
    masks: list[Rle]
    whole: list[bool]


@dataclass
class Tally:
    """Scores proposals. An object that the photo's edge cuts need not be found, and is no stray."""

    photos: int = 0
    empty: int = 0
    overlaps: list[float] = field(default_factory=list)  # of each object, 0 if it was missed
    strays: int = 0
    confident: int = 0
    confident_strays: int = 0

    def add(self, proposals: Sequence[Proposal], masks: list[Rle], wanted: list[bool]) -> None:
        table = np.array([[iou(p.mask, mask) for mask in masks] for p in proposals])
        table = table.reshape(len(proposals), len(masks))
        # A proposal counts for one object at most.
        table[table < table.max(axis=1, keepdims=True, initial=0)] = 0
        stray = table.max(axis=1, initial=0) < MATCH
        confident = np.array([p.confidence >= DOUBTFUL_BELOW for p in proposals], bool)
        self.photos += 1
        self.empty += not proposals
        self.overlaps += table.max(axis=0, initial=0)[wanted].tolist()
        self.strays += int(stray.sum())
        self.confident += int(confident.sum())
        self.confident_strays += int((stray & confident).sum())

    def __str__(self) -> str:
        return (
            f"{found(self.overlaps)}; {self.strays} strays in {self.photos} photos "
            f"({self.strays / self.photos:.2f} a photo); {self.confident_strays} of "
            f"{self.confident} confident masks are strays; no mask for {self.empty} photos"
        )


def iou(one: Rle, other: Rle) -> float:
    return float(coco.iou([one.as_coco()], [other.as_coco()], [0])[0, 0])


def found(overlaps: Sequence[float]) -> str:
    count = sum(overlap >= MATCH for overlap in overlaps)
    share, median = count / len(overlaps), np.median(overlaps)
    return f"found {count} of {len(overlaps)} ({share:.1%}), median IoU {median:.3f}"


def read(file: Path) -> Iterator[Photo]:
    listing = json.loads(file.read_text())
    for image in listing["images"]:
        pixels = np.asarray(Image.open(file.parent / image["file_name"]).convert("RGB"))
        height, width = pixels.shape[:2]
        objects = [a for a in listing["annotations"] if a["image_id"] == image["id"]]
        masks = []
        for annotation in objects:
            region = annotation["segmentation"]
            if isinstance(region, list):
                region = coco.merge(coco.frPyObjects(region, height, width))
            elif isinstance(region["counts"], list):
                region = coco.frPyObjects(region, height, width)
            masks.append(Rle.encode(coco.decode(region)))
        yield Photo(pixels, masks, [not a.get("truncated") for a in objects])


def prompted(segmenter: Segmenter, scene: object, mask: Rle) -> list[float]:
    """The IoU from the true box, and from one click at the deepest point."""
    prompts = Prompt(box=mask.box), Prompt((deepest(np.ascontiguousarray(mask.decode())),))
    answers = (segmenter.outline(scene, prompt) for prompt in prompts)
    return [iou(answer.mask, mask) if answer else 0 for answer in answers]


def print_prompted(name: str, overlaps: list[list[float]]) -> None:
    from_box, from_click = zip(*overlaps, strict=True)
    print(f"{name}, from a box: {found(from_box)}")
    print(f"{name}, from a click: {found(from_click)}")


def tables(segmenter: Segmenter, file: Path) -> None:
    tally, overlaps, preparing, searching = Tally(), [], [], []
    for photo in read(file):
        start = perf_counter()
        scene = segmenter.prepare(photo.pixels)
        prepared = perf_counter()
        proposals = segmenter.find(scene, single=False)
        searching.append(perf_counter() - prepared)
        preparing.append(prepared - start)
        tally.add(proposals, photo.masks, photo.whole)
        wholes = (mask for mask, whole in zip(photo.masks, photo.whole, strict=True) if whole)
        overlaps += [prompted(segmenter, scene, mask) for mask in wholes]
    print(f"Dental tables, no prompt: {tally}")
    prepare, search = np.mean(preparing), np.mean(searching)
    print(
        f"Dental tables, time a photo: prepare {prepare:.2f} s, search {search:.2f} s, together "
        f"{(prepare + search) / prepare:.2f} times prepare; longest search {max(searching):.1f} s"
    )
    print_prompted("Dental tables", overlaps)


def singles(segmenter: Segmenter, file: Path) -> None:
    tally = Tally()
    for photo in read(file):
        proposals = segmenter.find(segmenter.prepare(photo.pixels), single=True)
        tally.add(proposals, photo.masks, [True])
    print(f"Dental singles, no prompt: {tally}")


def tray(segmenter: Segmenter, file: Path) -> None:
    photos = list(read(file))
    scenes = [segmenter.prepare(photo.pixels) for photo in photos]
    pairs = list(zip(photos, scenes, strict=True))
    tally, longest = Tally(), 0.0
    for photo, scene in pairs:
        start = perf_counter()
        proposals = segmenter.find(scene, single=False)
        longest = max(longest, perf_counter() - start)
        tally.add(proposals, photo.masks, [True] * len(photo.masks))
    print(f"Tray, no prompt: {tally}; longest search {longest:.1f} s")
    print_prompted("Tray", [prompted(segmenter, s, mask) for p, s in pairs for mask in p.masks])


def clicks(segmenter: Segmenter, file: Path) -> None:
    photo = next(read(file))
    for scale in (1, 7.25):
        pixels = np.asarray(cv2.resize(photo.pixels, None, fx=scale, fy=scale), np.uint8)
        scene = segmenter.prepare(pixels)
        seconds = []
        for mask in photo.masks * 5:
            x, y, _ = deepest(np.ascontiguousarray(mask.decode()))
            box = Box(*(round(side * scale) for side in mask.box))
            for prompt in (Prompt((Click(x * scale, y * scale, True),)), Prompt(box=box)):
                start = perf_counter()
                segmenter.outline(scene, prompt)
                seconds.append(perf_counter() - start)
        print(
            f"Click or box to mask, {pixels.shape[1]}x{pixels.shape[0]}: median "
            f"{np.median(seconds) * 1000:.0f} ms, longest of {len(seconds)} "
            f"{max(seconds) * 1000:.0f} ms"
        )


if __name__ == "__main__":
    os.environ.update(SHARE_THE_PROCESSOR)  # as in the product, and before torch is loaded
    data = Path(sys.argv[1])
    for name in sys.argv[2:] or ("opencv", "sam"):
        print(f"== {name}")
        with TemporaryDirectory() as folder:
            chosen = load_segmenter(name, Path(folder), silent)
        clicks(chosen, data / "dental" / "tables.json")
        tables(chosen, data / "dental" / "tables-with-cut-objects.json")
        tray(chosen, data / "tray" / "examples.json")
        singles(chosen, data / "dental" / "singles.json")
