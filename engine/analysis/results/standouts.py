"""Finds the fold that did worst, whether that is more than chance, and what caused it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, hypot, log2
from statistics import NormalDist
from typing import TypeAlias

from db.words import Role
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import ROLES, PredictionRow, by_fold

FALSE_ALARMS = 0.05  # the share of runs in which some fold would stand out by chance
CLASSES_NAMED = 3
ROUNDING = 1e-9

Excess: TypeAlias = list[tuple[PredictionRow, float]]


@dataclass(frozen=True)
class Weakest:
    fold: int
    lowest: list[int]  # the least accurate folds. One that stands out may not be among them
    stands_out: bool
    groups: int
    groups_needed: int  # with fewer, no fold could stand out, however badly it did
    expected: float  # mistakes, going by the other folds
    classes: list[int]  # those that hold most of the excess
    causes: list[PredictionRow]  # its mistakes that the other folds would least lead one to expect


def weakest_fold(metrics: RunMetrics, evaluation: Evaluation) -> Weakest | None:
    """Find the fold that stands out, or else the least accurate. None if all are as accurate."""
    folds = by_fold(metrics.predictions, evaluation.split)
    # All folds judge the same test objects. Of held-out ones, the class is all that they share.
    same = ROLES[evaluation.split] is Role.TEST
    excesses = {
        fold: _excess(fold, folds, lambda p: p.example.object_id if same else p.label)
        for fold in folds
    }
    z = {fold: _z_score(excess) for fold, excess in excesses.items()}
    groups = {fold: len({p.example.group_id for p in own}) for fold, own in folds.items()}
    # Doing worse in every one of n groups is as rare as n heads in a row, and no rarer.
    alpha = FALSE_ALARMS / len(folds)
    needed, limit = ceil(-log2(alpha)), NormalDist().inv_cdf(1 - alpha)
    standing = [fold for fold in folds if groups[fold] >= needed and z[fold] > limit]
    least = min(scores.accuracy for scores in evaluation.folds.values())
    lowest = [fold for fold, scores in evaluation.folds.items() if scores.accuracy == least]
    if not standing and len(lowest) == len(folds):
        return None
    fold = max(standing or lowest, key=lambda fold: (fold in lowest, z[fold]))
    return Weakest(
        fold=fold,
        lowest=lowest,
        stands_out=bool(standing),
        groups=groups[fold],
        groups_needed=needed,
        expected=sum(not p.right for p in folds[fold]) - sum(more for _, more in excesses[fold]),
        classes=_worst_classes(excesses[fold]) if z[fold] > 0 else [],
        causes=[p for p, more in sorted(excesses[fold], key=lambda pair: -pair[1]) if more > 0],
    )


def _excess(
    fold: int, folds: dict[int, list[PredictionRow]], like: Callable[[PredictionRow], int]
) -> Excess:
    """Subtract from each of a fold's errors, 0 or 1, the other folds' error on objects like it."""
    others = [p for other, own in folds.items() if other != fold for p in own]
    seen, wrong = Counter(map(like, others)), Counter(like(p) for p in others if not p.right)
    return [
        (p, (not p.right) - wrong[like(p)] / seen[like(p)]) for p in folds[fold] if seen[like(p)]
    ]


def _totals(excess: Excess, key: Callable[[PredictionRow], int]) -> dict[int, float]:
    totals: dict[int, float] = defaultdict(float)
    for prediction, more in excess:
        totals[key(prediction)] += more
    return totals


def _z_score(excess: Excess) -> float:
    """Standardise the total excess. A group's objects err together, so they count as one."""
    by_group = _totals(excess, lambda p: p.example.group_id).values()
    return sum(by_group) / hypot(*by_group) if abs(sum(by_group)) > ROUNDING else 0


def _worst_classes(excess: Excess) -> list[int]:
    ranked = Counter(_totals(excess, lambda p: p.label)).most_common(CLASSES_NAMED)
    return [label for label, more in ranked if more >= ranked[0][1] / 3]
