"""Which classes a run confuses, and where its folds differ."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from db.words import Role
from engine.analysis.results.metrics import Evaluation
from engine.analysis.results.predictions import ROLES, PredictionRow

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


@dataclass(frozen=True)
class Disagreement:
    """One object to which the folds gave different answers."""

    prediction: PredictionRow  # with the commonest of the wrong answers
    folds_by_answer: dict[int, list[int]]  # the commonest answer first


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


def disagreements(folds: Mapping[int, Sequence[PredictionRow]]) -> list[Disagreement]:
    """List the objects that got different answers from the folds, the most divided first."""
    answers: dict[int, dict[int, list[PredictionRow]]] = defaultdict(lambda: defaultdict(list))
    for predictions in folds.values():
        for prediction in predictions:
            answers[prediction.example.object_id][prediction.predicted].append(prediction)
    divided = [sorted(own.values(), key=len, reverse=True) for own in answers.values()]
    return [
        Disagreement(
            next(side[0] for side in sides if not side[0].right),
            {side[0].predicted: [each.fold for each in side] for side in sides},
        )
        for sides in sorted(divided, key=lambda sides: len(sides[0]))
        if len(sides) > 1
    ]
