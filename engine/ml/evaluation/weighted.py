"""Metrics in which each object counts as often as a weight says, for many weightings at once.

That is all that resampling needs. `weights` is (weightings, objects), every result is
(weightings,), and what cannot be measured is NaN.
"""

from dataclasses import dataclass, fields

import numpy as np
import scipy

from engine.ml.arrays import Floats, Ints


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


def weighted_figures(
    answers: LabelledPredictions, positive: int | None, weights: Floats
) -> dict[str, Floats]:
    """Most figures are of the `positive` class against all others, and need one."""
    right = answers.labels == answers.predicted
    members = answers.labels[:, None] == np.unique(answers.labels)
    recalls = ratio(weights @ (members & right[:, None]), weights @ members)
    metrics = {
        "accuracy": ratio(weights @ right, weights.sum(axis=1)),
        "balanced_accuracy": ratio(np.nansum(recalls, axis=1), (~np.isnan(recalls)).sum(axis=1)),
    }
    if positive is None:
        return metrics
    truth, called = answers.labels == positive, answers.predicted == positive
    tp, fn, fp, tn = (weights @ (t & c) for t in (truth, ~truth) for c in (called, ~called))
    auroc, auprc = ranking_figures(truth, answers.scores[:, positive], weights)
    return metrics | {
        "sensitivity": ratio(tp, tp + fn),
        "specificity": ratio(tn, tn + fp),
        "precision": ratio(tp, tp + fp),
        "npv": ratio(tn, tn + fn),
        "f1": ratio(2 * tp, (2 * tp + fp + fn) * (tp + fn > 0)),
        "mcc": ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "auroc": auroc,
        "auprc": auprc,
    }


def ranking_figures(
    truth: np.ndarray, scores: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """AUROC, and AUPRC as average precision."""
    ill, well = tally(truth, scores, weights)
    precisions = ratio(ill.cumsum(axis=1), (ill + well).cumsum(axis=1))
    both = ill.sum(axis=1) * (well.sum(axis=1) > 0)
    return ratio(*_ranked_pairs(ill, well)), ratio(np.nansum(ill * precisions, axis=1), both)


def auroc_within(truth: np.ndarray, scores: Floats, strata: Ints, weights: Floats) -> Floats:
    """How often a positive outranks a negative of its own stratum."""
    counts = [
        _ranked_pairs(*tally(truth[rows], scores[rows], weights[:, rows]))
        for rows in (strata == stratum for stratum in np.unique(strata))
    ]
    return ratio(*np.sum(counts, axis=0))


def tally(
    truth: np.ndarray, scores: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """The weight of the positives, and of the others, at each score from the highest down.

    Neighbouring scores that no positive has are taken as one, which changes no figure.
    """
    levels, level_of = np.unique(-scores, return_inverse=True)
    has_ill = np.bincount(level_of[truth], minlength=len(levels)) > 0
    step_of = np.concatenate([[0], (has_ill[1:] | has_ill[:-1]).cumsum()])[level_of]
    shape, columns = (len(truth), 2 * (step_of.max() + 1)), 2 * step_of + truth
    spread = scipy.sparse.csr_array((np.ones(len(truth)), (np.arange(len(truth)), columns)), shape)
    sums = (np.ones((1, len(truth))) if weights is None else weights) @ spread
    return sums[:, 1::2], sums[:, ::2]


def ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(
        np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)
    )


def _ranked_pairs(ill: Floats, well: Floats) -> tuple[Floats, Floats]:
    """The pairs that are in the right order, with a tie as half of one, and all pairs."""
    ahead = ill.cumsum(axis=1) - ill / 2
    return (well * ahead).sum(axis=1), ill.sum(axis=1) * well.sum(axis=1)
