"""Runs on the objects that they share, scored against the labels of the latest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from db.errors import UserError
from db.words import Role
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.predictions import PredictionRow, answers_of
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
    role: Role | None  # None for outside scores alone, which judge all films alike
    classes: list[str]
    colours: list[int]
    positive: int | None
    shared: list[list[PredictionRow]]  # for each run, the same objects in the same order
    estimates: list[dict[str, Estimate]]
    pairs: list[Pair]  # the first run with each of the others
    unscored: list[int]  # for each run, the labelled films that it has no score for

    @property
    def deciding_figure(self) -> str:
        """Name the one figure to test, since among many, one would differ by chance."""
        return "balanced_accuracy" if self.positive is None else "f1"


def shared_roles(runs: Sequence[RunMetrics]) -> list[Role]:
    """List the roles of which all the runs predicted some of the same objects, test first."""
    return [
        role
        for role in (Role.TEST, Role.TEACH)
        if set.intersection(*(set(_by_object(each, each.run.class_ids, role)) for each in runs))
    ]


def compare_runs(runs: Sequence[RunMetrics], role: Role | None = None) -> Comparison:
    runs = sorted(runs, key=lambda metrics: metrics.run.id)
    role = _checked_role(runs, role)
    runs = [_as_merged(metrics, runs[-1]) for metrics in runs]
    if pooled := next((m.run for m in runs if m.run.is_outside and m.run.class_ids[1] < 0), None):
        runs = [_against_the_rest(metrics, pooled) for metrics in runs]
    infos = [metrics.run for metrics in runs]
    # A class has the name and the colour that the latest run with it gave it.
    names = {k: name for run in infos for k, name in zip(run.class_ids, run.classes, strict=True)}
    colours = {k: hue for run in infos for k, hue in zip(run.class_ids, run.colours, strict=True)}
    class_ids = sorted(names, key=lambda key: names[key].casefold())
    classes = {key: names[key] for key in class_ids}
    positives = {None if run.positive is None else run.class_ids[run.positive] for run in infos}
    if any(run.is_outside for run in infos):  # their finding stands for a run that names none
        positives.discard(None)
    positive = class_ids.index(key) if len(positives) == 1 and (key := positives.pop()) else None
    shared = _shared(
        [_by_object(metrics, class_ids, *([role] if role else Role)) for metrics in runs]
    )
    return Comparison(
        runs=infos,
        role=role,
        classes=list(classes.values()),
        colours=[colours[key] for key in class_ids],
        positive=positive,
        shared=shared,
        unscored=[len(metrics.unscored) for metrics in runs],
        estimates=[estimates(answers_of(each), positive) for each in shared],
        pairs=[
            _pair(runs[0], later, shared[0], after, classes, positive)
            for later, after in zip(runs[1:], shared[1:], strict=True)
        ],
    )


def _checked_role(runs: Sequence[RunMetrics], role: Role | None) -> Role | None:
    if len({metrics.run.id for metrics in runs}) < max(len(runs), 2):
        raise UserError("Choose two or more different runs.")
    if len({metrics.run.dataset.id for metrics in runs}) > 1:
        raise UserError("Only runs of one dataset can be compared.")
    if any(len(metrics.run.parts) > 1 and metrics.run.is_lead for metrics in runs):
        raise UserError("A run of several findings is compared on one: name it with --finding.")
    merges = runs[-1].merges
    if len({merges.get(key := metrics.run.finding_id or 0, key) for metrics in runs}) > 1:
        raise UserError("These runs look for different findings.")
    if not (roles := shared_roles(runs)) or role not in (None, *roles):
        raise UserError("These runs were tested on none of the same objects.")
    return role if all(metrics.run.is_outside for metrics in runs) else role or roles[0]


def _as_merged(metrics: RunMetrics, last: RunMetrics) -> RunMetrics:
    """Join the classes that were merged before the last run, or a merge would look like a gain."""

    def heir(key: int) -> int | None:
        if key in last.run.class_ids:
            return key
        return heir(last.merges[key]) if key in last.merges else None

    ids = {key: heir(key) or key for key in metrics.run.class_ids}
    if list(ids.values()) == metrics.run.class_ids:
        return metrics
    examples = [
        replace(each, class_id=ids.get(each.class_id, each.class_id)) for each in metrics.examples
    ]
    return replace(metrics, run=replace(metrics.run, class_ids=[*ids.values()]), examples=examples)


def _against_the_rest(metrics: RunMetrics, pooled: RunInfo) -> RunMetrics:
    """Join all classes but one, as the outside scores of `pooled` do."""
    run = metrics.run
    if pooled.class_ids[0] not in run.class_ids or (
        run.is_outside and run.class_ids[run.positive or 0] != pooled.class_ids[0]
    ):
        raise UserError(f'Run {run.id} does not look for "{pooled.positive_name}".')
    places = [pooled.place_of(key) for key in run.class_ids]
    joined = replace(
        run,
        class_ids=[pooled.class_ids[place] for place in places],
        classes=[pooled.classes[place] for place in places],
        colours=[pooled.colours[place] for place in places],
        positive=places.index(0),
    )
    examples = [
        replace(each, class_id=pooled.class_ids[pooled.place_of(each.class_id)])
        for each in metrics.examples
    ]
    return replace(metrics, run=joined, examples=examples)


def _shared(by_run: list[dict[int, PredictionRow]]) -> list[list[PredictionRow]]:
    """Keep the objects that every run predicted, with the labels that the last run had."""
    truths = {key: by_run[-1][key] for key in sorted(set.intersection(*map(set, by_run)))}
    return [
        [replace(own[key], label=last.label, example=last.example) for key, last in truths.items()]
        for own in by_run
    ]


def _pair(
    earlier: RunMetrics,
    later: RunMetrics,
    before: list[PredictionRow],
    after: list[PredictionRow],
    classes: dict[int, str],
    positive: int | None,
) -> Pair:
    first, second = answers_of(before), answers_of(after)
    matrices = [score(a.labels, a.predicted, len(classes)).confusion for a in (second, first)]
    turned = [new for old, new in zip(before, after, strict=True) if old.right != new.right]
    old, new = ({e.object_id: e for e in each.examples} for each in (earlier, later))
    # A fix to a teaching label shows even while the test images are being compared.
    was, now = (_by_object(each, list(classes), Role.TEST, Role.TEACH) for each in (earlier, later))
    return Pair(
        earlier=earlier.run,
        later=later.run,
        differences=differences(first, second, positive),
        confusion=np.subtract(matrices[0], matrices[1]).tolist(),
        now_right=[p for p in turned if p.right],
        now_wrong=[p for p in turned if not p.right],
        relabelled=[
            (p, classes[old[key].class_id])
            for key, p in now.items()
            if key in old and old[key].class_id != new[key].class_id
        ],
        excluded=[p for key, p in was.items() if key not in new],
        added=len(new.keys() - old.keys()),
        remasked=sum(old[k].mask_digest != new[k].mask_digest for k in old.keys() & new.keys()),
    )


def moved_in_cell(
    comparison: Comparison, pair: Pair, label: int, answer: int
) -> list[PredictionRow]:
    """List the later run's answers for the objects that only one of the two has in this cell."""
    later = comparison.shared[comparison.runs.index(pair.later)]
    return [
        new
        for old, new in zip(comparison.shared[0], later, strict=True)
        if new.label == label and (old.predicted == answer) != (new.predicted == answer)
    ]


def _by_object(metrics: RunMetrics, class_ids: list[int], *roles: Role) -> dict[int, PredictionRow]:
    return {
        prediction.example.object_id: _translated(prediction, metrics.run, class_ids)
        for evaluation in metrics.evaluations
        for prediction in evaluation.predictions
        if prediction.example.role in roles
    }


def _translated(prediction: PredictionRow, run: RunInfo, class_ids: list[int]) -> PredictionRow:
    """Renumber the classes as places in `class_ids`. One that the run lacks scores nothing."""
    if run.class_ids == class_ids:
        return prediction
    scores = dict.fromkeys(class_ids, 0.0)
    for key, share in zip(run.class_ids, prediction.scores, strict=True):
        scores[key] += share
    return replace(
        prediction,
        label=class_ids.index(run.class_ids[prediction.label]),
        predicted=class_ids.index(run.class_ids[prediction.predicted]),
        scores=[scores[key] for key in class_ids],
    )
