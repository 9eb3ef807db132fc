"""Finds the fold that did worst, whether that is more than chance, and what caused it."""

from dataclasses import dataclass
from math import ceil, log2
from statistics import NormalDist

import numpy as np

from db.words import Role
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import ROLES, PredictionTable
from engine.ml.evaluation.intervals import count_groups
from engine.platform.derived import Array

FALSE_ALARMS = 0.05  # the share of runs in which some fold would stand out by chance
CLASSES_NAMED = 3
DIGITS = 9  # beyond which a difference is rounding


@dataclass(frozen=True)
class Weakest:
    fold: int
    lowest: list[int]  # the least accurate folds. One that stands out may not be among them
    stands_out: bool
    groups: int
    groups_needed: int  # with fewer, no fold could stand out, however badly it did
    expected: float  # mistakes, going by the other folds
    classes: list[int]  # those that hold most of the excess
    # Its mistakes that the other folds would least lead one to expect, as rows of the predictions.
    causes: Array


def weakest_fold(metrics: RunMetrics, evaluation: Evaluation) -> Weakest | None:
    """Find the fold that stands out, or else the least accurate. None if all are as accurate."""
    found = metrics.stored(
        list[Weakest | None],
        lambda: [_weakest(metrics.predictions.of_folds(evaluation.split), evaluation)],
        *("weakest", evaluation.split),
    )
    return found[0]


def _weakest(every: PredictionTable, evaluation: Evaluation) -> Weakest | None:
    # All folds judge the same test objects. Of held-out ones, the class is all that they share.
    like = every.place if ROLES[evaluation.split] is Role.TEST else every.label
    folds = {fold: every.fold == fold for fold in evaluation.folds}
    wrong, group_of = ~every.right, every.group_id
    excesses = {fold: _excess(own, wrong, like) for fold, own in folds.items()}
    z = {fold: _z_score(excesses[fold], group_of[own]) for fold, own in folds.items()}
    groups = {fold: count_groups(group_of[own]) for fold, own in folds.items()}
    # Doing worse in every one of n groups is as rare as n heads in a row, and no rarer.
    alpha = FALSE_ALARMS / len(folds)
    needed, limit = ceil(-log2(alpha)), NormalDist().inv_cdf(1 - alpha)
    standing = [fold for fold in folds if groups[fold] >= needed and z[fold] > limit]
    least = min(scores.accuracy for scores in evaluation.folds.values())
    lowest = [fold for fold, scores in evaluation.folds.items() if scores.accuracy == least]
    if not standing and len(lowest) == len(folds):
        return None
    fold = max(standing or lowest, key=lambda fold: (fold in lowest, z[fold]))
    own, excess = every[folds[fold]], excesses[fold]
    return Weakest(
        fold=fold,
        lowest=lowest,
        stands_out=bool(standing),
        groups=groups[fold],
        groups_needed=needed,
        expected=max(0.0, float(wrong[folds[fold]].sum() - excess.sum())),
        classes=_worst_classes(excess, own.label) if z[fold] > 0 else [],
        causes=own[np.argsort(-excess, kind="stable")[: (excess > 0).sum()]].row_numbers,
    )


def _excess(own: np.ndarray, wrong: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Subtract from each of a fold's errors, 0 or 1, the other folds' error on objects like it.

    It is 0 where they have no such object.
    """
    seen, erred = (
        np.bincount(like[rows], minlength=like.max() + 1)[like[own]]
        for rows in (~own, ~own & wrong)
    )
    return np.where(seen > 0, wrong[own] - erred / seen.clip(1), 0)


def _z_score(excess: np.ndarray, groups: np.ndarray) -> float:
    """Standardise the total excess. A group's objects err together, so they count as one."""
    total = round(float(excess.sum()), DIGITS)
    return total and round(total / float(np.linalg.norm(np.bincount(groups, excess))), DIGITS)


def _worst_classes(excess: np.ndarray, labels: np.ndarray) -> list[int]:
    totals = np.bincount(labels, excess)
    ranked = np.argsort(-totals, kind="stable")[:CLASSES_NAMED].tolist()
    return [label for label in ranked if totals[label] >= totals.max() / 3]
