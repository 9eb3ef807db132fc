"""Runs on the objects that they share, scored against the labels of the latest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from db.errors import UserError
from db.words import Role
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.predictions import ROLES, PredictionRow, answers_of
from engine.ml.evaluation.differences import Difference, differences
from engine.ml.evaluation.intervals import Estimate, estimates
from engine.ml.evaluation.metrics import score
from engine.training.records import RunInfo


@dataclass(frozen=True)
class Pair:
    """An earlier run beside a later one. Classes are places in the comparison's list of them."""

    earlier: RunInfo
    later: RunInfo
    differences: dict[str, Difference]
    confusion: list[list[int]]  # the later's less the earlier's
    now_right: list[PredictionRow]  # the later's answers
    now_wrong: list[PredictionRow]
    relabelled: list[tuple[PredictionRow, str]]  # each with the label that it had
    excluded: list[PredictionRow]  # as the earlier run had them
    added: int
    remasked: int


@dataclass(frozen=True)
class Comparison:
    runs: list[RunInfo]  # the oldest first
    role: Role
    classes: list[str]
    colours: list[int]
    positive: int | None
    shared: list[list[PredictionRow]]  # for each run, the same objects in the same order
    estimates: list[dict[str, Estimate]]
    pairs: list[Pair]  # the first run with each of the others

    @property
    def deciding_figure(self) -> str:
        """Fixed beforehand: among many figures, one would differ by chance."""
        return "balanced_accuracy" if self.positive is None else "f1"


def shared_roles(runs: Sequence[RunMetrics]) -> list[Role]:
    """Test images first, if all the runs had some."""
    return [
        role
        for role in (Role.TEST, Role.TEACH)
        if set.intersection(*(set(_judged(metrics, role)) for metrics in runs))
    ]


def compare_runs(runs: Sequence[RunMetrics], role: Role | None = None) -> Comparison:
    runs = sorted(runs, key=lambda metrics: metrics.run.id)
    if len({metrics.run.id for metrics in runs}) < max(len(runs), 2):
        raise UserError("Choose two or more different runs.")
    if len({metrics.run.dataset.id for metrics in runs}) > 1:
        raise UserError("Only runs of one dataset can be compared.")
    if not (roles := shared_roles(runs)) or role not in (None, *roles):
        raise UserError("These runs were tested on none of the same objects.")
    role, infos = role or roles[0], [metrics.run for metrics in runs]
    # A class has the name and the colour that the latest run with it gave it.
    known = {
        key: (name, colour)
        for run in infos
        for key, name, colour in zip(run.class_ids, run.classes, run.colours, strict=True)
    }
    class_ids = sorted(known, key=lambda key: known[key][0].casefold())
    judged = [
        {key: _translated(j, metrics.run, class_ids) for key, j in _judged(metrics, role).items()}
        for metrics in runs
    ]
    keys = sorted(set.intersection(*map(set, judged)))
    truths = [judged[-1][key] for key in keys]
    shared = [
        [
            replace(own[key], label=truth.label, example=truth.example)
            for key, truth in zip(keys, truths, strict=True)
        ]
        for own in judged
    ]
    positives = {None if run.positive is None else run.class_ids[run.positive] for run in infos}
    positive = class_ids.index(key) if len(positives) == 1 and (key := positives.pop()) else None
    names = [known[key][0] for key in class_ids]

    def pair(place: int) -> Pair:
        before, after = (answers_of(shared[each]) for each in (0, place))
        matrices = [score(a.labels, a.predicted, len(names)).confusion for a in (before, after)]
        turned = [
            new for old, new in zip(shared[0], shared[place], strict=True) if old.right != new.right
        ]
        old, new = ({e.object_id: e for e in runs[each].examples} for each in (0, place))
        return Pair(
            earlier=infos[0],
            later=infos[place],
            differences=differences(before, after, positive),
            confusion=np.subtract(matrices[1], matrices[0]).tolist(),
            now_right=[j for j in turned if j.right],
            now_wrong=[j for j in turned if not j.right],
            relabelled=[
                (j, known[old[key].class_id][0])
                for key, j in _all_judged(runs[place], class_ids).items()
                if key in old and old[key].class_id != new[key].class_id
            ],
            excluded=[j for key, j in _all_judged(runs[0], class_ids).items() if key not in new],
            added=len(new.keys() - old.keys()),
            remasked=sum(
                old[key].mask_digest != new[key].mask_digest for key in old.keys() & new.keys()
            ),
        )

    return Comparison(
        infos,
        role,
        names,
        [known[key][1] for key in class_ids],
        positive,
        shared,
        [estimates(answers_of(each), positive) for each in shared],
        [pair(place) for place in range(1, len(runs))],
    )


def moved_in_cell(
    comparison: Comparison, pair: Pair, label: int, answer: int
) -> list[PredictionRow]:
    """The later run's answers for the objects that only one of the two has in this cell."""
    later = comparison.shared[comparison.runs.index(pair.later)]
    return [
        new
        for old, new in zip(comparison.shared[0], later, strict=True)
        if new.label == label and (old.predicted == answer) != (new.predicted == answer)
    ]


def _judged(metrics: RunMetrics, role: Role) -> dict[int, PredictionRow]:
    return {
        prediction.example.object_id: prediction
        for evaluation in metrics.evaluations
        if ROLES[evaluation.split] is role
        for prediction in evaluation.predictions
    }


def _all_judged(metrics: RunMetrics, class_ids: list[int]) -> dict[int, PredictionRow]:
    """A fix to a teaching label shows even while the test images are being compared."""
    judged = _judged(metrics, Role.TEST) | _judged(metrics, Role.TEACH)
    return {
        key: _translated(prediction, metrics.run, class_ids) for key, prediction in judged.items()
    }


def _translated(prediction: PredictionRow, run: RunInfo, class_ids: list[int]) -> PredictionRow:
    """With its classes as places in `class_ids`. One that the run lacks scores nothing."""
    if run.class_ids == class_ids:
        return prediction
    scores = dict(zip(run.class_ids, prediction.scores, strict=True))
    return replace(
        prediction,
        label=class_ids.index(run.class_ids[prediction.label]),
        predicted=class_ids.index(run.class_ids[prediction.predicted]),
        scores=[scores.get(key, 0.0) for key in class_ids],
    )
