"""95% intervals that resample groups, since the films of one patient are not independent."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.weighted import LabelledPredictions, auroc_within, weighted_figures

FEWEST_GROUPS = 10
RESAMPLES, RESAMPLES_A_STEP = 1000, 100
TAIL = 0.025
# Training again moves many answers together, which resampling the answers cannot see. In
# simulation, two runs of one recipe lay 1.2 to 1.4 times as far apart as it said.
RETRAINING = 1.4

Statistic = Callable[[Floats], dict[str, Floats]]  # of weights, as in `weighted`


@dataclass(frozen=True)
class Estimate:
    value: float | None = None  # None where it cannot be measured
    low: float | None = None  # None where too few groups stand behind it
    high: float | None = None


@dataclass(frozen=True)
class Difference:
    """The second less the first, on the same objects."""

    first: float | None
    second: float | None
    change: Estimate
    beyond_noise: bool


def estimates(answers: LabelledPredictions, positive: int | None) -> dict[str, Estimate]:
    resampled = _bootstrap(partial(weighted_figures, answers, positive), answers.groups)
    support = _support(answers, positive)
    return {name: _widened(each, support[name]) for name, each in resampled.items()}


def estimate_within(truth: np.ndarray, scores: Floats, strata: Ints, groups: Ints) -> Estimate:
    """AUROC among objects of the same stratum. Only strata with both kinds of object count."""
    mixed = np.isin(strata, np.intersect1d(strata[truth], strata[~truth]))
    if not mixed.any():
        return Estimate()
    truth, scores, strata, groups = truth[mixed], scores[mixed], strata[mixed], groups[mixed]
    found = _bootstrap(lambda weights: {"": auroc_within(truth, scores, strata, weights)}, groups)
    return _widened(found[""], min(len(set(groups[rows])) for rows in (truth, ~truth)))


def differences(
    first: LabelledPredictions, second: LabelledPredictions, positive: int | None
) -> dict[str, Difference]:
    """Both are answers on the same objects, in the same order and with the same labels.

    An interval alone is too eager when the two differ on a handful of objects. So a difference
    must also be rare among those made by swapping the two models' answers in random groups.
    """

    def change(weights: Floats) -> dict[str, Floats]:
        before, after = (weighted_figures(each, positive, weights) for each in (first, second))
        return {name: after[name] - before[name] for name in before}

    def change_if_swapped(swaps: Floats) -> dict[str, Floats]:
        before, after = (
            weighted_figures(first + second, positive, np.hstack([share, 1 - share]))
            for share in (1 - swaps, swaps)
        )
        return {name: after[name] - before[name] for name in before}

    once = np.ones((1, len(first.labels)))
    before, after = (weighted_figures(each, positive, once) for each in (first, second))
    by_chance = _gathered(change_if_swapped, _draws(first.groups, _swaps))
    supports = [_support(each, positive) for each in (first, second)]
    found = {}
    for name, each in _bootstrap(change, first.groups).items():
        value, low, high = each.value, each.low, each.high
        few = min(support[name] for support in supports) < FEWEST_GROUPS
        if few or value is None or low is None or high is None:
            each, clear = Estimate(value), False
        else:
            low, high = (value + RETRAINING * (end - value) for end in (low, high))
            as_large = ~(RETRAINING * np.abs(by_chance[name]) < abs(value) - 1e-12)
            each, clear = Estimate(value, low, high), as_large.mean() < 2 * TAIL and low * high > 0
        found[name] = Difference(_known(before[name][0]), _known(after[name][0]), each, bool(clear))
    return found


def _bootstrap(statistic: Statistic, groups: Ints) -> dict[str, Estimate]:
    drawn = _gathered(statistic, _draws(groups, _with_replacement))
    found = {}
    for name, (value,) in statistic(np.ones((1, len(groups)))).items():
        measured = drawn[name][~np.isnan(drawn[name])]
        ends = np.quantile(measured, [TAIL, 1 - TAIL]).tolist() if len(measured) else []
        found[name] = Estimate(_known(value), *ends)
    return found


def _draws(groups: Ints, draw: Callable[[np.random.Generator, int], Ints]) -> Iterator[Floats]:
    """Weights in which a group's objects go together. Seeded, so that a page never flickers."""
    names, group_of = np.unique(groups, return_inverse=True)
    rng = np.random.default_rng(0)
    for _ in range(RESAMPLES // RESAMPLES_A_STEP):
        yield draw(rng, len(names))[:, group_of].astype(float)


def _with_replacement(rng: np.random.Generator, count: int) -> Ints:
    drawn = rng.integers(count, size=(RESAMPLES_A_STEP, count))
    return np.stack([np.bincount(row, minlength=count) for row in drawn])


def _swaps(rng: np.random.Generator, count: int) -> Ints:
    return rng.integers(2, size=(RESAMPLES_A_STEP, count))


def _gathered(statistic: Statistic, draws: Iterator[Floats]) -> dict[str, Floats]:
    steps = [statistic(weights) for weights in draws]
    return {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}


def _support(answers: LabelledPredictions, positive: int | None) -> dict[str, int]:
    """How many groups each figure rests on. A thousand negatives do not steady a sensitivity."""

    def among(rows: np.ndarray) -> int:
        return len(np.unique(answers.groups[rows]))

    everyone = len(np.unique(answers.groups))
    if positive is None:
        return {"accuracy": everyone, "balanced_accuracy": everyone}
    truth, called = answers.labels == positive, answers.predicted == positive
    both = min(among(truth), among(~truth))
    return dict.fromkeys(("balanced_accuracy", "f1", "mcc", "auroc", "auprc"), both) | {
        "accuracy": everyone,
        "sensitivity": among(truth),
        "specificity": among(~truth),
        "precision": among(called),
        "npv": among(~called),
    }


def _widened(estimate: Estimate, groups: int) -> Estimate:
    """Resampling a flawless result would call it certain. The exact binomial bound does not."""
    if estimate.value is None or groups < FEWEST_GROUPS:
        return Estimate(estimate.value)
    bound = TAIL ** (1 / groups)
    if estimate.low == estimate.high == 1:
        return Estimate(1.0, bound, 1.0)
    return Estimate(0.0, 0.0, 1 - bound) if estimate.low == estimate.high == 0 else estimate


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
