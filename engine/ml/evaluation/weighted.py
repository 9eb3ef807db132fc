"""Metrics in which each object counts as often as a weight says, for many weightings at once.

That is all that resampling needs. `weights` is (weightings, objects), every result is
(weightings,), and what cannot be measured is NaN.
"""

from dataclasses import dataclass, fields
from typing import TypeAlias

import numpy as np
import scipy

from engine.ml.arrays import Floats, Ints

Figures: TypeAlias = dict[str, Floats]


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
    answers: LabelledPredictions, weights: Floats, positive: int | None
) -> Figures:
    """Compute every figure. Most are of the `positive` class against the rest, and need one."""
    figures = accuracy(answers, weights) | balanced_accuracy(answers, weights)
    if positive is None:
        return figures
    return figures | binary_figures(answers.against_the_rest(positive), weights)


def accuracy(answers: LabelledPredictions, weights: Floats) -> Figures:
    return {"accuracy": ratio(weights @ (answers.labels == answers.predicted), weights.sum(axis=1))}


def balanced_accuracy(answers: LabelledPredictions, weights: Floats) -> Figures:
    """Average the recall of the classes that occur, if there are two or more."""
    present, class_of = np.unique(answers.labels, return_inverse=True)
    found = _sums(weights * (answers.labels == answers.predicted), class_of, len(present))
    recalls = ratio(found, _sums(weights, class_of, len(present)))
    classes = (~np.isnan(recalls)).sum(axis=1)
    return {"balanced_accuracy": ratio(np.nansum(recalls, axis=1), classes * (classes > 1))}


def binary_figures(answers: LabelledPredictions, weights: Floats) -> Figures:
    """Score class 1 against class 0. With either absent, only the other's recall is measured."""
    truth, called = answers.labels == 1, answers.predicted == 1
    tp, fn, fp, tn = (weights @ (t & c) for t in (truth, ~truth) for c in (called, ~called))
    both = (tp + fn > 0) & (tn + fp > 0)
    auroc, auprc = ranking_figures(truth, answers.scores[:, 1], weights)
    return {
        "sensitivity": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "precision": ratio(tp, (tp + fp) * both),
        "npv": ratio(tn, (tn + fn) * both),
        "f1": ratio(2 * tp, (2 * tp + fp + fn) * both),
        "mcc": ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "auroc": auroc,
        "auprc": auprc,
    }


def kappa(answers: LabelledPredictions, weights: Floats) -> Figures:
    """Compute Cohen's kappa between the labels and the answers."""
    classes, total = np.unique(answers.labels), weights.sum(axis=1)
    first, second = (
        weights @ (each[:, None] == classes) for each in (answers.labels, answers.predicted)
    )
    differing = weights @ (answers.labels != answers.predicted)
    return {"kappa": 1 - ratio(differing, (first * (total[:, None] - second)).sum(axis=1) / total)}


def ranking_figures(
    truth: np.ndarray, scores: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Compute the AUROC, and the AUPRC as average precision."""
    ill, well = tally(truth, scores, weights)
    precisions = ratio(ill.cumsum(axis=1), (ill + well).cumsum(axis=1))
    both = ill.sum(axis=1) * (well.sum(axis=1) > 0)
    return ratio(*_ranked_pairs(ill, well)), ratio(np.nansum(ill * precisions, axis=1), both)


def auroc_within(answers: LabelledPredictions, strata: Ints, weights: Floats) -> Figures:
    """Find how often an object of class 1 outranks one of class 0 from its own stratum."""
    counts = [
        _ranked_pairs(*tally(answers.labels[rows] == 1, answers.scores[rows, 1], weights[:, rows]))
        for rows in (strata == stratum for stratum in np.unique(strata))
    ]
    return {"auroc": ratio(*np.sum(counts, axis=0))}


def tally(
    truth: np.ndarray, scores: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Sum the weight of the positives, and of the others, at each score from the highest down.

    Neighbouring scores that no positive has are taken as one, which changes no figure.
    """
    levels, level_of = np.unique(-scores, return_inverse=True)
    has_ill = np.bincount(level_of[truth], minlength=len(levels)) > 0
    step_of = np.concatenate([[0], (has_ill[1:] | has_ill[:-1]).cumsum()])[level_of]
    sums = _sums(weights, 2 * step_of + truth, 2 * (step_of.max() + 1))
    return sums[:, 1::2], sums[:, ::2]


def ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(
        np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)
    )


def _sums(weights: Floats | None, bins: Ints, n_bins: int) -> Floats:
    """Add up the objects' weights by their bins, as (weightings, bins). None weighs each as 1."""
    if weights is None:
        return np.bincount(bins, minlength=n_bins)[None].astype(float)
    objects = np.arange(len(bins))
    members = scipy.sparse.csr_array((np.ones(len(bins)), (objects, bins)), (len(bins), n_bins))
    return np.asarray(weights @ members)


def _ranked_pairs(ill: Floats, well: Floats) -> tuple[Floats, Floats]:
    """Count the pairs that are in the right order, with a tie as half, and all pairs."""
    ahead = ill.cumsum(axis=1) - ill / 2
    return (well * ahead).sum(axis=1), ill.sum(axis=1) * well.sum(axis=1)
