"""Fleiss's kappa, for any number of readers an object, with an interval over groups."""

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.intervals import TAIL, Estimate, group_weights
from engine.ml.evaluation.weighted import ratio


def estimate_fleiss_kappa(counts: Ints, groups: Ints) -> Estimate:
    """Estimate kappa from how many readers gave each answer: (objects, answers), two or more each.

    The interval is made as in `intervals`. The imagined object is split between the rarest answer
    and the commonest for the lower end, and is of the rarest by all its readers for the upper.
    """
    counts = counts[:, counts.any(axis=0)]
    if counts.shape[1] < 2:
        return Estimate()
    (value,) = _kappa(counts, np.ones((1, len(counts))))
    readers, order = int(np.median(counts.sum(axis=1))), counts.sum(axis=0).argsort()
    split, agreed = np.zeros((2, counts.shape[1]), int)
    split[order[[0, -1]]], agreed[order[0]] = (readers // 2, readers - readers // 2), readers
    worst, best = (np.vstack([counts, imagined]) for imagined in (split, agreed))
    draws = group_weights(
        np.append(groups, groups.max() + 1), np.random.Generator.standard_exponential
    )
    lows, highs = np.hstack([(_kappa(worst, each), _kappa(best, each)) for each in draws])
    low, high = np.quantile(lows, TAIL), np.quantile(highs, 1 - TAIL)
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def _kappa(counts: Ints, weights: Floats) -> Floats:
    """Compute kappa for each row of weights (Fleiss, Psychological Bulletin 76, 1971)."""
    readers, total = counts.sum(axis=1), weights.sum(axis=1)
    differing = (counts * (readers[:, None] - counts)).sum(axis=1) / (readers * (readers - 1))
    chance = ((weights @ (counts / readers[:, None]) / total[:, None]) ** 2).sum(axis=1)
    return 1 - ratio(weights @ differing / total, 1 - chance)
