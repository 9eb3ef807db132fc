"""How far the readers of a shared reading agree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import methodcaller

import numpy as np

from engine.analysis.results.tables import Rows
from engine.basics.wording import counted, decimal, percent
from engine.datasets.readings.answers import Answer
from engine.datasets.readings.rounds import Case, RoundState
from engine.ml.evaluation.agreement import estimate_fleiss_kappa
from engine.ml.evaluation.confounding import numbered
from engine.ml.evaluation.intervals import FEWEST_GROUPS, Estimate, estimate_kappa


@dataclass(frozen=True)
class Agreement:
    """Agreement on the class, or on one finding, among objects with two answers or more."""

    finding: str | None
    count: int
    unanimous: int
    statistic: str  # Cohen's for the same two readers throughout, and otherwise Fleiss's
    kappa: Estimate


def agreements(state: RoundState) -> list[Agreement]:
    """Compare the answers as they were given, so that adjudication hides no disagreement."""
    if not state.info.dataset.has_findings:
        found = [_agreement(None, state.cases, lambda answer: answer.in_words(state.classes))]
    else:
        found = [
            _agreement(name, state.cases, methodcaller("state_of", key))
            for key, name in state.classes.items()
        ]
    return [each for each in found if each]


def describe_agreement(agreement: Agreement, noun: str) -> str:
    said = (
        f"The answers are the same for {agreement.unanimous:,} of {counted(agreement.count, noun)} "
        f"({percent(agreement.unanimous / agreement.count)})."
    )
    if agreement.kappa.value is None:
        return f"{said} Kappa needs {FEWEST_GROUPS} patients or more, and two kinds of answer."
    return f"{said} {agreement.statistic} kappa is {_written(agreement.kappa, '95% interval ')}."


def agreement_rows(found: Sequence[Agreement]) -> Rows:
    return [
        {
            "Finding": each.finding or "",
            "Films": f"{each.count:,}",
            "All agreed": percent(each.unanimous / each.count),
            "Kappa": _written(each.kappa),
            "Kind of kappa": each.statistic,
        }
        for each in found
    ]


def _written(kappa: Estimate, lead: str = "") -> str:
    if kappa.value is None:
        return decimal(None)
    return f"{decimal(kappa.value)} ({lead}{decimal(kappa.low)} to {decimal(kappa.high)})"


def _agreement(
    finding: str | None, cases: Sequence[Case], said: Callable[[Answer], str | None]
) -> Agreement | None:
    """Measure agreement on what each answer `said`, if it said anything."""
    each = [
        (case.patient, {who: word for who, a in case.answers.items() if (word := said(a))})
        for case in cases
    ]
    if not (read := [(patient, answers) for patient, answers in each if len(answers) > 1]):
        return None
    groups = numbered([patient for patient, _ in read])[1]
    words = sorted({word for _, answers in read for word in answers.values()})
    readers = sorted({reader for _, answers in read for reader in answers})
    counts = np.array([[list(a.values()).count(word) for word in words] for _, a in read])
    if groups.max() + 1 < FEWEST_GROUPS:
        kappa = Estimate()
    elif len(readers) == 2:
        first, second = (np.array([words.index(a[reader]) for _, a in read]) for reader in readers)
        kappa = estimate_kappa(first, second, groups)
    else:
        kappa = estimate_fleiss_kappa(counts, groups)
    unanimous = int(((counts > 0).sum(axis=1) == 1).sum())
    return Agreement(
        finding, len(read), unanimous, "Cohen's" if len(readers) == 2 else "Fleiss's", kappa
    )
