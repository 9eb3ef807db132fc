"""Each source's films, judged by a model that learned there and by one that did not."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from db.words import Verdict
from engine.analysis.results.predictions import PredictionTable
from engine.ml.evaluation.differences import differences
from engine.ml.evaluation.intervals import Estimate, estimates, measured
from engine.ml.evaluation.weighted import LabelledPredictions, weighted_figures

MUCH_WORSE = {"auroc": 0.05, "balanced_accuracy": 0.10}  # the least fall, if it is beyond noise


@dataclass(frozen=True)
class HeldOutSource:
    name: str
    positive: int | None
    count: int
    positives: int
    pooled: dict[str, Estimate]  # by the run's own models, which learned from every source
    held_out: dict[str, Estimate]  # the same films, by a model that learned from the others
    confidently_missed: int  # when held out
    much_worse: list[str]  # the figures that fall far when the source is held out

    def to_dict(self) -> dict[str, Any]:
        return {key: own for key, own in asdict(self).items() if key not in ("name", "positive")}


def held_out_sources(
    main: PredictionTable, held_out: PredictionTable | None, positive: int | None
) -> list[HeldOutSource]:
    """Pair the two answers on each film that has both."""
    if not held_out:
        return []
    row_of = np.full(len(main.objects.columns.object_id), -1)
    row_of[main.place] = np.arange(len(main))
    paired = held_out[row_of[held_out.place] >= 0]
    each = (paired[paired.fold == fold] for fold in np.unique(paired.fold))
    return [_judged(main[row_of[own.place]], own, positive) for own in each]


def _judged(pooled: PredictionTable, held_out: PredictionTable, label: int | None) -> HeldOutSource:
    before, after = (_estimates(each.answers, label) for each in (pooled, held_out))
    fallen = [
        name
        for name, least in MUCH_WORSE.items()
        if name in before and (before[name].value or 0) - (after[name].value or 0) >= least
    ]
    changes = differences(pooled.answers, held_out.answers, label) if fallen else {}
    positives = held_out[held_out.label == (-1 if label is None else label)]
    return HeldOutSource(
        name=held_out.commonest_source(),
        positive=label,
        count=len(held_out),
        positives=len(positives),
        pooled=before,
        held_out=after,
        confidently_missed=int((~positives.right & positives.has_verdict(Verdict.CONFIDENT)).sum()),
        much_worse=[name for name in fallen if changes[name].beyond_noise],
    )


def _estimates(answers: LabelledPredictions, positive: int | None) -> dict[str, Estimate]:
    if positive is not None:
        return estimates(answers, positive)
    figures = measured(partial(weighted_figures, positive=None), answers)
    return {name: Estimate(value) for name, value in figures.items()}
