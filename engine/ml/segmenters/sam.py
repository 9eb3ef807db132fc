"""The default segmenter: SAM 2.1 tiny."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from engine.basics.progress import Progress
from engine.ml.arrays import Floats, Pixels
from engine.ml.masks.rle import Rle
from engine.ml.networks import sam
from engine.ml.networks.registry import SAM
from engine.ml.networks.weights import fetch
from engine.ml.segmenters import search
from engine.ml.segmenters.contract import DOUBTFUL_BELOW, Prompt, Proposal
from engine.ml.segmenters.contrast import contrast
from engine.ml.segmenters.found import Found, as_proposal, as_proposals, doubted
from engine.ml.segmenters.objectness import CellExemplar, exemplar_from, objectness
from engine.ml.segmenters.shapes import deepest, despeckled, is_backdrop, within
from engine.ml.segmenters.sketch import Sketch, resized
from engine.ml.segmenters.touching import doubted_if_several

BOX_SLACK = 12  # in a sketch's pixels: a hasty box often clips the tip of its item


@dataclass(frozen=True)
class SamScene:
    sketch: Sketch
    embedding: sam.Embedding


def load(models_folder: Path, progress: Progress) -> "SamSegmenter":
    return SamSegmenter(sam.SamNetwork(fetch(SAM, models_folder, progress)))


class SamSegmenter:
    def __init__(self, network: sam.SamNetwork) -> None:
        self.network = network

    def prepare(self, pixels: Pixels) -> SamScene:
        square = resized(pixels, sam.SIDE, sam.SIDE)
        return SamScene(Sketch.of(pixels), self.network.encode(square))

    def outline(self, scene: SamScene, prompt: Prompt) -> Proposal | None:
        if not (small := scene.sketch.shrink_prompt(prompt)):
            return None
        answers = self._ask(scene, small)
        best = answers[0]
        if len(answers) > 1:
            best = search.meant_by(small.clicks[0], answers, _objectness_map(scene))
        elif not small.clicks and best.confidence < DOUBTFUL_BELOW and best.mask.any():
            # A box around overlapping items gets a little of each. A click settles on one.
            (second,) = self._ask(scene, Prompt((deepest(best.mask),), small.box))
            best = doubted(second)
        mask = best.mask
        if small.box and not small.clicks:
            mask = within(
                mask, small.box.padded(BOX_SLACK, scene.sketch.width, scene.sketch.height)
            )
        # A click on the bare drape is answered with the drape.
        if not small.box and is_backdrop(mask):
            return None
        return as_proposal(scene.sketch, Found(mask, best.confidence))

    def learn(self, scene: SamScene, masks: Sequence[Rle]) -> CellExemplar:
        sketch = scene.sketch
        nothing = np.zeros((sketch.height, sketch.width), bool)
        items = sketch.shrink_mask(Rle.union(masks)) if masks else nothing
        return exemplar_from(scene.embedding.cells, items)

    def find(
        self,
        scene: SamScene,
        *,
        single: bool,
        exemplars: Callable[[], Sequence[CellExemplar]] = tuple,
    ) -> list[Proposal]:
        ask, alike = partial(self._ask, scene), _objectness_map(scene)
        seen = contrast(scene.sketch.pixels)
        found = search.quick_search(ask, seen.blobs, alike) if seen.plain else []
        if not found:
            found = search.thorough_search(ask, _objectness_map(scene, exemplars()), [])
        elif search.unexplained(alike, found).any():
            found = search.thorough_search(ask, alike, found)
        if not single:
            found = [doubted_if_several(ask, item) for item in found]
        return as_proposals(scene.sketch, found, single=single)

    def _ask(self, scene: SamScene, prompt: Prompt) -> list[Found]:
        size = scene.sketch.width, scene.sketch.height
        marks = [
            (x + 0.5, y + 0.5, sam.INSIDE if on else sam.OUTSIDE) for x, y, on in prompt.clicks
        ]
        if prompt.box:
            x, y, width, height = prompt.box
            marks += [(x, y, sam.TOP_LEFT), (x + width, y + height, sam.BOTTOM_RIGHT)]
        logits, scores = self.network.decode(scene.embedding, np.array(marks) / (*size, 1))
        return [
            Found(despeckled(cv2.resize(level, size) > 0), float(score))
            for level, score in zip(logits, scores, strict=True)
        ]


def _objectness_map(scene: SamScene, exemplars: Sequence[CellExemplar] = ()) -> Floats:
    size = scene.sketch.width, scene.sketch.height
    return np.asarray(cv2.resize(objectness(scene.embedding.cells, exemplars), size), np.float32)
