"""The one path from a photo's pixels to its items' outlines, in teaching, testing and use."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from safetensors.numpy import load, save

from db.tables import Feature, Picture
from db.words import Layout, Verdict
from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.stored import load_pixels
from engine.ml.arrays import Floats, Pixels
from engine.ml.heads.kit import Kit
from engine.ml.masks.feature_specs import GLANCE, PROFILE, Cutout
from engine.ml.masks.geometry import is_cut_off, touching
from engine.ml.masks.rle import Box, Rle
from engine.ml.networks.registry import DEFAULT_BACKBONE, FROZEN
from engine.ml.segmenters.choosing import LEAST_CHANCE, Candidates, choose, confidence
from engine.ml.segmenters.contract import Prompt, Proposal
from engine.ml.segmenters.sketch import SIDE, Sketch
from engine.training.features import FeatureStore

if TYPE_CHECKING:
    from engine.ml.segmenters.sam import SamScene, SamSegmenter

VERSION = 2  # part of the cache's keys. Raise it when a change alters any outline or cue
NETWORK = FROZEN[DEFAULT_BACKBONE]  # the search's weights were fitted to its features
# A mask under LEAST_CHANCE is background, unless it has this chance and is close to a class.
SLIM_CHANCE = 0.05
# Likenesses, as shares of a kit's usual one. A foreign item takes no class.
CLOSE, FOREIGN = 0.72, 0.66
SURE_CHANCE = 0.5


@dataclass(frozen=True)
class Survey:
    """All that the search sees in a photo before it asks what was taught."""

    candidates: Candidates
    features: Floats

    def packed(self) -> bytes:
        masks = json.dumps([astuple(mask) for mask in self.candidates.masks]).encode()
        parts = {"masks": np.frombuffer(masks, np.uint8), "features": self.features}
        return save(self.candidates.cues | parts)

    @classmethod
    def unpacked(cls, data: bytes) -> "Survey":
        parts = load(data)
        masks = [Rle(*fields) for fields in json.loads(parts.pop("masks").tobytes())]
        features = parts.pop("features")
        return cls(Candidates(masks, parts), features)


@dataclass(frozen=True)
class FoundItem:
    proposal: Proposal
    doubt: str | None = None  # why its outline is unfit to vouch for
    foreign: bool = False  # unlike every class, so that it takes none

    def verdict(self, of_classifier: Verdict) -> Verdict:
        if self.foreign or of_classifier is Verdict.UNKNOWN:
            return Verdict.UNKNOWN
        return Verdict.CHECK if self.doubt else of_classifier


class Finder:
    """Loads its networks when it first needs them. Its work on stored photos is cached."""

    def __init__(self, store: FeatureStore, progress: Progress) -> None:
        self._store, self._progress = store.using(NETWORK), progress
        self._workspace = store.workspace
        self._scene: tuple[str, SamScene] | None = None

    def find(self, pixels: Pixels, kit: Kit | None, digest: str | None = None) -> list[FoundItem]:
        """Find the items on a photo, from left to right. A stored photo has a `digest`."""
        survey, sketch = self.survey(pixels, digest), Sketch.of(pixels)
        if not (masks := survey.candidates.masks):
            return []
        resemblance = kit.resemblance(survey.features) if kit else {}
        chances = survey.candidates.chances(resemblance)
        are_items, foreign = chances >= LEAST_CHANCE, np.zeros(len(masks), bool)
        if kit:
            likeness = resemblance["likeness"] / kit.usual_likeness
            are_items = (are_items | (likeness >= CLOSE)) & ~kit.are_no_items(survey.features)
            foreign = likeness < FOREIGN
        # Background is chosen too and then dropped, so that its parts cannot take its place.
        places = [place for place in choose(masks, chances, SLIM_CHANCE) if are_items[place]]
        places.sort(key=lambda place: masks[place].box)
        crowded = touching([masks[place] for place in places])
        found = []
        for number, place in enumerate(places):
            mask, chance = masks[place], float(chances[place])
            proposal = Proposal(self._enlarged(mask, sketch, pixels, digest), confidence(chance))
            doubt = _doubt(mask, chance, number in crowded)
            found.append(FoundItem(proposal, doubt, bool(foreign[place])))
        return found

    def survey(self, pixels: Pixels, digest: str | None = None) -> Survey:
        def compute() -> bytes:
            scene = self._sam.prepare_to_search(pixels)
            found = self._sam.candidates(scene)
            cutouts = [Cutout.of(scene.sketch.pixels, None, mask) for mask in found.masks]
            self._store.load_network(self._progress)
            blocks = [self._store.describe(cutouts, spec) for spec in (GLANCE, PROFILE) if cutouts]
            return Survey(found, np.hstack(blocks) if blocks else np.empty(0)).packed()

        return Survey.unpacked(self._cached(digest, "survey", compute))

    def with_outlines(self, examples: Sequence[Example], *, compute: bool = True) -> list[Example]:
        """Outline the equipment that has no mask, by its box or else as its photo's subject."""
        lacking = [e for e in examples if e.layout is not Layout.FILM and not e.mask_digest]
        outlined = {}
        for done, example in enumerate(filter(lambda e: e.picture_digest, lacking)):
            if compute:
                self._progress("Outlining the items", done / len(lacking))
            work = partial(self._outline, example) if compute else None
            if mask := self._cached_mask(example.picture_digest, example.box, work):
                outlined[example.object_id] = replace(example, mask_digest=mask.digest, found=mask)
        return [outlined.get(example.object_id, example) for example in examples]

    def _outline(self, example: Example) -> Rle | None:
        box, file = example.box, example.picture_file
        if box and example.layout is Layout.SINGLE:
            return self._sam.outline_closely(load_pixels(self._workspace, file), box)
        if self._scene is None or self._scene[0] != file:  # a table's objects come together
            self._scene = file, self._sam.prepare_to_search(load_pixels(self._workspace, file))
        scene = self._scene[1]
        if box and _is_small(box, scene.sketch):
            return self._sam.outline_closely(load_pixels(self._workspace, file), box)
        if box:
            proposal = self._sam.outline(scene, Prompt(box=box))
        else:
            proposal = next(iter(self._sam.find(scene, single=True)), None)
        return proposal.mask if proposal else None

    def _enlarged(self, mask: Rle, sketch: Sketch, pixels: Pixels, digest: str | None) -> Rle:
        """Bring a mask to the photo's size. A small item in a large photo is outlined afresh."""
        large = sketch.enlarge_mask(mask.decode())
        if not _is_small(large.box, sketch):
            return large
        box = large.box
        close = self._cached_mask(digest, box, lambda: self._sam.outline_closely(pixels, box))
        return close or large

    def _cached_mask(
        self, digest: str | None, box: Box | None, outline: Callable[[], Rle | None] | None
    ) -> Rle | None:
        def compute() -> bytes:
            mask = outline and outline()
            return json.dumps(mask and astuple(mask)).encode()

        fields = json.loads(self._cached(digest, ("outline", box), outline and compute) or "null")
        return Rle(*fields) if fields else None

    def _cached(
        self, digest: str | None, what: object, compute: Callable[[], bytes] | None
    ) -> bytes:
        key = hashlib.sha256(repr(("search", VERSION, digest, what)).encode()).hexdigest()
        with self._workspace.db.read() as session:
            if (row := session.get(Feature, key)) and row.vector:
                return row.vector
        data = compute() if compute else b""
        if digest and data:
            with self._workspace.db.write() as session:
                if session.get(Picture, digest):  # it may have been erased meanwhile
                    session.merge(Feature(key=key, picture_digest=digest, vector=data))
        return data

    @cached_property
    def _sam(self) -> "SamSegmenter":
        from engine.ml.segmenters import sam  # only now, since it loads torch

        return sam.load(self._workspace.models_folder, self._progress)


def _is_small(box: Box, sketch: Sketch) -> bool:
    """Tell whether the photo shows this item in much more detail than the search has seen."""
    longest = max(sketch.photo_width, sketch.photo_height)
    return longest > 2 * SIDE and max(box.width, box.height) < longest / 5


def _doubt(mask: Rle, chance: float, crowded: bool) -> str | None:
    if is_cut_off(mask):
        return "The photo's edge cuts it off."
    if crowded:
        return "It touches another item."
    return "Its outline is doubtful." if chance < SURE_CHANCE else None
