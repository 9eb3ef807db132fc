"""Which classes a run confuses, and where its folds differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from db.words import Role
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import ROLES, PredictionTable
from engine.platform.derived import Array

MANY_CLASSES = 25  # more than one matrix can show
CLASSES_DRAWN = 18  # of many
MOST_PAIRS = 40  # that are listed
STANDARD_ERRORS = 2

Cell: TypeAlias = tuple[int, int]  # a true class and an answer
Matrix: TypeAlias = Sequence[Sequence[int]] | np.ndarray


@dataclass(frozen=True)
class FoldMatrices:
    """The folds' confusion matrices. The arrays are (folds, classes, classes)."""

    folds: list[int]
    counts: np.ndarray
    differs: np.ndarray  # where a fold is unlike the others
    same_objects: bool  # whether every fold judged every object

    @property
    def pooled(self) -> np.ndarray:
        return np.asarray(self.counts.sum(axis=0))


def confused_pairs(matrix: Matrix) -> list[Cell]:
    """List the cells off the diagonal that are not empty, the largest first."""
    sizes = np.abs(np.asarray(matrix))
    np.fill_diagonal(sizes, 0)
    cells = np.argwhere(sizes)[np.argsort(-sizes[sizes > 0], kind="stable")]
    return [(label, answer) for label, answer in cells.tolist()]


def classes_to_draw(matrix: Matrix, chosen: Cell | None = None) -> list[int]:
    """Pick all the classes or, of many, those of the `chosen` cell and of the commonest pairs."""
    if len(matrix) <= MANY_CLASSES:
        return list(range(len(matrix)))
    drawn = set(chosen or ())
    for pair in [*confused_pairs(matrix), *((label,) for label in range(len(matrix)))]:
        if len(drawn.union(pair)) <= CLASSES_DRAWN:
            drawn.update(pair)
    return sorted(drawn)


def fold_matrices(evaluation: Evaluation) -> FoldMatrices:
    """Mark each cell that differs from the median of the folds' shares of its row.

    On the same objects any difference is the models'. Folds that judge their own objects differ by
    chance too, so there it takes a whole object, and two standard errors.
    """
    counts = np.array([scores.confusion for scores in evaluation.folds.values()])
    rows = counts.sum(axis=2, keepdims=True)
    judged = (rows > 0) | ~rows.any(axis=0)  # a fold without a class has no say about it
    usual = np.nanmedian(np.where(judged, counts / rows.clip(1), np.nan), axis=0)
    same = ROLES[evaluation.split] is Role.TEST
    least = 0.5 if same else np.maximum(1, STANDARD_ERRORS * np.sqrt(rows * usual * (1 - usual)))
    differs = np.abs(counts - rows * usual).round(6) >= least
    return FoldMatrices(list(evaluation.folds), counts, differs, same)


def disagreements(metrics: RunMetrics, evaluation: Evaluation) -> PredictionTable:
    """List the objects that got different answers from the folds, the most divided first.

    Each comes with the commonest of its wrong answers.
    """

    def find() -> np.ndarray:
        every = metrics.predictions.of_folds(evaluation.split)
        answers = every.place.astype(int) * len(metrics.run.classes) + every.predicted
        _, firsts, votes = np.unique(answers, return_index=True, return_counts=True)
        sides = every[firsts]  # one for each answer that an object got
        np.maximum.at(most := np.zeros(len(metrics.examples), int), sides.place, votes)
        order = np.lexsort((firsts, -votes, sides.right, sides.place))
        _, starts, counts = np.unique(sides.place, return_index=True, return_counts=True)
        divided = sides[order[starts[counts > 1]]]
        return divided[np.argsort(most[divided.place], kind="stable")].row_numbers

    return metrics.predictions[metrics.stored(Array, find, "disagreements", evaluation.split)]


def folds_by_answer(predictions: PredictionTable, object_id: int) -> dict[int, list[int]]:
    """Say which folds gave each answer for an object, the commonest answer first."""
    own, folds = predictions[predictions.object_id == object_id], dict[int, list[int]]()
    for answer, fold in zip(own.predicted.tolist(), own.fold.tolist(), strict=True):
        folds.setdefault(answer, []).append(fold)
    return dict(sorted(folds.items(), key=lambda side: -len(side[1])))
