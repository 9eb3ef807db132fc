"""The default segmenter: SAM 2.1 tiny."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from engine.arrays import Pixels
from engine.masks.rle import Box, Rle
from engine.networks.sam import SIDE, Embedding, SamNetwork
from engine.networks.weights import SAM, fetch
from engine.progress import Progress
from engine.segmenters.contract import Prompt, Proposal
from engine.segmenters.contrast import blobs
from engine.segmenters.sketch import Sketch, resized


@dataclass(frozen=True)
class SamScene:
    sketch: Sketch
    embedding: Embedding


def load(models_folder: Path, progress: Progress) -> "SamSegmenter":
    return SamSegmenter(SamNetwork(fetch(SAM, models_folder, progress)))


class SamSegmenter:
    def __init__(self, network: SamNetwork) -> None:
        self.network = network

    def prepare(self, pixels: Pixels) -> SamScene:
        return SamScene(Sketch.of(pixels), self.network.encode(resized(pixels, SIDE, SIDE)))

    def outline(self, scene: SamScene, prompt: Prompt) -> Proposal | None:
        small = scene.sketch.shrink_prompt(prompt)
        return self._outline(scene, small) if small else None

    def learn(self, scene: SamScene, masks: Sequence[Rle]) -> None:
        return None

    def find(
        self, scene: SamScene, *, single: bool, lessons: Callable[[], Sequence[None]] = tuple
    ) -> list[Proposal]:
        found = blobs(scene.sketch.pixels)[: 1 if single else None]
        prompts = [Prompt(box=Box(*cv2.boundingRect(blob.view(np.uint8)))) for blob in found]
        return [proposal for prompt in prompts if (proposal := self._outline(scene, prompt))]

    def _outline(self, scene: SamScene, prompt: Prompt) -> Proposal | None:
        size = scene.sketch.width, scene.sketch.height
        points = [(x, y, int(inside)) for x, y, inside in prompt.clicks]
        if prompt.box:
            x, y, width, height = prompt.box
            points = [(x, y, 2), (x + width, y + height, 3), *points]
        marks = np.array(points, np.float32) / (*size, 1)
        logits, scores = self.network.decode(scene.embedding, marks)
        best = int(scores.argmax())
        mask = cv2.resize(logits[best], size) > 0
        if not mask.any():
            return None
        return Proposal(scene.sketch.enlarge_mask(mask), float(scores[best]))
