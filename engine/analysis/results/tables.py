"""A run's figures as rows of text, the same on the page and in the command."""

from collections.abc import Callable
from typing import TypeAlias

from db.words import FINAL, Split
from engine.analysis.results.confusions import MOST_PAIRS, confused_pairs, fold_matrices
from engine.analysis.results.metrics import Evaluation, RunMetrics, TableScores, fold_figures
from engine.basics.wording import counted, decimal, percent, span
from engine.ml.evaluation.differences import Difference
from engine.ml.evaluation.intervals import FEWEST_GROUPS, Estimate
from engine.ml.evaluation.metrics import Scores, Spread, spread
from engine.training.records import RunInfo
from engine.training.settings import Scheme

Rows: TypeAlias = list[dict[str, str]]

FIGURES: dict[str, tuple[str, Callable[[float | None], str]]] = {
    "accuracy": ("Accuracy", percent),
    "balanced_accuracy": ("Balanced accuracy", percent),
    "sensitivity": ("Sensitivity", percent),
    "specificity": ("Specificity", percent),
    "precision": ("Precision", percent),
    "npv": ("NPV", percent),
    "f1": ("F1", decimal),
    "mcc": ("MCC", decimal),
    "auroc": ("AUROC", decimal),
    "auprc": ("AUPRC", decimal),
}


def written(name: str, estimate: Estimate) -> str:
    """Write one of the FIGURES, with its interval if it has one."""
    write = FIGURES[name][1]
    if estimate.low is None:
        return write(estimate.value)
    return f"{write(estimate.value)} ({write(estimate.low)} to {write(estimate.high)})"


def written_change(name: str, change: Estimate) -> str:
    if change.value is None:
        return decimal(None)
    points = FIGURES[name][1] is percent
    value, low, high = (
        f"{100 * (each or 0):+z.1f}" if points else f"{each or 0:+z.2f}"
        for each in (change.value, change.low, change.high)
    )
    interval = "" if change.low is None else f" ({low} to {high})"
    return f"{value}{' points' if points else ''}{interval}"


def better_or_worse(difference: Difference) -> str | None:
    way = "better" if (difference.change.value or 0) > 0 else "worse"
    return way if difference.beyond_noise else None


def describe_accuracy(evaluation: Evaluation) -> str:
    how = f"The 95% interval rests on {counted(evaluation.groups, 'group')} of images."
    if evaluation.accuracy.low is None:
        how = f"An interval takes {FEWEST_GROUPS} groups of images, not {evaluation.groups}."
    return f"Accuracy over all classes is {written('accuracy', evaluation.accuracy)}. {how}"


def written_figures(run: RunInfo, scores: Scores) -> dict[str, str]:
    return {
        FIGURES[name][0]: FIGURES[name][1](value)
        for name, value in fold_figures(scores, run.positive).items()
    }


def worst_classes_first(evaluation: Evaluation) -> list[int]:
    """Order the classes by the share that was found. Those that were not tested come last."""
    own = evaluation.scores.classes
    return sorted(range(len(own)), key=lambda label: (not own[label].count, own[label].recall))


def worst_tables_first(metrics: RunMetrics) -> list[TableScores]:
    """Order the tables by the final model's mistakes, and then by the folds'."""

    def mistakes(table: TableScores) -> tuple[int, int]:
        by_model = [table.objects - correct for correct in table.correct.values()]
        return table.objects - table.correct[FINAL], sum(by_model)

    return sorted(metrics.tables, key=mistakes, reverse=True)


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
        if run.dataset.traits.few_shot:
            row |= {"Yes or no": percent(own.accuracy), "Reliability": decimal(reliability)}
        if run.definition.episodic:
            row["RS"] = decimal(None if reliability is None else 1 - reliability)
        rows.append(row)
    return rows


def raw_rows(metrics: RunMetrics) -> Rows:
    rows = [
        {
            "Model": metrics.run.model_name(model),
            "Count": f"{scores.count:,}",
            "Given masks": percent(scores.accuracy_with_given_masks),
            "Raw photos": percent(scores.accuracy),
            "Ticked": f"{scores.ticked:,}",
            "Wrong ticks": f"{scores.wrongly_ticked:,}",
            "Missed": f"{scores.missed:,}",
            "Strays": f"{scores.false_detections:,}",
        }
        for model, scores in metrics.raw.items()
    ]
    folds = [scores for model, scores in metrics.raw.items() if model != FINAL]
    middle = {
        "Given masks": _median_and_iqr(spread([s.accuracy_with_given_masks for s in folds])),
        "Raw photos": _median_and_iqr(spread([s.accuracy for s in folds])),
    }
    return [*rows, dict.fromkeys(rows[0], "") | {"Model": "Folds' median (IQR)"} | middle]


def fold_rows(metrics: RunMetrics, evaluation: Evaluation) -> Rows:
    run, rows = metrics.run, []
    heading = run.fold_noun.capitalize()
    held_out = (
        metrics.predictions.by_fold(Split.OUT_OF_FOLD) if run.scheme is Scheme.SOURCES else {}
    )
    for fold, scores in evaluation.folds.items():
        row = {heading: str(fold)}
        if held_out:
            row["Source held out"] = held_out[fold].commonest_source()
        row["Count"] = f"{scores.count:,}"
        if run.positive is not None:
            row["Positives"] = f"{scores.classes[run.positive].count:,}"
        rows.append(row | written_figures(run, scores))
    middle = {
        FIGURES[name][0]: _median_and_iqr(over_folds, FIGURES[name][1])
        for name, over_folds in evaluation.spreads.items()
    }
    return [*rows, dict.fromkeys(rows[0], "") | {heading: "Median (IQR)"} | middle]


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


def table_rows(metrics: RunMetrics) -> Rows:
    return [
        {"Table": str(table.number)}
        | {
            metrics.run.model_name(fold): f"{right}/{table.objects}"
            for fold, right in table.correct.items()
        }
        | {"Median (IQR)": _median_and_iqr(table.spread)}
        for table in worst_tables_first(metrics)
    ]


def confused_rows(run: RunInfo, evaluation: Evaluation) -> Rows:
    """Count the commonest confusions in each fold. A star marks a fold unlike the others."""
    folds = fold_matrices(evaluation)
    return [
        {"Class": run.classes[label], "Called": run.classes[answer]}
        | {
            run.model_name(fold): f"{counts[label, answer]:,}{'*' * int(differs[label, answer])}"
            for fold, counts, differs in zip(folds.folds, folds.counts, folds.differs, strict=True)
        }
        for label, answer in confused_pairs(folds.pooled)[:MOST_PAIRS]
    ]


def _median_and_iqr(middle: Spread | None, write: Callable[[float | None], str] = percent) -> str:
    if middle is None:
        return write(None)
    quartiles = span(write(middle.lower_quartile), write(middle.upper_quartile))
    return f"{write(middle.median)} ({quartiles})"
