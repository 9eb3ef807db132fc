"""When an answer is confident: thresholds from out-of-fold answers, for a chosen error rate."""

from dataclasses import dataclass
from math import ceil, log
from typing import Any

import numpy as np
import scipy

from engine.ml.arrays import Floats, Ints
from engine.ml.heads.predictions import Predictions

CONFIDENCE = 0.95
# Held-out teaching photos are easier than tables, so the error rate alone would accept almost
# anything. An answer must also be as familiar, and as clear, as these shares of them were.
FAMILIAR_SHARE, CLEAR_SHARE = 0.90, 0.95
KNOWN_SHARE = 0.98


@dataclass(frozen=True)
class Thresholds:
    reliability: list[float | None]  # for each predicted class, if any is: at least this, and
    familiar: float  # at most this strange, is confident
    known: float  # stranger than this is unknown

    def confident(self, predictions: Predictions) -> np.ndarray:
        needed = np.array(self.reliability, dtype=float)[predictions.predicted]  # None is NaN
        return (predictions.reliability >= needed) & (predictions.ood_score <= self.familiar)

    def unknown(self, predictions: Predictions) -> np.ndarray:
        return predictions.ood_score > self.known


def error_bound(wrong: Any, count: Any) -> Any:
    """The highest error rate that fits `wrong` of `count`: Clopper and Pearson's, one-sided."""
    return np.where(
        wrong < count,
        scipy.special.betaincinv(wrong + 1, np.maximum(count - wrong, 1), CONFIDENCE),
        1,
    )


def examples_needed(error_rate: float) -> int:
    """The fewest held-out objects that could vouch for this rate, if they were all right."""
    return ceil(log(1 - CONFIDENCE) / log(1 - error_rate) / FAMILIAR_SHARE / CLEAR_SHARE)


def fit_thresholds(
    held_out: Predictions, right: np.ndarray, error_rate: float
) -> Thresholds | None:
    """None if there are too few answers, or too many wrong ones, to vouch for the error rate."""
    familiar, known = _ood_limits(held_out)
    rows = held_out.ood_score <= familiar
    levels, counts, wrong = accepted_at_each_level(held_out.reliability[rows], right[rows])
    fitting = (error_bound(wrong, counts) <= error_rate) & (counts <= CLEAR_SHARE * rows.sum())
    if not fitting.any():
        return None
    return Thresholds([float(levels[fitting].min())] * held_out.scores.shape[1], familiar, known)


def fit_class_thresholds(held_out: Predictions, labels: Ints, error_rate: float) -> Thresholds:
    """A threshold for each predicted class, for classes of very unequal size.

    Among a thousand easy negatives, a low error rate could still hide most of a rare class. So
    the confident answers may also take no more than `error_rate` of any other class.
    """
    familiar, known = _ood_limits(held_out)
    thresholds: list[float | None] = []
    for label in range(held_out.scores.shape[1]):
        rows = (held_out.ood_score <= familiar) & (held_out.predicted == label)
        reliability, truths = held_out.reliability[rows], labels[rows]
        levels, counts, wrong = accepted_at_each_level(reliability, truths == label)
        fitting = error_bound(wrong, counts) <= error_rate
        for other in set(truths) - {label}:
            taken = accepted_at_each_level(reliability, truths != other)[2]
            fitting &= taken <= error_rate * (labels == other).sum()
        thresholds.append(float(levels[fitting].min()) if fitting.any() else None)
    return Thresholds(thresholds, familiar, known)


def _ood_limits(held_out: Predictions) -> tuple[float, float]:
    familiar, known = np.quantile(held_out.ood_score, [FAMILIAR_SHARE, KNOWN_SHARE])
    return float(familiar), float(known)


def accepted_at_each_level(reliability: Floats, right: np.ndarray) -> tuple[Floats, Ints, Ints]:
    """From the highest reliability down: the level, how many reach it, and how many of them err."""
    negated, level_of = np.unique(-reliability, return_inverse=True)
    counts, wrong = (
        np.bincount(rows, minlength=len(negated)) for rows in (level_of, level_of[~right])
    )
    return -negated, counts.cumsum(), wrong.cumsum()
