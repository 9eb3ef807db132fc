"""One class of films against the rest: by method, by any detail, and at any threshold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from db.errors import UserError
from db.words import FINAL
from engine.analysis.results.metrics import Evaluation, Focus, RunMetrics, focus_on
from engine.analysis.results.predictions import PredictionRow, answers_of, counted_in
from engine.datasets.curation.snapshots import NOT_RECORDED, RECORDED, Example
from engine.ml.evaluation.differences import Difference, differences
from engine.ml.evaluation.intervals import Estimate, estimates
from engine.ml.evaluation.operating import (
    USUAL_THRESHOLD,
    CalibrationBin,
    calibration,
    one_vs_best_score,
)
from engine.training.methods.registry import SOURCE_ALONE, TWIN
from engine.training.records import RunInfo

MOST_VALUES = 12  # of one detail, before numbers go into quarters and rare words together
FEWEST_TO_NAME = 5  # patients. A sheet's rarer value could identify one
PER = 1000  # films


@dataclass(frozen=True)
class Stratum:
    value: str
    predictions: list[PredictionRow]
    positives: int
    estimates: dict[str, Estimate]


@dataclass(frozen=True)
class TradeOff:
    threshold: float  # the final model's
    wanted: float | None  # the sensitivity for which each model's threshold was picked
    prevalence: float
    sensitivity: Estimate
    specificity: Estimate
    missed: list[PredictionRow]
    false_alarms: list[PredictionRow]
    missed_per_thousand: float | None
    false_alarms_per_thousand: float | None


def each_method(metrics: RunMetrics, evaluation: Evaluation, label: int) -> dict[str, Focus]:
    methods = {
        method: focus_on(counted_in(predictions, evaluation.split), label)
        for method, predictions in metrics.methods.items()
    }
    if source := methods.get(SOURCE_ALONE):  # within a source, its scores differ only by fold
        methods[SOURCE_ALONE] = replace(source, within_source=Estimate())
    return methods


def twin_less_others(
    metrics: RunMetrics, evaluation: Evaluation, label: int
) -> dict[str, dict[str, Difference]]:
    """Find what Twin adds, on the same films, to each method that is no Twin."""
    answers = {
        method: answers_of(counted_in(predictions, evaluation.split))
        for method, predictions in metrics.methods.items()
    }
    return {
        method: differences(answers[method], answers[TWIN], label)
        for method in answers
        if TWIN in answers and not method.startswith(TWIN) and method != SOURCE_ALONE
    }


def calibration_of(
    evaluation: Evaluation, label: int
) -> dict[int, tuple[CalibrationBin, list[PredictionRow]]]:
    """Map each bin's place to the bin and its films."""
    answers = answers_of(evaluation.predictions)
    bins = calibration(answers.labels == label, answers.scores[:, label])
    return {b.place: (b, [evaluation.predictions[row] for row in b.rows]) for b in bins}


def details_known(evaluation: Evaluation) -> list[str]:
    """List the source, and whatever else is recorded of any film."""
    return details_of([prediction.example for prediction in evaluation.predictions])


def details_of(examples: Sequence[Example]) -> list[str]:
    columns = sorted({name for example in examples for name in example.columns or ()})
    return [
        name
        for name in dict.fromkeys((*RECORDED, *columns))
        if name == "source" or any(example.detail(name) != NOT_RECORDED for example in examples)
    ]


def by_detail(evaluation: Evaluation, label: int, detail: str) -> list[Stratum]:
    values = few_values([prediction.example for prediction in evaluation.predictions], detail)
    strata = []
    for value in sorted(set(values), key=lambda value: (value.startswith("("), value.casefold())):
        own = [p for p, each in zip(evaluation.predictions, values, strict=True) if each == value]
        positives = sum(prediction.label == label for prediction in own)
        strata.append(Stratum(value, own, positives, estimates(answers_of(own), label)))
    return strata


def trade_off(
    metrics: RunMetrics,
    evaluation: Evaluation,
    label: int,
    *,
    prevalence: float | None = None,
    threshold: float | None = None,
    sensitivity: float | None = None,
) -> TradeOff:
    """Score at a `threshold`, or at each model's own for a `sensitivity` in validation."""
    predictions, answers = evaluation.predictions, answers_of(evaluation.predictions)
    run = metrics.run
    threshold = own_threshold(run) if threshold is None else threshold
    thresholds = dict.fromkeys((FINAL, *run.cutoffs), threshold)
    if sensitivity is not None:
        thresholds = _thresholds_for(run, label, sensitivity)
    if run.is_outside:  # as its maker counts: a score that reaches the threshold is positive
        called = answers.scores[:, label] >= threshold
    else:
        called = one_vs_best_score(answers.scores, label) > [
            thresholds[p.fold] for p in predictions
        ]
    is_own = np.arange(answers.scores.shape[1]) == label
    rivals = np.where(is_own, -1, answers.scores).argmax(axis=1)
    moved = replace(answers, predicted=np.where(called, label, rivals))
    truth, found = answers.labels == label, estimates(moved, label)
    missed, false_alarms = (
        [replace(predictions[i], predicted=int(moved.predicted[i])) for i in np.flatnonzero(rows)]
        for rows in (truth & ~called, ~truth & called)
    )
    share = float(truth.mean()) if prevalence is None else prevalence
    recalls = found["sensitivity"], found["specificity"]
    expected = [
        None if recall.value is None else PER * part * (1 - recall.value)
        for recall, part in zip(recalls, (share, 1 - share), strict=True)
    ]
    return TradeOff(
        thresholds[FINAL], sensitivity, share, *recalls, missed, false_alarms, *expected
    )


def own_threshold(run: RunInfo) -> float:
    return float(run.settings["threshold"]) if run.is_outside else USUAL_THRESHOLD


def _thresholds_for(run: RunInfo, label: int, sensitivity: float) -> dict[int, float]:
    if run.is_outside:
        raise UserError("A threshold that is picked on the tested films flatters: give one.")
    if not all(cutoffs[label] for cutoffs in run.cutoffs.values()):
        raise UserError("No threshold can be picked: a model had no such film to validate on.")
    return {model: each[label][round(100 * sensitivity)] for model, each in run.cutoffs.items()}


def as_numbers(examples: Sequence[Example], detail: str) -> "pd.Series[float] | None":
    """Read a detail as numbers, if it has nothing else and too many of them to list."""
    values = [example.detail(detail) for example in examples]
    numbers = pd.to_numeric(pd.Series(values), errors="coerce")
    all_numbers = numbers.count() == len(values) - values.count(NOT_RECORDED)
    return numbers if all_numbers and numbers.nunique() > MOST_VALUES else None


def few_values(examples: Sequence[Example], detail: str) -> list[str]:
    """Give each film's value of a detail, with numbers in quarters and rare words together."""
    if (numbers := as_numbers(examples, detail)) is not None:
        quarters = numbers.groupby(pd.qcut(numbers.rank(method="min"), 4, duplicates="drop"))
        ends = zip(quarters.transform("min"), quarters.transform("max"), strict=True)
        return [NOT_RECORDED if pd.isna(low) else f"{low:g} to {high:g}" for low, high in ends]
    values = [example.detail(detail) for example in examples]
    patients = Counter(value for value, _ in {(e.detail(detail), e.group_id) for e in examples})
    fewest = 1 if detail in RECORDED else FEWEST_TO_NAME
    commonest = sorted(patients, key=lambda value: (-patients[value], value))[:MOST_VALUES]
    named = {NOT_RECORDED, *(value for value in commonest if patients[value] >= fewest)}
    return [value if value in named else "(all others)" for value in values]
