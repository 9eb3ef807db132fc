"""Runs on the objects that they share, scored against the labels of the latest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from db.errors import UserError
from db.words import Role
from engine.analysis.comparing.aligning import Side, judged_once, shared_by, sides_of
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.predictions import PredictionTable
from engine.ml.evaluation.differences import Difference, differences
from engine.ml.evaluation.intervals import Estimate, count_groups, estimates
from engine.ml.evaluation.metrics import score
from engine.training.records import RunInfo


@dataclass(frozen=True)
class Figures:
    """The part of a comparison that is slow to work out, and so is stored with the last run."""

    groups: int
    estimates: list[dict[str, Estimate]]
    differences: list[dict[str, Difference]]  # of each later run from the first
    confusions: list[list[list[int]]]


@dataclass(frozen=True)
class Pair:
    """An earlier run beside a later one. Classes are places in the comparison's list of them."""

    earlier: RunInfo
    later: RunInfo
    differences: dict[str, Difference]
    confusion: list[list[int]]  # the later's less the earlier's
    now_right: PredictionTable  # the later's answers
    now_wrong: PredictionTable
    relabelled: PredictionTable
    labels_before: dict[int, str]  # of those, by their ids
    excluded: PredictionTable  # as the earlier run had them
    added: int
    remasked: int


@dataclass(frozen=True)
class Comparison:
    runs: list[RunInfo]  # the oldest first
    role: Role | None  # None for outside scores alone, which judge all films alike
    classes: list[str]
    colours: list[int]
    positive: int | None
    shared: list[PredictionTable]  # for each run, the same objects in the same order
    groups: int
    estimates: list[dict[str, Estimate]]
    pairs: list[Pair]  # the first run with each of the others
    unscored: list[int]  # for each run, the labelled films that it has no score for

    @property
    def deciding_figure(self) -> str:
        """Name the one figure to test, since among many, one would differ by chance."""
        return "balanced_accuracy" if self.positive is None else "f1"


def shared_roles(runs: Sequence[RunMetrics]) -> list[Role]:
    """List the roles of which all the runs predicted some of the same objects, test first."""

    def find() -> list[Role]:
        roles = (Role.TEST, Role.TEACH)
        return [role for role in roles if shared_by([judged_once(m, role) for m in runs])[0]]

    last = max(runs, key=lambda metrics: metrics.run.id)
    return last.stored(list[Role], find, "roles", sorted(metrics.run.id for metrics in runs))


def compare_runs(runs: Sequence[RunMetrics], role: Role | None = None) -> Comparison:
    runs = sorted(runs, key=lambda metrics: metrics.run.id)
    role = _checked_role(runs, role)
    sides = sides_of(runs)
    infos = [side.run for side in sides]
    # A class has the name and the colour that the latest run with it gave it.
    names = {k: name for run in infos for k, name in zip(run.class_ids, run.classes, strict=True)}
    colours = {k: hue for run in infos for k, hue in zip(run.class_ids, run.colours, strict=True)}
    class_ids = sorted(names, key=lambda key: names[key].casefold())
    classes = {key: names[key] for key in class_ids}
    positives = {None if run.positive is None else run.class_ids[run.positive] for run in infos}
    if any(run.is_outside for run in infos):  # their finding stands for a run that names none
        positives.discard(None)
    positive = class_ids.index(key) if len(positives) == 1 and (key := positives.pop()) else None
    shared = _against_last_labels(
        shared_by([side.in_classes(judged_once(side.metrics, role), class_ids) for side in sides])
    )
    basis = [(run.id, run.class_ids) for run in infos], class_ids, role, positive
    figures = runs[-1].stored(Figures, lambda: _figures(shared, positive), "compared", *basis)
    return Comparison(
        runs=infos,
        role=role,
        classes=list(classes.values()),
        colours=[colours[key] for key in class_ids],
        positive=positive,
        shared=shared,
        groups=figures.groups,
        unscored=[len(metrics.unscored) for metrics in runs],
        estimates=figures.estimates,
        pairs=[_pair(sides, shared, figures, later, classes) for later in range(1, len(sides))],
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


def _against_last_labels(shared: list[PredictionTable]) -> list[PredictionTable]:
    last = shared[-1]
    truth = {"place": last.place, "label": last.label}
    return [*(own.changed(last.objects, **truth) for own in shared[:-1]), last]


def _figures(shared: list[PredictionTable], positive: int | None) -> Figures:
    first, *later = answers = [own.answers for own in shared]
    return Figures(
        count_groups(first.groups),
        [estimates(own, positive) for own in answers],
        [differences(first, own, positive) for own in later],
        [score(own.labels, own.predicted, own.scores.shape[1]).confusion for own in answers],
    )


def _pair(
    sides: list[Side],
    shared: list[PredictionTable],
    figures: Figures,
    place: int,
    classes: dict[int, str],
) -> Pair:
    """Set the run at this place beside the first."""
    earlier, later, after = sides[0], sides[place], shared[place]
    was_right, is_right = shared[0].right, after.right
    old, new = earlier.metrics.objects, later.metrics.objects
    old_rows = old.rows_of(new.columns.object_id)
    kept = np.flatnonzero(old_rows >= 0)
    changed = kept[earlier.class_ids(old_rows[kept]) != later.class_ids(kept)]
    # A fix to a teaching label shows even while the test images are being compared.
    was, now = judged_once(earlier.metrics), judged_once(later.metrics)
    relabelled = now[np.isin(now.place, changed)]
    before = [classes[key] for key in earlier.class_ids(old_rows[relabelled.place]).tolist()]
    return Pair(
        earlier=earlier.run,
        later=later.run,
        differences=figures.differences[place - 1],
        confusion=np.subtract(figures.confusions[place], figures.confusions[0]).tolist(),
        now_right=after[is_right & ~was_right],
        now_wrong=after[was_right & ~is_right],
        relabelled=later.in_classes(relabelled, list(classes)),
        labels_before=dict(zip(relabelled.object_id.tolist(), before, strict=True)),
        excluded=earlier.in_classes(was[new.rows_of(was.object_id) < 0], list(classes)),
        added=len(old_rows) - len(kept),
        remasked=int((old.columns.mask[old_rows[kept]] != new.columns.mask[kept]).sum()),
    )


def moved_in_cell(comparison: Comparison, pair: Pair, label: int, answer: int) -> PredictionTable:
    """List the later run's answers for the objects that only one of the two has in this cell."""
    old, new = comparison.shared[0], comparison.shared[comparison.runs.index(pair.later)]
    return new.take((new.label == label) & ((old.predicted == answer) != (new.predicted == answer)))
