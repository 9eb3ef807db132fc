"""The default segmenter: SAM 2.1 tiny."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from engine.basics.progress import Progress
from engine.ml.arrays import Bitmap, Floats, Pixels
from engine.ml.masks.rle import Box, Rle
from engine.ml.masks.scale_card import Card, find_card
from engine.ml.networks import sam
from engine.ml.networks.registry import SAM
from engine.ml.segmenters import search
from engine.ml.segmenters.choosing import LEAST_CHANCE, Candidates, choose, confidence
from engine.ml.segmenters.contract import DOUBTFUL_BELOW, Click, Prompt, Proposal
from engine.ml.segmenters.found import Found, as_proposal, as_proposals, doubted
from engine.ml.segmenters.objectness import objectness
from engine.ml.segmenters.shapes import (
    SMALLEST_ITEM,
    box_of,
    covers,
    deepest,
    despeckled,
    grown,
    is_backdrop,
    overlap,
    pieces,
    within,
)
from engine.ml.segmenters.sketch import Sketch, resized

BOX_SLACK = 12  # in a sketch's pixels: a hasty box often clips the tip of its item
SAME_ITEM_IOU = 0.6
LARGEST_PART = 0.4  # of the photo
# The encoder's windows tile these sides without padding. They cost a third and a sixth of 1,024.
SEARCH_SIDE, CLOSE_UP_SIDE = 672, 448


@dataclass(frozen=True)
class SamScene:
    sketch: Sketch
    embedding: sam.Embedding
    card: Card | None

    @property
    def size(self) -> tuple[int, int]:
        return self.sketch.width, self.sketch.height

    def objectness(self, size: tuple[int, int]) -> Floats:
        return np.asarray(cv2.resize(objectness(self.embedding.cells), size), np.float32)


def load(models_folder: Path, progress: Progress) -> "SamSegmenter":
    return _loaded(*sam.exported(models_folder, progress))


@lru_cache(1)
def _loaded(encoder: Path, decoder: Path) -> "SamSegmenter":
    """Share one network among the editor, the search and the outlining of a process."""
    return SamSegmenter(sam.SamNetwork(encoder, decoder))


class SamSegmenter:
    def __init__(self, network: sam.SamNetwork) -> None:
        self.network = network

    def prepare(self, pixels: Pixels, side: int = SAM.size) -> SamScene:
        embedding = self.network.encode(resized(pixels, side, side))
        return SamScene(Sketch.of(pixels), embedding, find_card(pixels))

    def prepare_to_search(self, pixels: Pixels) -> SamScene:
        return self.prepare(pixels, SEARCH_SIDE)

    def outline(self, scene: SamScene, prompt: Prompt) -> Proposal | None:
        if not (small := scene.sketch.shrink_prompt(prompt)):
            return None
        answers = self._ask(scene, small)
        best = answers[0]
        if len(answers) > 1:
            best = _meant_by(small.clicks[0], answers, scene.objectness(scene.size))
        elif not small.clicks and best.confidence < DOUBTFUL_BELOW and best.mask.any():
            # A box around overlapping items gets a little of each. A click settles on one.
            (second,) = self._ask(scene, Prompt((deepest(best.mask),), small.box))
            best = doubted(second)
        mask = best.mask
        if small.box and not small.clicks:
            mask = within(mask, small.box.padded(BOX_SLACK, *scene.size))
        # A click on the bare drape is answered with the drape.
        if not small.box and is_backdrop(mask):
            return None
        return as_proposal(scene.sketch, Found(mask, best.confidence))

    def outline_closely(self, pixels: Pixels, box: Box) -> Proposal | None:
        """Outline the item in a box from a close-up, however small it is in the photo."""
        height, width = pixels.shape[:2]
        side = round(1.25 * max(box.width, box.height, 48))
        left, top = box.x + (box.width - side) // 2, box.y + (box.height - side) // 2
        rows, columns = np.arange(top, top + side), np.arange(left, left + side)
        close_up = pixels[rows.clip(0, height - 1)][:, columns.clip(0, width - 1)]
        prompt = Prompt(box=box._replace(x=box.x - left, y=box.y - top))
        if not (proposal := self.outline(self.prepare(close_up, CLOSE_UP_SIDE), prompt)):
            return None
        seen = Box(left, top, side, side).padded(0, width, height)
        mask = np.zeros((height, width), bool)
        mask[seen.slices] = proposal.mask.decode()[
            seen._replace(x=seen.x - left, y=seen.y - top).slices
        ]
        return Proposal(Rle.encode(mask), proposal.confidence) if mask.any() else None

    def find(self, scene: SamScene, *, single: bool) -> list[Proposal]:
        searched = scene
        if scene.embedding.side != SEARCH_SIDE:  # its many prompts cost less on a smaller one
            pixels = resized(scene.sketch.pixels, SEARCH_SIDE, SEARCH_SIDE)
            searched = replace(scene, embedding=self.network.encode(pixels))
        found, items = self.candidates(searched), []
        chances = found.chances({})
        for place in choose(found.masks, chances, LEAST_CHANCE):
            mask = np.ascontiguousarray(found.masks[place].decode())
            if searched is not scene:
                (finer,) = self._ask(scene, Prompt((deepest(mask),), box_of(mask)))
                mask = finer.mask if overlap(finer.mask, mask) > SAME_ITEM_IOU else mask
            items.append(Found(mask, confidence(chances[place])))
        return as_proposals(scene.sketch, items, single=single)

    def candidates(self, scene: SamScene) -> Candidates:
        """Propose every mask that could be an item."""
        grid = search.GRID, search.GRID
        likely = scene.objectness(grid)
        if scene.card:  # it is no item, and so gets no prompt
            photo = scene.sketch.photo_width, scene.sketch.photo_height
            corners = scene.card.outline() / photo * grid
            likely[
                grown(cv2.fillPoly(np.zeros(grid, np.uint8), [corners.astype(int)], 1) > 0, 2)
            ] = 0
        masks, cues = [], []
        for answer in search.propose(lambda prompt: self._decode(scene, prompt, grid), likely):
            if (mask := _bitmap(answer.logits, scene.size)).any() and not is_backdrop(mask):
                masks.append(Rle.encode(mask))
                cues.append(search.cues_of(answer, likely))
        names = cues[0] if cues else ()
        return Candidates(masks, {name: np.array([each[name] for each in cues]) for name in names})

    def _ask(self, scene: SamScene, prompt: Prompt) -> list[Found]:
        answers = self._decode(scene, prompt, scene.size)
        return [Found(despeckled(logits > 0), score) for logits, score in answers]

    def _decode(
        self, scene: SamScene, prompt: Prompt, size: tuple[int, int]
    ) -> list[tuple[Floats, float]]:
        """Answer a prompt on the photo at this size with logits of that size, and their scores."""
        marks = [
            (x + 0.5, y + 0.5, sam.INSIDE if on else sam.OUTSIDE) for x, y, on in prompt.clicks
        ]
        if prompt.box:
            x, y, width, height = prompt.box
            marks += [(x, y, sam.TOP_LEFT), (x + width, y + height, sam.BOTTOM_RIGHT)]
        logits, scores = self.network.decode(scene.embedding, np.array(marks) / (*size, 1))
        return [
            (np.asarray(cv2.resize(level, size), np.float32), float(score))
            for level, score in zip(logits, scores, strict=True)
        ]


def _bitmap(logits: Floats, size: tuple[int, int]) -> Bitmap:
    return despeckled(cv2.resize(logits, size) > 0)


def _meant_by(click: Click, answers: Sequence[Found], objectness: Floats) -> Found:
    """Pick among SAM's readings of a lone click: the whole item under it, or else the surest."""
    places = (p for p in pieces(objectness > 0.25, SMALLEST_ITEM) if covers(p, click))
    if (place := next(places, None)) is None:
        if not any(is_backdrop(answer.mask) for answer in answers):
            # A click on a film means a lung, though SAM is surer of the whole chest.
            answers = [a for a in answers if a.mask.mean() < LARGEST_PART] or answers
        return max(answers, key=lambda answer: answer.confidence)
    return max(answers, key=lambda a: a.confidence**0.25 * overlap(grown(a.mask, 3), place))
