"""Metrics in which each object counts as often as a weight says, for many weightings at once.

That is all that resampling needs. Every result is (weightings,), and what cannot be measured is
NaN. Objects are counted by group first, so many weightings cost little more than one.
"""

from dataclasses import dataclass, fields
from typing import TypeAlias

import numpy as np
import scipy

from engine.ml.arrays import Floats, Ints

Figures: TypeAlias = dict[str, Floats]

MOST_STEPS = 256  # of a ranking, that are weighted one by one


@dataclass(frozen=True)
class Weights:
    """Weightings in which each object has the weight of its group."""

    of_groups: Floats  # (groups, weightings)
    group_of: Ints  # (objects,)

    @classmethod
    def ones(cls, objects: int) -> "Weights":
        return cls(np.ones((1, 1)), np.zeros(objects, int))

    def __getitem__(self, rows: np.ndarray) -> "Weights":
        return Weights(self.of_groups, self.group_of[rows])

    def sums(self, bins: np.ndarray, n_bins: int) -> Floats:
        """Add up the objects' weights by their bins, as (weightings, bins)."""
        n_groups = len(self.of_groups)
        if n_groups == 1:
            return np.outer(self.of_groups[0], np.bincount(bins, minlength=n_bins))
        cells = (np.ones(len(bins)), (bins.astype(int), self.group_of))
        return np.asarray(scipy.sparse.csr_array(cells, (n_bins, n_groups)) @ self.of_groups).T


