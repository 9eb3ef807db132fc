"""A segmenter that needs no weights."""

from collections.abc import Callable, Sequence
from pathlib import Path

from engine.arrays import Pixels
from engine.masks.rle import Rle
from engine.progress import Progress
from engine.segmenters.contract import Prompt, Proposal
from engine.segmenters.contrast import blobs
from engine.segmenters.sketch import Sketch


def load(models_folder: Path, progress: Progress) -> "OpenCvSegmenter":
    return OpenCvSegmenter()


class OpenCvSegmenter:
    def prepare(self, pixels: Pixels) -> Sketch:
        return Sketch.of(pixels)

    def outline(self, scene: Sketch, prompt: Prompt) -> Proposal | None:
        if not (small := scene.shrink_prompt(prompt)):
            return None
        for blob in blobs(scene.pixels):
            clicked = any(blob[int(y), int(x)] for x, y, inside in small.clicks if inside)
            if clicked or (small.box and blob[small.box.slices].sum() > blob.sum() / 2):
                return Proposal(scene.enlarge_mask(blob), 0.8)
        return None

    def learn(self, scene: Sketch, masks: Sequence[Rle]) -> None:
        return None

    def find(
        self, scene: Sketch, *, single: bool, lessons: Callable[[], Sequence[None]] = tuple
    ) -> list[Proposal]:
        found = blobs(scene.pixels)[: 1 if single else None]
        return [Proposal(scene.enlarge_mask(blob), 0.8) for blob in found]
