"""The default segmenter: SAM 2.1 tiny."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.masks.rle import Rle
from engine.networks import sam
from engine.networks.weights import SAM, fetch
from engine.progress import Progress
from engine.segmenters import search
from engine.segmenters.contract import Prompt, Proposal
from engine.segmenters.contrast import contrast
from engine.segmenters.found import Found, as_proposal, as_proposals
from engine.segmenters.likeness import CellLesson, lesson_from, likeness
from engine.segmenters.shapes import despeckled
from engine.segmenters.sketch import Sketch, resized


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
        if len(answers) > 1:
            answers = [search.meant_by(small.clicks[0], answers, _likeness_map(scene))]
        return as_proposal(scene.sketch, answers[0])

    def learn(self, scene: SamScene, masks: Sequence[Rle]) -> CellLesson:
        sketch = scene.sketch
        nothing = np.zeros((sketch.height, sketch.width), bool)
        items = sketch.shrink_mask(Rle.union(masks)) if masks else nothing
        return lesson_from(scene.embedding.cells, items)

    def find(
        self, scene: SamScene, *, single: bool, lessons: Callable[[], Sequence[CellLesson]] = tuple
    ) -> list[Proposal]:
        ask, alike = partial(self._ask, scene), _likeness_map(scene)
        seen = contrast(scene.sketch.pixels)
        found = search.quick_search(ask, seen.blobs, alike) if seen.plain else []
        if not found:
            found = search.thorough_search(ask, _likeness_map(scene, lessons()), [])
        elif search.unexplained(alike, found).any():
            found = search.thorough_search(ask, alike, found)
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


def _likeness_map(scene: SamScene, lessons: Sequence[CellLesson] = ()) -> Floats:
    size = scene.sketch.width, scene.sketch.height
    return np.asarray(cv2.resize(likeness(scene.embedding.cells, lessons), size), np.float32)
