"""Scores candidate masks as whole items, and chooses the best set that can be true together.

The score is a logistic regression on a dozen cues, none of which is about any one kind of item.
`tools.search_weights` fits it.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
import scipy
from pycocotools import mask as coco

from engine.ml.arrays import Bitmap, Floats
from engine.ml.masks.rle import Rle

WEIGHTS_FILE = Path(__file__).with_name("choosing.json")
LEAST_CHANCE = 0.25  # of a mask that is offered as an item
CLASHING_SHARE = 0.35  # two masks that share so much of either are not two items, even crossed
INSIDE_SHARE = 0.7
NO_RIVAL = -0.3

Cues: TypeAlias = dict[str, Floats]  # each has a value for every candidate


@dataclass(frozen=True)
class Candidates:
    masks: list[Rle]  # in the sketch's pixels
    cues: Cues

    def all_cues(self, resemblance: Cues) -> Cues:
        """Add how much each is like a taught item, if any is taught, and its best part's lead."""
        merit = self.cues["expected IoU"] / 2 + resemblance.get("likeness", 0)
        holds = shares_within(self.masks).T > INSIDE_SHARE
        lead = np.where(holds, merit[None] - merit[:, None], NO_RIVAL).max(axis=1).clip(NO_RIVAL)
        return self.cues | resemblance | {"lead of a part": lead}

    def chances(self, resemblance: Cues) -> Floats:
        """Estimate for each mask the chance that it is one whole item."""
        if not self.masks:
            return np.empty(0)
        cues, weights = self.all_cues(resemblance), _weights()["taught" if resemblance else "any"]
        cues["intercept"] = np.ones(len(self.masks))
        return np.asarray(scipy.special.expit(sum(cues[name] * w for name, w in weights.items())))


def confidence(chance: float) -> float:
    """Put a chance on the scale of SAM's own estimates, where an even one is just not doubtful."""
    return float(chance**0.5)


def shares_within(masks: Sequence[Rle]) -> Floats:
    """Give the share of each row's mask that lies in each column's, and 0 for itself."""
    coded = [mask.as_coco() for mask in masks]
    return np.asarray(coco.iou(coded, coded, [1] * len(coded)) * (1 - np.eye(len(coded))))


def are_small_parts(masks: Sequence[Rle]) -> Bitmap:
    """Tell whether each row's mask lies in each column's, and leaves most of it free."""
    shares = shares_within(masks)
    return np.asarray((shares > INSIDE_SHARE) & (shares.T < CLASHING_SHARE))


def choose(masks: Sequence[Rle], chances: Floats, least: float) -> list[int]:
    """Pick the masks that do not clash and are worth the most together.

    A mask's worth grows as its chance squared, and faster near certainty. So a likely whole beats
    its less likely parts, and two likely items beat their union.
    """
    able = np.flatnonzero(chances >= least)
    if not len(able):
        return []
    shares = shares_within([masks[place] for place in able.tolist()])
    pairs = np.argwhere(np.triu(np.maximum(shares, shares.T) >= CLASHING_SHARE))
    one_of_each = scipy.optimize.LinearConstraint(np.eye(len(able))[pairs].sum(axis=1), ub=1)
    worth = -chances[able] * np.log(1 + 1e-3 - chances[able])
    best = scipy.optimize.milp(-worth, integrality=1, bounds=(0, 1), constraints=one_of_each)
    return [int(place) for place in able[best.x > 0.5]]


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_bytes())
    return weights
