"""The one path from a photo's pixels to its items' outlines, in teaching, testing and use."""

import json
from dataclasses import astuple, dataclass

import numpy as np
from safetensors.numpy import load, save

from db.words import Verdict
from engine.basics.progress import Progress
from engine.ml.arrays import Bitmap, Floats, Pixels
from engine.ml.heads.kit import Kit
from engine.ml.masks.feature_specs import GLANCE, PROFILE, Cutout
from engine.ml.masks.geometry import is_cut_off, touching
from engine.ml.masks.rle import Rle
from engine.ml.networks.registry import DEFAULT_BACKBONE, FROZEN
from engine.ml.segmenters.choosing import (
    LEAST_CHANCE,
    Candidates,
    are_small_parts,
    choose,
    confidence,
)
from engine.ml.segmenters.contract import Proposal
from engine.ml.segmenters.sketch import Sketch
from engine.training.features import FeatureStore
from engine.training.outlines import Outliner
from engine.training.search_cache import PhotoKey, cached

NETWORK = FROZEN[DEFAULT_BACKBONE]  # the search's weights were fitted to its features
# A mask under LEAST_CHANCE is background, unless it has this chance and is close to a class.
SLIM_CHANCE = 0.05
# Likenesses, as shares of a kit's usual one. A foreign item takes no class.
CLOSE, FOREIGN = 0.72, 0.66
FAMILIAR = 0.97  # the highest `ood_score` of an item that is found in another
HELD = "It lies in or on something else."
SURE_CHANCE, SURE_CHANCE_IN_A_CROWD = 0.5, 0.8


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
        self._outliner = Outliner(store.workspace, progress)

    def find(self, pixels: Pixels, kit: Kit | None, photo: PhotoKey = None) -> list[FoundItem]:
        """Find the items on a photo, from left to right."""
        survey, sketch = self.survey(pixels, photo), Sketch.of(pixels)
        if not (masks := survey.candidates.masks):
            return []
        resemblance = kit.resemblance(survey.features) if kit else {}
        chances = survey.candidates.chances(resemblance)
        are_items, foreign = chances >= LEAST_CHANCE, np.zeros(len(masks), bool)
        # Background is chosen too and then dropped, so that its parts cannot take its place.
        chosen = choose(masks, chances, SLIM_CHANCE)
        held: list[int] = []
        if kit:
            likeness = resemblance["likeness"] / kit.usual_likeness
            close, foreign = likeness >= CLOSE, likeness < FOREIGN
            are_items = (are_items | close) & ~kit.are_no_items(survey.features)
            taught = are_items & close & (resemblance["ood score"] < FAMILIAR)
            held = choose(masks, chances * (taught & _are_held(survey, kit, chosen)), SLIM_CHANCE)
        places = [place for place in chosen if are_items[place]]
        crowded = {places[number] for number in touching([masks[place] for place in places])}
        found = []
        for place in sorted(places + held, key=lambda place: masks[place].box):
            mask, chance = masks[place], float(chances[place])
            large = self._outliner.enlarged(mask, sketch, pixels, photo)
            proposal = Proposal(large, confidence(chance))
            doubt = HELD if place in held else _doubt(mask, chance, place in crowded)
            found.append(FoundItem(proposal, doubt, bool(foreign[place])))
        return found

    def survey(self, pixels: Pixels, photo: PhotoKey = None) -> Survey:
        def compute() -> bytes:
            sam = self._outliner.sam
            found = sam.candidates(scene := sam.prepare_to_search(pixels))
            cutouts = [Cutout.of(scene.sketch.pixels, None, mask) for mask in found.masks]
            self._store.prepare([GLANCE], self._progress)
            blocks = [self._store.describe(cutouts, spec) for spec in (GLANCE, PROFILE) if cutouts]
            return Survey(found, np.hstack(blocks) if blocks else np.empty(0)).packed()

        return Survey.unpacked(cached(self._store.workspace, photo, "survey", compute))


def _are_held(survey: Survey, kit: Kit, chosen: list[int]) -> Bitmap:
    """Mark the sound masks in or on a chosen thing of another class, as a vial in its rack."""
    candidates, labels = survey.candidates, kit.head.predict(survey.features).predicted
    inside = are_small_parts(candidates.masks)[:, chosen] & (labels[:, None] != labels[chosen])
    return np.asarray(inside.any(axis=1) & (candidates.cues["expected IoU"] >= SURE_CHANCE))


def _doubt(mask: Rle, chance: float, crowded: bool) -> str | None:
    if is_cut_off(mask):
        return "The photo's edge cuts it off."
    if crowded and chance < SURE_CHANCE_IN_A_CROWD:
        return "It touches another item."
    return "Its outline is doubtful." if chance < SURE_CHANCE else None
