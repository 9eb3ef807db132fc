"""Metrics in which each object counts as often as a weight says, for many weightings at once.

That is all that resampling needs. `weights` is (weightings, objects), every result is
(weightings,), and what cannot be measured is NaN.
"""

from dataclasses import dataclass, fields

import numpy as np

from engine.arrays import Floats, Ints


@dataclass(frozen=True)
class Answers:
    labels: Ints
    predicted: Ints
    scores: Floats  # (objects, classes)
    groups: Ints

    def __getitem__(self, rows: np.ndarray) -> "Answers":
        return Answers(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __add__(self, other: "Answers") -> "Answers":
        return Answers(
            *(np.concatenate([getattr(a, f.name) for a in (self, other)]) for f in fields(self))
        )


def weighted_figures(answers: Answers, positive: int | None, weights: Floats) -> dict[str, Floats]:
    """Most figures are of the `positive` class against all others, and need one."""
    right = answers.labels == answers.predicted
    members = answers.labels[:, None] == np.unique(answers.labels)
    recalls = ratio(weights @ (members & right[:, None]), weights @ members)
    figures = {
        "accuracy": ratio(weights @ right, weights.sum(axis=1)),
        "balanced_accuracy": ratio(np.nansum(recalls, axis=1), (~np.isnan(recalls)).sum(axis=1)),
    }
    if positive is None:
        return figures
    truth, called = answers.labels == positive, answers.predicted == positive
    tp, fn, fp, tn = (weights @ (t & c) for t in (truth, ~truth) for c in (called, ~called))
    ill, well = tally(truth, answers.scores[:, positive], weights)
    precisions = ratio(ill.cumsum(axis=1), (ill + well).cumsum(axis=1))
    return figures | {
        "sensitivity": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "precision": ratio(tp, tp + fp),
        "npv": ratio(tn, tn + fn),
        "f1": ratio(2 * tp, (2 * tp + fp + fn) * (tp + fn > 0)),
        "mcc": ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "auroc": ratio(*_ranked_pairs(ill, well)),
        "auprc": ratio(np.nansum(ill * precisions, axis=1), (tp + fn) * (tn + fp > 0)),
    }


def auroc_within(truth: np.ndarray, scores: Floats, strata: Ints, weights: Floats) -> Floats:
    """How often a positive outranks a negative of its own stratum."""
    counts = [
        _ranked_pairs(*tally(truth[rows], scores[rows], weights[:, rows]))
        for rows in (strata == stratum for stratum in np.unique(strata))
    ]
    return ratio(*np.sum(counts, axis=0))


def tally(truth: np.ndarray, scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weight of the positives, and of the others, at each score from the highest down."""
    order = np.argsort(-scores, kind="stable")
    starts = np.flatnonzero(np.diff(scores[order], prepend=np.inf))
    ill, well = (
        np.add.reduceat(weights[:, order] * rows[order], starts, axis=1) for rows in (truth, ~truth)
    )
    return ill, well


def ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(
        np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)
    )


def _ranked_pairs(ill: Floats, well: Floats) -> tuple[Floats, Floats]:
    """The pairs that are in the right order, with a tie as half of one, and all pairs."""
    ahead = ill.cumsum(axis=1) - ill / 2
    return (well * ahead).sum(axis=1), ill.sum(axis=1) * well.sum(axis=1)
