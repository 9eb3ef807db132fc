"""A run's figures as rows of text, the same on the page and in the command."""

from collections.abc import Callable
from typing import TypeAlias

from db.words import FINAL, Kind
from engine.evaluation.metrics import Scores, Spread, spread
from engine.results.figures import Evaluation, Figures, fold_figures
from engine.runs.records import RunInfo
from engine.wording import decimal, percent

Rows: TypeAlias = list[dict[str, str]]

FIGURES: dict[str, tuple[str, Callable[[float | None], str]]] = {
    "accuracy": ("Accuracy", percent),
    "balanced_accuracy": ("Balanced accuracy", percent),
    "sensitivity": ("Sensitivity", percent),
    "precision": ("Precision", percent),
    "f1": ("F1", decimal),
}


def model_name(fold: int) -> str:
    return "Final model" if fold == FINAL else f"Fold {fold}"


def written_figures(run: RunInfo, scores: Scores) -> dict[str, str]:
    return {
        FIGURES[name][0]: FIGURES[name][1](value)
        for name, value in fold_figures(scores, run.positive).items()
    }


def class_rows(run: RunInfo, evaluation: Evaluation) -> Rows:
    rows = []
    for name, own, reliability in zip(
        run.classes, evaluation.scores.classes, evaluation.reliability, strict=True
    ):
        row = {
            "Class": name,
            "Count": f"{own.count:,}",
            "Found": f"{own.found:,}",
            "Precision": percent(own.precision),
            "Recall": percent(own.recall),
            "F1": decimal(own.f1),
            "AUROC": decimal(own.auroc),
            "AUPRC": decimal(own.auprc),
        }
        if run.dataset.kind is Kind.EQUIPMENT:
            row |= {"Yes or no": percent(own.accuracy), "Reliability": decimal(reliability)}
        if run.recipe == "paper":
            row["RS"] = decimal(None if reliability is None else 1 - reliability)
        rows.append(row)
    return rows


def raw_rows(figures: Figures) -> Rows:
    rows = [
        {
            "Model": model_name(model),
            "Count": f"{scores.count:,}",
            "Given masks": percent(scores.accuracy_with_given_masks),
            "Raw photos": percent(scores.accuracy),
            "Missed": f"{scores.missed:,}",
            "Strays": f"{scores.strays:,}",
        }
        for model, scores in figures.raw.items()
    ]
    folds = [scores for model, scores in figures.raw.items() if model != FINAL]
    middle = {
        "Model": "Folds' median (IQR)",
        "Given masks": _median_and_iqr(
            spread([s.accuracy_with_given_masks for s in folds]), percent
        ),
        "Raw photos": _median_and_iqr(spread([s.accuracy for s in folds]), percent),
    }
    return [*rows, dict.fromkeys(rows[0], "") | middle]


def fold_rows(run: RunInfo, evaluation: Evaluation) -> Rows:
    rows = []
    for fold, scores in evaluation.folds.items():
        row = {"Fold": str(fold), "Count": f"{scores.count:,}"}
        if run.positive is not None:
            row["Positives"] = f"{scores.classes[run.positive].count:,}"
        rows.append(row | written_figures(run, scores))
    middle = {
        FIGURES[name][0]: _median_and_iqr(over_folds, FIGURES[name][1])
        for name, over_folds in evaluation.spreads.items()
    }
    return [*rows, dict.fromkeys(rows[0], "") | {"Fold": "Median (IQR)"} | middle]


def baseline_rows(run: RunInfo, evaluation: Evaluation) -> Rows:
    answerers = {
        "The model": evaluation.scores,
        f'Always "{run.classes[evaluation.majority_class]}"': evaluation.majority,
        "The source alone": evaluation.source_alone,
    }
    return [
        {"Answers from": name} | written_figures(run, scores)
        for name, scores in answerers.items()
        if scores
    ]


def table_rows(figures: Figures) -> Rows:
    return [
        {"Table": str(table.number)}
        | {model_name(fold): f"{right}/{table.objects}" for fold, right in table.correct.items()}
        | {"Median (IQR)": _median_and_iqr(table.spread, percent)}
        for table in figures.tables
    ]


def _median_and_iqr(middle: Spread | None, write: Callable[[float | None], str]) -> str:
    if middle is None:
        return write(None)
    return (
        f"{write(middle.median)} ({write(middle.lower_quartile)} to {write(middle.upper_quartile)})"
    )
