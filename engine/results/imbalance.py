"""One class of films against the rest: by method, by any detail, and at any threshold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from db.errors import UserError
from db.words import FINAL
from engine.curation.snapshots import NOT_RECORDED, RECORDED
from engine.evaluation.intervals import Difference, Estimate, differences, estimates
from engine.evaluation.operating import USUAL_THRESHOLD, Bin, calibration, standing
from engine.results.figures import Evaluation, Figures, Focus, focus_on
from engine.results.predictions import Judgement, answers_of, counted_in
from engine.runs.recipes import SOURCE_ALONE, TWIN

MOST_VALUES = 12  # of one detail, before numbers go into quarters and rare words together
FEWEST_TO_NAME = 5  # patients. A sheet's rarer value could identify one
PER = 1000  # films


@dataclass(frozen=True)
class Stratum:
    value: str
    judgements: list[Judgement]
    positives: int
    estimates: dict[str, Estimate]


@dataclass(frozen=True)
class TradeOff:
    threshold: float  # the final model's
    wanted: float | None  # the sensitivity for which each model's threshold was picked
    prevalence: float
    sensitivity: Estimate
    specificity: Estimate
    missed: list[Judgement]
    false_alarms: list[Judgement]

    @property
    def missed_per_thousand(self) -> float | None:
        share = self.sensitivity.value
        return None if share is None else PER * self.prevalence * (1 - share)

    @property
    def false_alarms_per_thousand(self) -> float | None:
        share = self.specificity.value
        return None if share is None else PER * (1 - self.prevalence) * (1 - share)


def each_method(figures: Figures, evaluation: Evaluation, label: int) -> dict[str, Focus]:
    methods = {
        method: focus_on(counted_in(judgements, evaluation.split), label)
        for method, judgements in figures.methods.items()
    }
    if source := methods.get(SOURCE_ALONE):  # within a source, its scores differ only by fold
        methods[SOURCE_ALONE] = replace(source, within_source=Estimate())
    return methods


def twin_less_others(
    figures: Figures, evaluation: Evaluation, label: int
) -> dict[str, dict[str, Difference]]:
    """For each method that is no Twin, what Twin adds on the same films."""
    answers = {
        method: answers_of(counted_in(judgements, evaluation.split))
        for method, judgements in figures.methods.items()
    }
    return {
        method: differences(answers[method], answers[TWIN], label)
        for method in answers
        if not method.startswith(TWIN) and method != SOURCE_ALONE
    }


def calibration_of(evaluation: Evaluation, label: int) -> dict[int, tuple[Bin, list[Judgement]]]:
    """Each bin under its place, with its films."""
    answers = answers_of(evaluation.judgements)
    bins = calibration(answers.labels == label, answers.scores[:, label])
    return {b.place: (b, [evaluation.judgements[row] for row in b.rows]) for b in bins}


def details_known(evaluation: Evaluation) -> list[str]:
    """The source, and whatever else is recorded of any film."""
    examples = [judgement.example for judgement in evaluation.judgements]
    columns = sorted({name for example in examples for name in example.columns or ()})
    return [
        name
        for name in dict.fromkeys((*RECORDED, *columns))
        if name == "source" or any(example.detail(name) != NOT_RECORDED for example in examples)
    ]


def by_detail(evaluation: Evaluation, label: int, detail: str) -> list[Stratum]:
    values = _few_values(evaluation.judgements, detail)
    strata = []
    for value in sorted(set(values), key=lambda value: (value.startswith("("), value.casefold())):
        own = [j for j, each in zip(evaluation.judgements, values, strict=True) if each == value]
        positives = sum(judgement.label == label for judgement in own)
        found = estimates(answers_of(own), label)
        if not 0 < positives < len(own):
            # These would come out as a flawless or a hopeless model, by the lack of a class alone.
            found |= dict.fromkeys(("precision", "npv", "f1", "balanced_accuracy"), Estimate())
        strata.append(Stratum(value, own, positives, found))
    return strata


def trade_off(
    figures: Figures,
    evaluation: Evaluation,
    label: int,
    *,
    prevalence: float | None = None,
    threshold: float = USUAL_THRESHOLD,
    sensitivity: float | None = None,
) -> TradeOff:
    """At a `threshold`, or at each model's own for a `sensitivity` on its validation films."""
    judged, answers = evaluation.judgements, answers_of(evaluation.judgements)
    thresholds = dict.fromkeys(figures.run.cutoffs, threshold)
    if sensitivity is not None:
        if not all(cutoffs[label] for cutoffs in figures.run.cutoffs.values()):
            raise UserError("No threshold can be picked: a model had no such film to validate on.")
        percent = round(100 * sensitivity)
        thresholds = {model: each[label][percent] for model, each in figures.run.cutoffs.items()}
    called = standing(answers.scores, label) > [thresholds[j.fold] for j in judged]
    is_own = np.arange(answers.scores.shape[1]) == label
    rivals = np.where(is_own, -1, answers.scores).argmax(axis=1)
    moved = replace(answers, predicted=np.where(called, label, rivals))
    truth, found = answers.labels == label, estimates(moved, label)
    missed, false_alarms = (
        [replace(judged[row], predicted=int(moved.predicted[row])) for row in np.flatnonzero(rows)]
        for rows in (truth & ~called, ~truth & called)
    )
    return TradeOff(
        thresholds[FINAL],
        sensitivity,
        float(truth.mean()) if prevalence is None else prevalence,
        found["sensitivity"],
        found["specificity"],
        missed,
        false_alarms,
    )


def _few_values(judged: Sequence[Judgement], detail: str) -> list[str]:
    values = [judgement.example.detail(detail) for judgement in judged]
    numbers = pd.to_numeric(pd.Series(values), errors="coerce")
    all_numbers = numbers.count() == len(values) - values.count(NOT_RECORDED)
    if all_numbers and numbers.nunique() > MOST_VALUES:
        quarters = numbers.groupby(pd.qcut(numbers.rank(method="min"), 4, duplicates="drop"))
        ends = zip(quarters.transform("min"), quarters.transform("max"), strict=True)
        return [NOT_RECORDED if pd.isna(low) else f"{low:g} to {high:g}" for low, high in ends]
    patients = Counter(
        v for v, _ in {(v, j.example.group_id) for v, j in zip(values, judged, strict=True)}
    )
    fewest = 1 if detail in RECORDED else FEWEST_TO_NAME
    commonest = sorted(patients, key=lambda value: (-patients[value], value))[:MOST_VALUES]
    named = {NOT_RECORDED, *(value for value in commonest if patients[value] >= fewest)}
    return [value if value in named else "(all others)" for value in values]