@dataclass(frozen=True)
class LabelledPredictions:
    labels: Ints
    predicted: Ints
    scores: Floats  # (objects, classes)
    groups: Ints

    def __getitem__(self, rows: np.ndarray) -> "LabelledPredictions":
        return LabelledPredictions(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __add__(self, other: "LabelledPredictions") -> "LabelledPredictions":
        return LabelledPredictions(
            *(np.concatenate([getattr(a, f.name) for a in (self, other)]) for f in fields(self))
        )

    def against_the_rest(self, label: int) -> "LabelledPredictions":
        """Make this class 1, and all others 0."""
        truth, called = ((each == label).astype(int) for each in (self.labels, self.predicted))
        own = self.scores[:, label]
        return LabelledPredictions(truth, called, np.column_stack([1 - own, own]), self.groups)


def weighted_figures(
    answers: LabelledPredictions, weights: Weights, positive: int | None
) -> Figures:
    """Compute every figure. Most are of the `positive` class against the rest, and need one."""
    figures = accuracy(answers, weights) | balanced_accuracy(answers, weights)
    if positive is None:
        return figures
    return figures | binary_figures(answers.against_the_rest(positive), weights)


def accuracy(answers: LabelledPredictions, weights: Weights) -> Figures:
    wrong, right = weights.sums(answers.labels == answers.predicted, 2).T
    return {"accuracy": ratio(right, right + wrong)}


def balanced_accuracy(answers: LabelledPredictions, weights: Weights) -> Figures:
    """Average the recall of the classes that occur, if there are two or more."""
    present, class_of = np.unique(answers.labels, return_inverse=True)
    sums = weights.sums(2 * class_of + (answers.labels == answers.predicted), 2 * len(present))
    recalls = ratio(sums[:, 1::2], sums[:, 1::2] + sums[:, ::2])
    classes = (~np.isnan(recalls)).sum(axis=1)
    return {"balanced_accuracy": ratio(np.nansum(recalls, axis=1), classes * (classes > 1))}


def binary_figures(answers: LabelledPredictions, weights: Weights) -> Figures:
    """Score class 1 against class 0. With either absent, only the other's recall is measured."""
    auroc, auprc = ranking_figures(answers.labels == 1, answers.scores[:, 1], weights)
    return threshold_figures(answers, weights) | {"auroc": auroc, "auprc": auprc}


def threshold_figures(answers: LabelledPredictions, weights: Weights) -> Figures:
    """Compute those of the binary figures that follow from the answers alone."""
    tn, fp, fn, tp = weights.sums(2 * (answers.labels == 1) + (answers.predicted == 1), 4).T
    both = (tp + fn > 0) & (tn + fp > 0)
    return {
        "sensitivity": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "precision": ratio(tp, (tp + fp) * both),
        "npv": ratio(tn, (tn + fn) * both),
        "f1": ratio(2 * tp, (2 * tp + fp + fn) * both),
        "mcc": ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
    }


def kappa(answers: LabelledPredictions, weights: Weights) -> Figures:
    """Compute Cohen's kappa between the labels and the answers."""
    both = answers.labels, answers.predicted
    first, second = (weights.sums(each, int(np.max(both)) + 1) for each in both)
    differing, total = weights.sums(answers.labels != answers.predicted, 2)[:, 1], first.sum(axis=1)
    return {"kappa": 1 - ratio(differing, (first * (total[:, None] - second)).sum(axis=1) / total)}


def ranking_figures(
    truth: np.ndarray, scores: Floats, weights: Weights | None = None
) -> tuple[Floats, Floats]:
    """Compute the AUROC, and the AUPRC as average precision.

    Many weightings of a long ranking take neighbouring steps as one. What that does to the
    unweighted figures is taken off again, so that only their spread is approximate.
    """
    ones, steps = Weights.ones(len(truth)), _steps(truth, scores)
    weights, last = weights or ones, steps.max()
    if last < MOST_STEPS or weights.of_groups.shape[1] == 1:
        return _ranked(truth, steps, weights)
    # The first and the last step stay alone, since they can hold an imagined group.
    coarse = (steps - 1) * (MOST_STEPS - 2) // (last - 1) + 1
    auroc, auprc = (
        drawn + exact - rough
        for drawn, exact, rough in zip(
            _ranked(truth, coarse, weights),
            _ranked(truth, steps, ones),
            _ranked(truth, coarse, ones),
            strict=True,
        )
    )
    return auroc, auprc


def auroc_within(answers: LabelledPredictions, strata: Ints, weights: Weights) -> Figures:
    """Find how often an object of class 1 outranks one of class 0 from its own stratum."""
    pairs, aurocs = [], []
    for rows in (strata == stratum for stratum in np.unique(strata)):
        truth = answers.labels[rows] == 1
        pairs.append(weights[rows].sums(truth, 2).prod(axis=1))
        aurocs.append(ranking_figures(truth, answers.scores[rows, 1], weights[rows])[0])
    return {"auroc": ratio(np.nansum(np.multiply(pairs, aurocs), axis=0), np.sum(pairs, axis=0))}


def tally(truth: np.ndarray, scores: Floats) -> tuple[Floats, Floats]:
    """Count the positives, and the others, at each step of the ranking, as (1, steps)."""
    return _tallied(truth, _steps(truth, scores), Weights.ones(len(truth)))


def ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(
        np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)
    )


def _steps(truth: np.ndarray, scores: Floats) -> Ints:
    """Number the objects' scores from the highest down.

    Neighbouring scores that no positive has are taken as one, which changes no figure.
    """
    levels, level_of = np.unique(-scores, return_inverse=True)
    has_ill = np.bincount(level_of[truth], minlength=len(levels)) > 0
    return np.asarray(np.concatenate([[0], (has_ill[1:] | has_ill[:-1]).cumsum()])[level_of])


def _tallied(truth: np.ndarray, steps: Ints, weights: Weights) -> tuple[Floats, Floats]:
    sums = weights.sums(2 * steps + truth, 2 * (int(steps.max()) + 1))
    return sums[:, 1::2], sums[:, ::2]


def _ranked(truth: np.ndarray, steps: Ints, weights: Weights) -> tuple[Floats, Floats]:
    """Compute the AUROC, with a tie as half a pair in the right order, and the AUPRC."""
    ill, well = _tallied(truth, steps, weights)
    found, all_ill, all_well = ill.cumsum(axis=1), ill.sum(axis=1), well.sum(axis=1)
    precisions = ratio(found, found + well.cumsum(axis=1))
    return (
        ratio((well * (found - ill / 2)).sum(axis=1), all_ill * all_well),
        ratio(np.nansum(ill * precisions, axis=1), all_ill * (all_well > 0)),
    )
