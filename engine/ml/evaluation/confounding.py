"""Measures how far something other than the disease gives a label away."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.baselines import by_category_alone
from engine.ml.evaluation.folds import assign_folds
from engine.ml.evaluation.intervals import Estimate, count_groups, estimate_within
from engine.ml.evaluation.weighted import ranking_figures

FOLDS = 5
# AUROCs. The interval must also clear chance, so that a small dataset raises no false alarm.
TELLING, STRONG, CHANCE = 0.65, 0.75, 0.5
CLEAR_Z = 2.6  # in the interval's place, since few groups give a wide one or none
KEPT_WITHIN = 0.75  # of its lead over chance, by a model that the category does not explain

Scorer = Callable[[Ints, Ints], Floats]  # learns from some rows, and scores others


@dataclass(frozen=True)
class Giveaway:
    """The class that is told best from the others, and how well."""

    label: int
    auroc: Estimate
    beyond_chance: bool

    @property
    def telling(self) -> bool:
        return (self.auroc.value or 0) >= TELLING and self.beyond_chance

    @property
    def strong(self) -> bool:
        return self.telling and (self.auroc.value or 0) >= STRONG


def numbered(values: Sequence[str]) -> tuple[list[str], Ints]:
    """Return the distinct values, and each object's index among them."""
    names = sorted(set(values))
    places = {name: place for place, name in enumerate(names)}
    return names, np.fromiter(map(places.__getitem__, values), int, len(values))


def at_most(count: int, rows: Ints, labels: Ints) -> Ints:
    """Draw about `count` of the rows. Large classes give way, so that rare ones stay whole."""
    if len(rows) <= count:
        return rows
    sizes = np.bincount(labels[rows])
    quota = bisect_left(range(count), count, key=lambda each: np.minimum(sizes, each).sum())
    shuffled = np.random.default_rng(0).permutation(rows)
    by_class = np.split(shuffled[np.argsort(labels[shuffled], kind="stable")], sizes.cumsum()[:-1])
    return np.sort(np.concatenate([own[:quota] for own in by_class]))


def out_of_fold(labels: Ints, groups: Ints, scorer: Scorer) -> Floats:
    """(objects, classes), each scored without its group. There must be two groups."""
    folds = assign_folds(labels, groups, FOLDS, seed=0)
    held_out = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    scores = np.vstack([scorer(np.flatnonzero(folds != folds[rows[0]]), rows) for rows in held_out])
    return np.asarray(scores[np.argsort(np.concatenate(held_out))])


def category_scores(categories: Ints, labels: Ints, groups: Ints) -> Floats:
    return out_of_fold(
        labels,
        groups,
        lambda taught, rows: by_category_alone(categories, labels, taught, labels.max() + 1)[rows],
    )


def giveaway(scores: Floats, labels: Ints, groups: Ints, label: int | None = None) -> Giveaway:
    """Measure how well scores tell `label`, or else the best-told one. It takes two classes."""
    if label is None:
        # Two classes always tie, and then the rarer is the one to speak of.
        rarest_first = sorted(np.unique(labels), key=lambda c: (labels == c).sum())
        aurocs = {c: ranking_figures(labels == c, scores[:, c])[0][0] for c in rarest_first}
        label = int(max(aurocs, key=lambda c: round(aurocs[c], 2)))
    own = labels == label
    auroc = estimate_within(own, scores[:, label], np.zeros_like(labels), groups)
    if (auroc.low or 0) > CHANCE:
        return Giveaway(label, auroc, True)
    # Mann and Whitney's spread under chance, with each group counted once.
    inside, outside = (count_groups(groups[rows]) for rows in (own, ~own))
    spread = ((inside + outside + 1) / (12 * inside * outside)) ** 0.5
    return Giveaway(label, auroc, (auroc.value or 0) - CHANCE > CLEAR_Z * spread)


def explains(alone: Giveaway, overall: float | None, within: Estimate) -> bool:
    """Whether a category accounts for a model's AUROC, given the AUROC `within` categories.

    Once the category gives the label away, it is for the model to show that it knows more.
    """
    if not alone.telling:
        return False
    if overall is None or within.value is None or within.low is None:
        return True
    return within.value - CHANCE < KEPT_WITHIN * (overall - CHANCE) or within.low <= CHANCE
