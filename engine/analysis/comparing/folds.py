"""A run's folds side by side."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from engine.analysis.results.predictions import PredictionRow, answers_of
from engine.ml.evaluation.operating import Line, precision_line, roc_line


def across_folds(
    folds: Mapping[int, Sequence[PredictionRow]], row_of: Callable[[PredictionRow], str]
) -> dict[str, list[list[PredictionRow]]]:
    """Sort each fold's objects into rows, such as by class or by source."""
    rows: dict[str, list[list[PredictionRow]]] = {}
    for place, predictions in enumerate(folds.values()):
        for prediction in predictions:
            rows.setdefault(row_of(prediction), [[] for _ in folds])[place].append(prediction)
    return dict(sorted(rows.items(), key=lambda row: row[0].casefold()))


def worst_rows_first(table: Mapping[str, Sequence[Sequence[PredictionRow]]]) -> list[int]:
    """Order the places of such rows by the share of their answers that are right."""
    shares = [fmean(p.right for own in row for p in own) for row in table.values()]
    return sorted(range(len(shares)), key=shares.__getitem__)


def curves_of(
    folds: Mapping[int, Sequence[PredictionRow]], label: int
) -> tuple[dict[int, Line], dict[int, Line], float]:
    """Trace the curves of each fold that has the class and others, and find the class's share."""
    roc, precision, truths = {}, {}, []
    for fold, predictions in folds.items():
        answers = answers_of(predictions)
        truth, scores = answers.labels == label, answers.scores[:, label]
        truths += truth.tolist()
        if truth.any() and not truth.all():
            roc[fold], precision[fold] = roc_line(truth, scores), precision_line(truth, scores)
    return roc, precision, sum(truths) / len(truths)
