"""Rows as DataFrames, and a run's figures as rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeAlias

from db.words import FINAL
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.ml.evaluation.intervals import Estimate
from engine.ml.evaluation.metrics import Scores
from engine.training.methods.registry import SOURCE_ALONE

if TYPE_CHECKING:
    import pandas as pd

Row: TypeAlias = dict[str, Any]
# From a class, or None for all of them, and a metric's name.
Figures: TypeAlias = dict[tuple[int | None, str], Estimate]

METRIC_COLUMNS = ("split", "method", "label", "metric", "value", "low", "high", "count")
FOLD_COLUMNS = ("split", "fold", "label", "metric", "value", "count")
RAW_PHOTOS = "raw_photos"


def frame(rows: Iterable[Mapping[str, Any]], columns: Sequence[str] = ()) -> "pd.DataFrame":
    import pandas as pd

    plain = [{k: v.value if isinstance(v, Enum) else v for k, v in row.items()} for row in rows]
    return pd.DataFrame(plain, columns=list(columns) or None)


def metric_rows(results: RunMetrics) -> Iterator[Row]:
    """Yield the main method's figures on each split, and those of guessing beside them."""
    classes, main = results.run.classes, results.run.main_method
    if FINAL in results.raw:
        yield _raw_row(results, FINAL) | {"method": main}
    for each in results.evaluations:
        rivals = {"always_majority": each.majority, SOURCE_ALONE: each.source_alone}
        for method, scores in ({main: each.scores} | rivals).items():
            if scores:
                figures = _figures(scores) | (_with_intervals(each) if method == main else {})
                yield from _rows(figures, scores, classes, split=each.split, method=method)


def fold_rows(results: RunMetrics) -> Iterator[Row]:
    yield from (_raw_row(results, fold) for fold in results.raw if fold != FINAL)
    for each in results.evaluations:
        for fold, scores in each.folds.items():
            figures = _figures(scores)
            yield from _rows(figures, scores, results.run.classes, split=each.split, fold=fold)


def _raw_row(results: RunMetrics, model: int) -> Row:
    raw = results.raw[model]
    where = {"split": RAW_PHOTOS, "fold": model}
    return where | {"metric": "accuracy", "value": raw.accuracy, "count": raw.count}


def _figures(scores: Scores) -> Figures:
    figures: Figures = {
        (None, "accuracy"): Estimate(scores.accuracy),
        (None, "balanced_accuracy"): Estimate(scores.balanced_accuracy),
    }
    for label, own in enumerate(scores.classes):
        figures[label, "sensitivity"] = Estimate(own.recall)
        for name in ("precision", "f1", "auroc", "auprc"):
            figures[label, name] = Estimate(getattr(own, name))
    return figures


def _with_intervals(evaluation: Evaluation) -> Figures:
    figures: Figures = {(None, "accuracy"): evaluation.accuracy}
    for label, focus in evaluation.focus.items():
        for name, estimate in focus.estimates.items():
            figures[None if name.endswith("accuracy") else label, name] = estimate
        figures[label, "auroc_within_source"] = focus.within_source
    return figures


def _rows(figures: Figures, scores: Scores, classes: list[str], **where: Any) -> Iterator[Row]:
    for label in (None, *range(len(classes))):
        about = {
            "label": None if label is None else classes[label],
            "count": scores.count if label is None else scores.classes[label].count,
        }
        for (of, name), estimate in figures.items():
            if of == label:
                yield where | about | {"metric": name} | asdict(estimate)
