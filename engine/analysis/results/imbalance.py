"""One class of films against the rest: by method, by any detail, and at any threshold."""

from dataclasses import dataclass, replace

import numpy as np

from db.errors import UserError
from db.words import FINAL
from engine.analysis.results.details import few_values, in_order
from engine.analysis.results.metrics import Evaluation, Focus, RunMetrics, focus_on
from engine.analysis.results.predictions import PredictionTable
from engine.basics.columns import coded
from engine.ml.evaluation.differences import Difference, differences
from engine.ml.evaluation.intervals import Estimate, estimate_recalls, estimates
from engine.ml.evaluation.operating import (
    USUAL_THRESHOLD,
    CalibrationBin,
    calibration,
    calibration_places,
    one_vs_best_score,
)
from engine.platform.derived import Array
from engine.training.methods.registry import SOURCE_ALONE, TWIN
from engine.training.records import RunInfo

PER = 1000  # films


@dataclass(frozen=True)
class Stratum:
    value: str
    rows: Array  # of the evaluation's predictions
    positives: int
    estimates: dict[str, Estimate]

    @property
    def count(self) -> int:
        return len(self.rows)


@dataclass(frozen=True)
class TradeOff:
    threshold: float  # the final model's
    wanted: float | None  # the sensitivity for which each model's threshold was picked
    prevalence: float
    sensitivity: Estimate
    specificity: Estimate
    missed: PredictionTable
    false_alarms: PredictionTable
    missed_per_thousand: float | None
    false_alarms_per_thousand: float | None


def each_method(metrics: RunMetrics, evaluation: Evaluation, label: int) -> dict[str, Focus]:
    def work_out() -> dict[str, Focus]:
        main, *others = metrics.methods
        methods = {main: evaluation.focus[label]} | {
            method: focus_on(metrics.methods[method].counted_in(evaluation.split), label)
            for method in others
        }
        if source := methods.get(SOURCE_ALONE):  # within a source, its scores differ only by fold
            methods[SOURCE_ALONE] = replace(source, within_source=Estimate())
        return methods

    key = ("methods", list(metrics.methods), evaluation.split, label)
    return metrics.stored(dict[str, Focus], work_out, *key)


def twin_less_others(
    metrics: RunMetrics, evaluation: Evaluation, label: int
) -> dict[str, dict[str, Difference]]:
    """Find what Twin adds, on the same films, to each method that is no Twin."""

    def gain(method: str) -> dict[str, Difference]:
        base, twin = (metrics.methods[m].counted_in(evaluation.split) for m in (method, TWIN))
        return differences(base.answers, twin.answers, label)

    names = list(metrics.methods)
    bases = [m for m in names if TWIN in names and not m.startswith(TWIN) and m != SOURCE_ALONE]
    return metrics.stored(
        dict[str, dict[str, Difference]],
        lambda: {method: gain(method) for method in bases},
        *("gains", bases, evaluation.split, label),
    )


def calibration_of(metrics: RunMetrics, evaluation: Evaluation, label: int) -> list[CalibrationBin]:
    own = evaluation.predictions
    return metrics.stored(
        list[CalibrationBin],
        lambda: calibration(own.label == label, own.scores[:, label]),
        *("calibration", evaluation.split, label),
    )


def in_bin(evaluation: Evaluation, label: int, place: int) -> PredictionTable:
    """Pick the films of one of the calibration's bins."""
    own = evaluation.predictions
    return own.take(calibration_places(own.scores[:, label]) == place)


def details_known(metrics: RunMetrics, evaluation: Evaluation) -> list[str]:
    """List the source, and whatever else is recorded of any film."""
    own = evaluation.predictions
    return metrics.stored(
        list[str],
        lambda: in_order([name for name in own.objects.details if own.detail(name)[1].any()]),
        *("details", evaluation.split),
    )


def by_detail(
    metrics: RunMetrics, evaluation: Evaluation, label: int, detail: str
) -> list[Stratum]:
    def work_out() -> list[Stratum]:
        (names, codes), answers = own.detail(detail), own.answers
        values = few_values(detail, [names[c] for c in codes.tolist()], answers.groups.tolist())
        places: dict[str, int] = {}
        place_of, strata = coded(values, places), []
        for value in sorted(places, key=lambda value: (value.startswith("("), value.casefold())):
            rows = np.flatnonzero(place_of == places[value]).astype(np.int32)
            positives = int((answers.labels[rows] == label).sum())
            strata.append(Stratum(value, rows, positives, estimates(answers[rows], label)))
        return strata

    own = evaluation.predictions
    return metrics.stored(list[Stratum], work_out, "by", detail, evaluation.split, label)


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
    run = metrics.run
    threshold = own_threshold(run) if threshold is None else threshold
    thresholds = dict.fromkeys((FINAL, *evaluation.folds), threshold)
    if sensitivity is not None:
        thresholds = _thresholds_for(run, label, sensitivity)
    moved = _at_thresholds(run, evaluation.predictions, label, thresholds)
    truth, called = moved.label == label, moved.predicted == label
    recalls = metrics.stored(
        tuple[Estimate, Estimate],
        lambda: estimate_recalls(moved.answers, label),
        *("recalls", thresholds, evaluation.split, label),
    )
    share = float(truth.mean()) if prevalence is None else prevalence
    expected = [
        None if recall.value is None else PER * part * (1 - recall.value)
        for recall, part in zip(recalls, (share, 1 - share), strict=True)
    ]
    missed, false_alarms = moved[truth & ~called], moved[~truth & called]
    return TradeOff(
        thresholds[FINAL], sensitivity, share, *recalls, missed, false_alarms, *expected
    )


def _at_thresholds(
    run: RunInfo, predictions: PredictionTable, label: int, thresholds: dict[int, float]
) -> PredictionTable:
    """Answer anew: the class if it passes its model's threshold, or else its strongest rival."""
    scores = predictions.scores
    by_model = np.array([thresholds.get(model, np.nan) for model in range(max(thresholds) + 1)])
    if run.is_outside:  # as its maker counts: a score that reaches the threshold is positive
        called = scores[:, label] >= thresholds[FINAL]
    else:
        called = one_vs_best_score(scores, label) > by_model[predictions.fold]
    rivals = np.where(np.arange(scores.shape[1]) == label, -1, scores).argmax(axis=1)
    return predictions.changed(predicted=np.where(called, label, rivals))


def own_threshold(run: RunInfo) -> float:
    return float(run.settings["threshold"]) if run.is_outside else USUAL_THRESHOLD


def _thresholds_for(run: RunInfo, label: int, sensitivity: float) -> dict[int, float]:
    if run.is_outside:
        raise UserError("A threshold that is picked on the tested films flatters: give one.")
    if not all(cutoffs[label] for cutoffs in run.cutoffs.values()):
        raise UserError("No threshold can be picked: a model had no such film to validate on.")
    return {model: each[label][round(100 * sensitivity)] for model, each in run.cutoffs.items()}
