"""Sets the thresholds for ticking an item, from a rehearsal of the model's use.

A small kit cannot prove an error rate, as `verdicts` demands. These thresholds keep to the rate in
the rehearsal with a margin, and come with the counts that say how much that shows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.verdicts import (
    Evidence,
    Thresholds,
    accepted_at_each_level,
    error_bound,
)
from engine.ml.heads.predictions import Predictions

STRAY = -1  # in place of a row, for an outline of nothing that was shown
MARGIN = 0.4  # of the error rate, since a real table is harder than a rehearsal
CLEAR_SHARE, KNOWN_SHARE = 0.95, 0.95
# At 1, an item is no nearer to its class than to the middle of all. Real untaught things come
# nearer than a kit's other items do, so ticks end below that. Real taught ones stray further than
# rehearsed ones, so `unknown` begins near it.
LAST_TICK, FIRST_UNKNOWN = 0.9, 0.95
# How far above its class's median an item's `ood_score` may be. An untaught look-alike is often
# nearer to a tight class than a loose class's own items are to that.
LEEWAY = 0.15
# Fewer right ticks than these, in groups and as a share of what was shown, may be a lucky streak.
FEWEST_GROUPS, LEAST_SHARE = 10, 0.25


@dataclass(frozen=True)
class Rehearsal:
    shown: Ints  # the row of each example, once for each time that it was shown
    rows: Ints  # of the outlines that were fit to tick
    predictions: Predictions  # for those
    untaught_ood: Floats  # their `ood_score` to a model that lacks their class

    @classmethod
    def joined(cls, parts: Sequence["Rehearsal"]) -> "Rehearsal":
        return cls(
            np.concatenate([part.shown for part in parts]),
            np.concatenate([part.rows for part in parts]),
            Predictions.joined([part.predictions for part in parts]),
            np.concatenate([part.untaught_ood for part in parts]),
        )


def fit_tick_thresholds(
    rehearsal: Rehearsal, labels: Ints, groups: Ints, on_tables: np.ndarray, error_rate: float
) -> Thresholds | None:
    """`labels`, `groups` and `on_tables` are by row. None if too few answers could be ticked."""
    rows, answers = rehearsal.rows, rehearsal.predictions
    right = (rows != STRAY) & (answers.predicted == labels[rows])
    if not right.any():
        return None
    familiar = _familiar_limits(answers[right], rehearsal.untaught_ood)
    near = answers.ood_score <= familiar[answers.predicted]
    levels, counts, wrong = accepted_at_each_level(answers.reliability[near], right[near])
    clear = np.quantile(answers.reliability[right], 1 - CLEAR_SHARE)
    safe = (wrong <= MARGIN * error_rate * counts) & (levels >= clear) & (levels > 0)
    level = float(levels[safe].min(initial=np.inf))
    ticked = near & (answers.reliability >= level)
    earned = rows[ticked & right]
    if len(set(groups[earned])) < FEWEST_GROUPS or len(earned) < LEAST_SHARE * len(rehearsal.shown):
        return None
    n_classes, shown = answers.scores.shape[1], rehearsal.shown
    evidence = Evidence(
        singles=len(set(groups[shown[~on_tables[shown]]])),
        tables=len(set(groups[shown[on_tables[shown]]])),
        shown=np.bincount(labels[shown], minlength=n_classes).tolist(),
        ticked=np.bincount(labels[earned], minlength=n_classes).tolist(),
        wrong=int((ticked & ~right).sum()),
        error_bound=error_bound(~right[ticked], groups[rows[ticked]]),
    )
    known = max(FIRST_UNKNOWN, float(np.quantile(answers.ood_score[right], KNOWN_SHARE)))
    return Thresholds([level] * n_classes, familiar.tolist(), known, evidence)


def _familiar_limits(right: Predictions, untaught: Floats) -> Floats:
    """Set each class's highest `ood_score` for a tick, from the answers that were right."""
    by_class = (right.ood_score[right.predicted == label] for label in range(right.scores.shape[1]))
    usual = np.array([np.median(own if len(own) else right.ood_score) for own in by_class])
    return np.minimum(usual + LEEWAY, min(LAST_TICK, _best_cut(right.ood_score, untaught)))


def _best_cut(taught: Floats, untaught: Floats) -> float:
    """Find the score that passes the most taught items beyond untaught ones (Youden's index)."""
    cuts = np.sort(taught)
    gains = [np.mean(taught <= cut) - np.mean(untaught <= cut) for cut in cuts]
    return float(cuts[np.argmax(gains)])
