"""FastSAM outlines everything in one pass. Prompts and the search then choose among its regions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from engine.basics.progress import Progress
from engine.ml.arrays import Bitmap, Pixels
from engine.ml.masks.rle import Box, Rle
from engine.ml.networks.fastsam import FastSamNetwork, find_checkpoint
from engine.ml.segmenters.contract import Prompt, Proposal
from engine.ml.segmenters.found import Found, as_proposal, as_proposals
from engine.ml.segmenters.shapes import SMALLEST_ITEM, area, covers, is_scenery, share_within
from engine.ml.segmenters.sketch import Sketch

Regions: TypeAlias = Callable[[Pixels], Sequence[tuple[Bitmap, float]]]

# Shares of the photo. Above these a region is the drape or a tray, and what lies on it is no part.
LARGEST_ON_A_TABLE, LARGEST_IN_A_SINGLE = 0.25, 0.5
LEAST_BOX_OVERLAP = 0.25


@dataclass(frozen=True)
class FastSamScene:
    sketch: Sketch
    regions: tuple[Proposal, ...]  # of the sketch's size, largest first


def load(models_folder: Path, progress: Progress) -> "FastSamSegmenter":
    return FastSamSegmenter(FastSamNetwork(find_checkpoint(models_folder)).regions)


class FastSamSegmenter:
    def __init__(self, regions: Regions) -> None:
        self._regions = regions

    def prepare(self, pixels: Pixels) -> FastSamScene:
        sketch = Sketch.of(pixels)
        regions = sorted(self._regions(sketch.pixels), key=lambda region: -area(region[0]))
        return FastSamScene(
            sketch,
            tuple(Proposal(Rle.encode(mask), score) for mask, score in regions if mask.any()),
        )

    def outline(self, scene: FastSamScene, prompt: Prompt) -> Proposal | None:
        if not (small := scene.sketch.shrink_prompt(prompt)):
            return None
        regions = [Found(region.mask.decode(), region.confidence) for region in scene.regions]
        inside = [click for click in small.clicks if click.inside]
        chosen = []
        if small.box and regions:
            fits = [_box_overlap(region.mask.box, small.box) for region in scene.regions]
            if max(fits) >= LEAST_BOX_OVERLAP:
                chosen.append(regions[int(np.argmax(fits))])
        for click in inside:
            if not any(covers(region.mask, click) for region in chosen):
                clicked = [region for region in regions if covers(region.mask, click)]
                chosen += _wholes(clicked, LARGEST_IN_A_SINGLE)[:1]
        if not chosen:
            return None

        mask = np.logical_or.reduce([region.mask for region in chosen])
        for click in small.clicks:
            if not click.inside and covers(mask, click):
                parts = [region.mask for region in regions if covers(region.mask, click)]
                if not any(covers(parts[-1], kept) for kept in inside):
                    mask &= ~parts[-1]
        return as_proposal(scene.sketch, Found(mask, min(region.confidence for region in chosen)))

    def find(self, scene: FastSamScene, *, single: bool) -> list[Proposal]:
        regions = [Found(region.mask.decode(), region.confidence) for region in scene.regions]
        items = _wholes(regions, LARGEST_IN_A_SINGLE if single else LARGEST_ON_A_TABLE)
        return as_proposals(scene.sketch, items, single=single)


def _wholes(regions: Sequence[Found], largest: float) -> list[Found]:
    """Keep the regions that are neither background nor part of an earlier one."""
    kept: list[Found] = []
    for region in regions:
        mask = region.mask
        sized = SMALLEST_ITEM <= area(mask) <= largest * mask.size
        if sized and not is_scenery(mask) and all(share_within(mask, k.mask) < 0.5 for k in kept):
            kept.append(region)
    return kept


def _box_overlap(one: Box, other: Box) -> float:
    across = min(one.x + one.width, other.x + other.width) - max(one.x, other.x)
    down = min(one.y + one.height, other.y + other.height) - max(one.y, other.y)
    shared = max(0, across) * max(0, down)
    return shared / (one.width * one.height + other.width * other.height - shared)
