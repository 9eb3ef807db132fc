"""A run's folds side by side."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from db.words import FINAL, Split
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import PredictionTable
from engine.ml.evaluation.operating import Line, precision_line, roc_line


@dataclass(frozen=True)
class FoldTable:
    """Each fold's objects, sorted into rows such as by class or by source."""

    names: list[str]  # of the rows
    folds: list[int]
    held: np.ndarray  # (rows, folds)
    right: np.ndarray
    predictions: PredictionTable
    cell_of: np.ndarray  # for each prediction, counted row by row

    def cell(self, row: int, column: int) -> PredictionTable:
        return self.predictions.take(self.cell_of == row * len(self.folds) + column)

    def worst_rows_first(self) -> list[int]:
        """Order the rows by the share of their answers that are right."""
        shares = self.right.sum(axis=1) / self.held.sum(axis=1)
        return [int(row) for row in np.argsort(shares, kind="stable")]


class Curves(NamedTuple):
    """The curves of each model that judged a class and others, and the class's share."""

    roc: dict[int, Line]
    precision: dict[int, Line]
    share: float


def classes_by_fold(metrics: RunMetrics, split: Split) -> FoldTable:
    own = metrics.predictions.of_folds(split)
    return _across_folds(own, metrics.run.classes, own.label)


def sources_by_fold(metrics: RunMetrics, split: Split) -> FoldTable:
    own = metrics.predictions.of_folds(split)
    return _across_folds(own, *own.detail("source"))


def pooled_curves(metrics: RunMetrics, evaluation: Evaluation, label: int) -> Curves:
    """Trace the curves over all the evaluation's predictions, under the final model's number."""
    return metrics.stored(
        Curves,
        lambda: _curves({FINAL: evaluation.predictions}, label),
        *("curves", evaluation.split, label),
    )


def curves_by_fold(metrics: RunMetrics, evaluation: Evaluation, label: int) -> Curves:
    return metrics.stored(
        Curves,
        lambda: _curves(metrics.predictions.by_fold(evaluation.split), label),
        *("curves by fold", evaluation.split, label),
    )


def _across_folds(predictions: PredictionTable, names: list[str], codes: np.ndarray) -> FoldTable:
    present, folds = (np.flatnonzero(np.bincount(e)).tolist() for e in (codes, predictions.fold))
    present.sort(key=lambda code: names[code].casefold())
    row_of, column_of = np.zeros(len(names), np.int32), np.zeros(max(folds) + 1, np.int32)
    row_of[present], column_of[folds] = range(len(present)), range(len(folds))
    cell_of = row_of.take(codes) * len(folds) + column_of.take(predictions.fold)
    held, right = (
        np.bincount(cells, minlength=len(present) * len(folds)).reshape(-1, len(folds))
        for cells in (cell_of, cell_of[predictions.right])
    )
    return FoldTable([names[code] for code in present], folds, held, right, predictions, cell_of)


def _curves(models: Mapping[int, PredictionTable], label: int) -> Curves:
    roc, precision, truths = {}, {}, []
    for model, predictions in models.items():
        truth, scores = predictions.label == label, predictions.scores[:, label]
        truths.append(truth)
        if truth.any() and not truth.all():
            roc[model], precision[model] = roc_line(truth, scores), precision_line(truth, scores)
    return Curves(roc, precision, float(np.concatenate(truths).mean()))
