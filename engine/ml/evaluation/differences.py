"""Tests whether two models differ on the same objects by more than noise."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.intervals import (
    FEWEST_GROUPS,
    TAIL,
    Estimate,
    group_weights,
    groups_behind,
    measured,
)
from engine.ml.evaluation.weighted import Figures, LabelledPredictions, Weights, weighted_figures

# Training again moves many answers together, which resampling the answers cannot see. In
# simulation, two runs of one recipe lay 1.2 to 1.4 times as far apart as it said.
RETRAINING = 1.4


@dataclass(frozen=True)
class Difference:
    """The second less the first, on the same objects."""

    first: float | None
    second: float | None
    change: Estimate
    beyond_noise: bool


def differences(
    first: LabelledPredictions, second: LabelledPredictions, positive: int | None
) -> dict[str, Difference]:
    """Compare answers on the same objects, in the same order and with the same labels."""
    figures, both = partial(weighted_figures, positive=positive), first + second

    weights = group_weights(first.groups, _with_replacement)
    resampled = _less(figures(second, weights), figures(first, weights))
    swaps = group_weights(first.groups, _swaps)
    sides = np.vstack([swaps.of_groups, 1 - swaps.of_groups])
    side_of = np.concatenate([swaps.group_of, swaps.group_of + len(swaps.of_groups)])
    swapped = _less(*(figures(both, Weights(each, side_of)) for each in (sides, 1 - sides)))
    before, after = (measured(figures, each) for each in (first, second))
    groups = Counter(groups_behind(first, positive)) & Counter(groups_behind(second, positive))
    return {
        name: _difference(before[name], after[name], resampled[name], swapped[name], groups[name])
        for name in before
    }


def _difference(
    before: float | None, after: float | None, resampled: Floats, swapped: Floats, groups: int
) -> Difference:
    """Judge one figure's change.

    An interval alone is too eager when the two differ on a handful of objects. So the change
    must also be rare among those made by swapping the two models' answers in random groups.
    """
    if before is None or after is None:
        return Difference(before, after, Estimate(), beyond_noise=False)
    change = after - before
    if groups < FEWEST_GROUPS:
        return Difference(before, after, Estimate(change), beyond_noise=False)
    ends = np.nanquantile(resampled, [TAIL, 1 - TAIL])
    low, high = (change + RETRAINING * (ends - change)).tolist()
    as_large = ~(RETRAINING * np.abs(swapped) < abs(change) - 1e-12)
    clear = bool(as_large.mean() < 2 * TAIL and low * high > 0)
    return Difference(before, after, Estimate(change, low, high), clear)


def _less(after: Figures, before: Figures) -> Figures:
    return {name: after[name] - before[name] for name in before}


def _with_replacement(rng: np.random.Generator, shape: tuple[int, int]) -> Ints:
    drawn = rng.integers(shape[1], size=shape)
    return np.stack([np.bincount(row, minlength=shape[1]) for row in drawn])


def _swaps(rng: np.random.Generator, shape: tuple[int, int]) -> Ints:
    return rng.integers(2, size=shape)
