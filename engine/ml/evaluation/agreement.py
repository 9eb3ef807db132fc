"""Fleiss's kappa, for any number of readers an object, with an interval over groups."""

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.intervals import TAIL, Estimate
from engine.ml.evaluation.weighted import ratio

DRAWS = 2000


def estimate_fleiss_kappa(counts: Ints, groups: Ints) -> Estimate:
    """Estimate kappa from how many readers gave each answer: (objects, answers), two or more each.

    The interval is made as in `intervals`. The imagined object is split between the rarest answer
    and the commonest for the lower end, and is of the rarest by all its readers for the upper.
    """
    counts = counts[:, counts.any(axis=0)]
    if counts.shape[1] < 2:
        return Estimate()
    readers, order = int(np.median(counts.sum(axis=1))), counts.sum(axis=0).argsort()
    split, agreed = np.zeros((2, 1, counts.shape[1]), int)
    split[0, order[[0, -1]]], agreed[0, order[0]] = (readers // 2, readers - readers // 2), readers
    sums = np.zeros((groups.max() + 1, counts.shape[1] + 1))
    np.add.at(sums, groups, _terms(counts))
    # Groups that were read alike share one weight, since a sum of exponentials is a gamma.
    kinds, alike = np.unique(sums, axis=0, return_counts=True)
    random = np.random.default_rng(0)
    drawn = random.standard_gamma(alike, (DRAWS, len(alike))) @ kinds
    weight = random.standard_exponential((DRAWS, 1))
    lows, highs = (_kappa(drawn + weight * _terms(imagined)) for imagined in (split, agreed))
    (value,) = _kappa(sums.sum(axis=0, keepdims=True))
    low, high = np.quantile(lows, TAIL), np.quantile(highs, 1 - TAIL)
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def _terms(counts: Ints) -> Floats:
    """Give each object's share of pairs of readers who differ, and its share of each answer."""
    readers = counts.sum(axis=1, keepdims=True)
    differing = (counts * (readers - counts)).sum(axis=1, keepdims=True) / (readers * (readers - 1))
    return np.hstack([differing, counts / readers])


def _kappa(sums: Floats) -> Floats:
    """Compute kappa from each row of summed terms (Fleiss, Psychological Bulletin 76, 1971)."""
    means = sums / sums[:, 1:].sum(axis=1, keepdims=True)
    return 1 - ratio(means[:, 0], 1 - (means[:, 1:] ** 2).sum(axis=1))
