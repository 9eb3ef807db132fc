"""Sets the thresholds above which an answer is confident, for a chosen error rate.

Thresholds are tested from the strictest down by the fallback procedure (Wiens, 2003), which is
fixed-sequence testing with several starts. The chance that any that passes breaks the error rate
is at most ALPHA.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log

import numpy as np
import scipy

from engine.ml.arrays import Floats, Ints
from engine.ml.heads.predictions import Predictions

ALPHA = 0.05
# Held-out teaching photos are easier than tables, so the error rate alone would accept almost
# anything. An answer must also be as familiar, and as clear, as these shares of them were.
FAMILIAR_SHARE, CLEAR_SHARE = 0.90, 0.95
KNOWN_SHARE = 0.98
# A sequence starts at the fewest groups that could pass with each of these numbers of mistakes.
# One start alone would lose every threshold to a single wrong label among the surest answers.
MISTAKES_AT_STARTS = np.array([0, 1, 3, 9, 27, 81, 243])
MOST_LEVELS = 200


@dataclass(frozen=True)
class Evidence:
    """What a rehearsal saw at the thresholds that it set. Photos count once, however often used."""

    singles: int  # the separate photos that were laid out in scenes
    tables: int  # the separate real tables
    shown: list[int]  # how often an item of each class was there
    ticked: list[int]  # and how often it was ticked rightly
    wrong: int  # ticks
    error_bound: float


@dataclass(frozen=True)
class Thresholds:
    reliability: list[float | None]  # the least that is confident, for each predicted class
    familiar: float | list[float]  # the highest `ood_score` that is confident, or each class's
    known: float  # a higher `ood_score` is unknown
    evidence: Evidence | None = None  # if a rehearsal set them

    def confident(self, predictions: Predictions) -> np.ndarray:
        needed = np.array(self.reliability, dtype=float)[predictions.predicted]  # None is NaN
        limits = np.broadcast_to(self.familiar, len(self.reliability))[predictions.predicted]
        return np.asarray((predictions.reliability >= needed) & (predictions.ood_score <= limits))

    def unknown(self, predictions: Predictions) -> np.ndarray:
        return predictions.ood_score > self.known


def error_bound(wrong: np.ndarray, groups: Ints, alpha: float = ALPHA) -> float:
    """Bound the rate of error from above by Clopper and Pearson, with each group as one trial.

    A group fails by the share of its answers that are wrong, and the sum is rounded up. If the
    rate over answers is worse than that over groups, it is used instead.
    """
    if not len(wrong):
        return 1
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    seen = max(wrong.mean(), (np.bincount(group_of, wrong) / sizes).mean())
    return _bound(seen, len(sizes), alpha)


def _bound(rate: float, trials: int, alpha: float) -> float:
    if (failed := ceil(round(rate * trials, 9))) == trials:
        return 1
    return float(scipy.special.betaincinv(failed + 1, trials - failed, 1 - alpha))


def lowest_threshold(
    reliability: Floats,
    wrong: np.ndarray,
    groups: Ints,
    error_rate: float,
    alpha: float = ALPHA,
    protected: Sequence[np.ndarray] = (),
) -> float | None:
    """Find the lowest reliability at which the accepted answers keep to the error rate.

    An answer whose reliability is NaN is never accepted. Each of `protected` marks answers of
    which no more than `error_rate` may be accepted. None if no threshold can be vouched for.
    """
    ranked = np.argsort(-reliability)[: np.isfinite(reliability).sum()]
    firsts = ranked[np.sort(np.unique(groups[ranked], return_index=True)[1])]
    fewest = min([len(firsts), *(len(np.unique(groups[rows])) for rows in protected)])
    starts = reliability[firsts[_starts(fewest, error_rate, alpha) - 1]]
    if not len(starts):
        return None

    # What `error_bound` would see, for each number of answers that are accepted.
    trials = [_running_errors(wrong[ranked], groups[ranked])]
    trials += [_running_takings(rows, groups, ranked) for rows in protected]
    rising = -reliability[ranked]

    def passes(level: float, alpha: float) -> bool:
        last = rising.searchsorted(-level, "right") - 1
        return all(_bound(rates[last], sizes[last], alpha) <= error_rate for rates, sizes in trials)

    # Each start gets an equal part of alpha. A pass hands it on, and a failure spends it.
    steps = reliability[ranked[:: -ceil(len(ranked) / MOST_LEVELS)]]
    lowest, in_hand = None, 0.0
    for level in np.union1d(starts, steps)[::-1]:
        in_hand += alpha * np.count_nonzero(starts == level) / len(starts)
        if in_hand and passes(level, in_hand):
            lowest = float(level)
        else:
            in_hand = 0
    return lowest


def _running_errors(wrong: np.ndarray, groups: Ints) -> tuple[Floats, Ints]:
    """Give the rate of error and the number of groups among the first answer, the first two..."""
    order = np.argsort(groups, kind="stable")
    places, firsts = np.arange(len(order)), groups[order].searchsorted(groups[order])
    before = np.append(0, wrong[order].cumsum())
    shares = (before[1:] - before[firsts]) / (places - firsts + 1)  # of its group's, so far
    is_new, back = places == firsts, order.argsort()
    gains = shares - np.where(is_new, 0, np.roll(shares, 1))
    sizes = is_new[back].cumsum()
    return np.maximum(wrong.cumsum() / (places + 1), gains[back].cumsum() / sizes), sizes


def _running_takings(protected: np.ndarray, groups: Ints, ranked: Ints) -> tuple[Floats, Ints]:
    """Give the same for the protected answers, which fail by being among the first of `ranked`."""
    _, group_of, sizes = np.unique(groups[protected], return_inverse=True, return_counts=True)
    shares = np.zeros(len(groups))
    shares[protected] = 1 / sizes[group_of]
    by_answer, by_group = protected[ranked].cumsum(), shares[ranked].cumsum()
    rates = np.maximum(by_answer / len(group_of), by_group / len(sizes))
    return rates, np.full(len(ranked), len(sizes))


def groups_needed(error_rate: float, n_classes: int = 1) -> int:
    """Count the groups that vouch for this rate if all are right, for each of `n_classes`."""
    return ceil(log(ALPHA / n_classes) / log(1 - error_rate))


def examples_needed(error_rate: float) -> int:
    """Count the teaching groups that `fit_thresholds` needs, if all their answers are right."""
    return ceil(groups_needed(error_rate) / FAMILIAR_SHARE / CLEAR_SHARE)


def fit_thresholds(
    held_out: Predictions, right: np.ndarray, groups: Ints, error_rate: float
) -> Thresholds | None:
    """Set one threshold for all classes. None if none can vouch for the error rate."""
    familiar, known = _ood_limits(held_out)
    rows = held_out.ood_score <= familiar
    levels, counts, _ = accepted_at_each_level(held_out.reliability[rows], right[rows])
    clear = levels[counts <= CLEAR_SHARE * rows.sum()].min(initial=np.inf)
    reliability = np.where(rows & (held_out.reliability >= clear), held_out.reliability, np.nan)
    level = lowest_threshold(reliability, ~right, groups, error_rate)
    if level is None:
        return None
    return Thresholds([level] * held_out.scores.shape[1], familiar, known)


def fit_class_thresholds(
    held_out: Predictions, labels: Ints, groups: Ints, error_rate: float
) -> Thresholds:
    """Set a threshold for each predicted class, for classes of very unequal size.

    Among a thousand easy negatives, a low error rate could still hide most of a rare class. So
    the share of any other class that the confident answers take is bounded by `error_rate` too.
    """
    familiar, known = _ood_limits(held_out)
    classes = range(held_out.scores.shape[1])
    reliability = np.where(held_out.ood_score <= familiar, held_out.reliability, np.nan)
    levels = [
        lowest_threshold(
            np.where(held_out.predicted == label, reliability, np.nan),
            labels != label,
            groups,
            error_rate,
            ALPHA / len(classes),
            [labels == other for other in classes if other != label],
        )
        for label in classes
    ]
    return Thresholds(levels, familiar, known)


def accepted_at_each_level(reliability: Floats, right: np.ndarray) -> tuple[Floats, Ints, Ints]:
    """List the reliabilities from the highest down, how many reach each, and how many err."""
    negated, level_of = np.unique(-reliability, return_inverse=True)
    counts, wrong = (
        np.bincount(rows, minlength=len(negated)) for rows in (level_of, level_of[~right])
    )
    return -negated, counts.cumsum(), wrong.cumsum()


def _starts(n_groups: int, error_rate: float, alpha: float) -> Ints:
    """List the numbers of groups at which sequences start: as many as there is room for."""
    mistakes = MISTAKES_AT_STARTS[:, None]
    # Where twice the most mistakes are to be expected, every sequence has long started.
    counts = np.arange(1, min(n_groups, ceil(2 * mistakes.max() / error_rate)) + 1)
    chances = scipy.special.bdtr(np.minimum(mistakes, counts), counts, error_rate)
    for n_starts in range(len(chances), 0, -1):
        passing = chances[:n_starts] <= alpha / n_starts
        if passing[-1].any():
            return np.asarray(counts[passing.argmax(axis=1)])
    return counts[:0]


def _ood_limits(held_out: Predictions) -> tuple[float, float]:
    familiar, known = np.quantile(held_out.ood_score, [FAMILIAR_SHARE, KNOWN_SHARE])
    return float(familiar), float(known)
