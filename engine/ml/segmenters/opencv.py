"""A segmenter that needs no weights: contrast with a plain surface, and GrabCut in a box."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from engine.basics.progress import Progress
from engine.ml.arrays import Bitmap, Pixels
from engine.ml.masks.rle import Box, Rle
from engine.ml.segmenters.contract import Click, Prompt, Proposal
from engine.ml.segmenters.contrast import contrast
from engine.ml.segmenters.found import DOUBTFUL, Found, as_proposal, as_proposals
from engine.ml.segmenters.shapes import SMALLEST_ITEM, area, covers, grown, is_scenery, is_sliver
from engine.ml.segmenters.sketch import Sketch, resized

CLEAR = 0.8  # the confidence in a whole blob on a plain surface
ALIKE = 25  # of 255: how far a colour may be from the clicked one, and be the same part
GRABCUT_SIDE = 160


@dataclass(frozen=True)
class OpenCvScene:
    sketch: Sketch
    blobs: tuple[Rle, ...]  # of the sketch's size; none unless the surface is plain


def load(models_folder: Path, progress: Progress) -> "OpenCvSegmenter":
    return OpenCvSegmenter()


class OpenCvSegmenter:
    def prepare(self, pixels: Pixels) -> OpenCvScene:
        sketch = Sketch.of(pixels)
        seen = contrast(sketch.pixels)
        blobs = seen.blobs if seen.plain else []
        return OpenCvScene(sketch, tuple(Rle.encode(_mended(blob)) for blob in blobs))

    def outline(self, scene: OpenCvScene, prompt: Prompt) -> Proposal | None:
        if not (small := scene.sketch.shrink_prompt(prompt)):
            return None
        pixels = scene.sketch.pixels
        inside = [click for click in small.clicks if click.inside]
        mask = np.zeros(pixels.shape[:2], bool)
        for blob in map(Rle.decode, scene.blobs):
            boxed = small.box and area(blob[small.box.slices]) > 0.8 * area(blob)
            if boxed or any(covers(blob, click) for click in inside):
                mask |= blob
        by_contrast = mask.copy()

        if small.box and not mask.any():
            mask = _grabcut(pixels, small.box)
        for click in inside:
            if not covers(mask, click) and not is_scenery(part := _part_at(pixels, click)):
                mask |= part
        for click in small.clicks:
            if not click.inside:
                mask &= ~(_part_at(pixels, click) & _nearer_to(click, inside, mask))
        confidence = CLEAR if np.array_equal(mask, by_contrast) else DOUBTFUL
        return as_proposal(scene.sketch, Found(mask, confidence))

    def find(self, scene: OpenCvScene, *, single: bool) -> list[Proposal]:
        found = [
            Found(blob, DOUBTFUL if area(blob) < 3 * SMALLEST_ITEM else CLEAR)
            for blob in map(Rle.decode, scene.blobs)
            if not is_sliver(blob)
        ]
        return as_proposals(scene.sketch, found, single=single)


def _mended(blob: Bitmap) -> Bitmap:
    """Close the cracks that glints leave in a mask."""
    return ~grown(~grown(blob, 2), 2)


def _grabcut(pixels: Pixels, box: Box) -> Bitmap:
    """Run GrabCut on a small copy, so that it answers at once."""
    height, width = pixels.shape[:2]
    around = box.padded(max(box.width, box.height) // 8 + 2, width, height)
    labels = np.full((height, width), cv2.GC_BGD, np.uint8)
    labels[box.slices] = cv2.GC_PR_FGD
    scale = min(1, GRABCUT_SIDE / max(around.width, around.height))
    size = max(3, round(around.width * scale)), max(3, round(around.height * scale))
    small = cv2.resize(labels[around.slices], size, interpolation=cv2.INTER_NEAREST)
    # A box around the whole photo would leave no background to learn from.
    small[[0, -1]] = small[:, [0, -1]] = cv2.GC_BGD
    mask = np.zeros((height, width), bool)
    if small.any():
        models = np.zeros((1, 65)), np.zeros((1, 65))
        cv2.setRNGSeed(0)
        window = resized(pixels[around.slices], *size)
        cv2.grabCut(window, small, (0, 0, 0, 0), *models, 4, cv2.GC_INIT_WITH_MASK)
        inside = (small == cv2.GC_PR_FGD).astype(np.float32)
        mask[around.slices] = cv2.resize(inside, (around.width, around.height)) > 0.5
    return mask


def _part_at(pixels: Pixels, click: Click) -> Bitmap:
    """Select the connected pixels of about the clicked colour, with their blurred rim."""
    filled = np.zeros((pixels.shape[0] + 2, pixels.shape[1] + 2), np.uint8)
    flags = 8 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
    smooth = cv2.GaussianBlur(pixels, (3, 3), 0)
    cv2.floodFill(smooth, filled, (int(click.x), int(click.y)), 0, [ALIKE] * 3, [ALIKE] * 3, flags)
    return grown(filled[1:-1, 1:-1] > 0, 1)


def _nearer_to(click: Click, others: Sequence[Click], mask: Bitmap) -> Bitmap:
    y, x = np.ogrid[: mask.shape[0], : mask.shape[1]]
    nearer = mask.copy()
    for other in others:
        nearer &= np.hypot(x - click.x, y - click.y) < np.hypot(x - other.x, y - other.y)
    return nearer
