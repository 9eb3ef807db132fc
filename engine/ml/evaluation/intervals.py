"""Computes 95% intervals over groups, since the films of one patient are not independent.

The method is the Bayesian bootstrap with one imagined group of each class, which is all wrong for
the lower end and all right for the upper: the imprecise Dirichlet model with s = 1, or Gaffke's
bound. For a share of independent objects it is Clopper and Pearson's interval. Unlike a plain
bootstrap, it allows for mistakes that the sample happened not to hold.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation import weighted
from engine.ml.evaluation.weighted import Figures, LabelledPredictions, Weights

FEWEST_GROUPS = 10
DRAWS = 1000
MOST_GROUPS = 2000  # that get a weight each
TAIL = 0.025

Statistic = Callable[[LabelledPredictions, Weights], Figures]


@dataclass(frozen=True)
class Estimate:
    value: float | None = None  # None where it cannot be measured
    low: float | None = None  # None where too few groups stand behind it
    high: float | None = None


def estimates(answers: LabelledPredictions, positive: int | None) -> dict[str, Estimate]:
    """Estimate every figure. Most are of the `positive` class against the rest, and need one."""
    found = {"accuracy": estimate_accuracy(answers)}
    found |= _estimate(weighted.balanced_accuracy, answers, _classes(answers))
    if positive is not None:
        binary = answers.against_the_rest(positive)
        found |= _estimate(weighted.binary_figures, binary, _classes(binary))
    support = groups_behind(answers, positive)
    return {name: _if_supported(each, support[name]) for name, each in found.items()}


def estimate_recalls(answers: LabelledPredictions, positive: int) -> tuple[Estimate, Estimate]:
    """Estimate the sensitivity and the specificity alone, as `estimates` gives them."""
    binary, support = answers.against_the_rest(positive), groups_behind(answers, positive)
    found = _estimate(weighted.threshold_figures, binary, _classes(binary))
    sensitivity, specificity = (
        _if_supported(found[name], support[name]) for name in ("sensitivity", "specificity")
    )
    return sensitivity, specificity


def estimate_accuracy(answers: LabelledPredictions) -> Estimate:
    found = _estimate(weighted.accuracy, answers, [np.ones(len(answers.labels), bool)])
    return _if_supported(found["accuracy"], count_groups(answers.groups))


def estimate_within(truth: np.ndarray, scores: Floats, strata: Ints, groups: Ints) -> Estimate:
    """Estimate the AUROC among objects of the same stratum, in strata that have both kinds."""
    mixed = np.isin(strata, np.intersect1d(strata[truth], strata[~truth]))
    if not mixed.any():
        return Estimate()
    labels, strata = truth.astype(int), np.unique(strata[mixed], return_inverse=True)[1]
    answers = LabelledPredictions(labels, labels, np.column_stack([-scores, scores]), groups)[mixed]
    # The two imagined groups, which come last, join the stratum with the most pairs.
    pairs = np.bincount(strata, answers.labels) * np.bincount(strata, 1 - answers.labels)
    strata = np.append(strata, [pairs.argmax()] * 2)

    def auroc(each: LabelledPredictions, weights: Weights) -> Figures:
        return weighted.auroc_within(each, strata[: len(each.labels)], weights)

    found = _estimate(auroc, answers, _classes(answers))["auroc"]
    return _if_supported(found, groups_behind(answers, 1)["auroc"])


def estimate_kappa(first: Ints, second: Ints, groups: Ints) -> Estimate:
    """Estimate Cohen's kappa. It cannot be measured if both gave one and the same class to all."""
    first, second = np.unique([first, second], return_inverse=True)[1].reshape(2, -1)
    answers = LabelledPredictions(first, second, np.empty((len(first), 0)), groups)
    return _estimate(weighted.kappa, answers, [min(_classes(answers), key=np.sum)])["kappa"]


def groups_behind(answers: LabelledPredictions, positive: int | None) -> dict[str, int]:
    """Count the groups that each figure rests on. Negatives do not steady a sensitivity."""

    def among(rows: np.ndarray) -> int:
        return count_groups(answers.groups[rows])

    everyone = count_groups(answers.groups)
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


def count_groups(groups: Ints) -> int:
    return int(np.count_nonzero(np.diff(np.sort(groups)))) + bool(len(groups))


def group_weights(
    groups: Ints,
    draw: Callable[[np.random.Generator, tuple[int, int]], np.ndarray],
    imagined: Sequence[float] = (),
) -> Weights:
    """Draw weights in which a group's objects go together. Seeded, so that no page flickers.

    Of very many groups, each joins a bundle at random, which is drawn as one. Bundles are as
    independent as groups, so the spread is the same, and it costs the same at any size. The
    `imagined` groups, of these sizes, are one object each, and follow the real objects.
    """
    names, group_of = np.unique(groups, return_inverse=True)
    rng, count = np.random.default_rng(0), min(len(names), MOST_GROUPS)
    if len(names) > count:
        group_of = (rng.permutation(len(names)) % count)[group_of]
    draws = np.ascontiguousarray(draw(rng, (DRAWS, count + len(imagined))).T, float)
    draws[count:] *= np.reshape(imagined, (-1, 1))
    return Weights(draws, np.append(group_of, np.arange(count, len(draws))))


def measured(statistic: Statistic, answers: LabelledPredictions) -> dict[str, float | None]:
    """Compute the figures with each object counted once."""
    figures = statistic(answers, Weights.ones(len(answers.labels)))
    return {name: None if np.isnan(value) else float(value) for name, (value,) in figures.items()}


def _estimate(
    statistic: Statistic, answers: LabelledPredictions, kinds: Sequence[np.ndarray]
) -> dict[str, Estimate]:
    """Bootstrap the figures, with an imagined group for each of the sets of rows in `kinds`."""
    worst, best = (answers + _imagined(answers, kinds, right=right) for right in (False, True))
    sizes = [_typical_size(answers.groups[rows]) for rows in kinds]
    weights = group_weights(answers.groups, np.random.Generator.standard_exponential, sizes)
    lows, highs = statistic(worst, weights), statistic(best, weights)
    return {
        name: Estimate() if value is None else _interval(value, lows[name], highs[name])
        for name, value in measured(statistic, answers).items()
    }


def _interval(value: float, lows: Floats, highs: Floats) -> Estimate:
    low, high = np.quantile(lows, TAIL), np.quantile(highs, 1 - TAIL)
    return Estimate(value, min(float(low), value), float(np.clip(high, value, 1)))


def _imagined(
    answers: LabelledPredictions, kinds: Sequence[np.ndarray], *, right: bool
) -> LabelledPredictions:
    """Make one answer of each kind, surer than any real one, in a group of its own."""
    like = answers[np.argmax(kinds, axis=1)]
    predicted = like.labels if right else (like.labels == 0).astype(int)
    called = predicted[:, None] == np.arange(like.scores.shape[1])
    groups = answers.groups.max() + 1 + np.arange(len(kinds))
    return replace(
        like, predicted=predicted, scores=np.where(called, np.inf, -np.inf), groups=groups
    )


def _typical_size(groups: Ints) -> float:
    """Average, over the objects, the size of the group that each is in."""
    sizes = np.unique(groups, return_counts=True)[1]
    return float(np.average(sizes, weights=sizes))


def _classes(answers: LabelledPredictions) -> list[np.ndarray]:
    return [answers.labels == label for label in np.unique(answers.labels)]


def _if_supported(estimate: Estimate, groups: int) -> Estimate:
    return estimate if groups >= FEWEST_GROUPS else Estimate(estimate.value)
