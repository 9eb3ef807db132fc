"""Brings runs to the same classes and the same objects, so that they can be compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from db.errors import UserError
from db.words import FINAL, Role
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.predictions import PredictionTable
from engine.training.records import RunInfo


@dataclass(frozen=True)
class Side:
    """A run in a comparison, where some of its classes may count as one."""

    metrics: RunMetrics
    run: RunInfo  # with the id that each of its classes counts as
    counts_as: Mapping[int, int]  # for each class of its snapshot

    def class_ids(self, rows: np.ndarray) -> np.ndarray:
        """Give the class that some of its objects count as."""
        own = self.metrics.objects.columns.class_id[rows]
        keys = np.array(sorted(self.counts_as))
        heirs = [self.counts_as[key] for key in keys]
        return np.asarray(np.take(heirs, np.searchsorted(keys, own)))

    def in_classes(self, predictions: PredictionTable, class_ids: list[int]) -> PredictionTable:
        """Renumber the classes as places in `class_ids`. One that the run lacks scores nothing."""
        if self.run.class_ids == class_ids:
            return predictions
        places = np.array([class_ids.index(key) for key in self.run.class_ids])
        return predictions.changed(
            label=places[predictions.label],
            predicted=places[predictions.predicted],
            scores=predictions.scores @ np.eye(len(class_ids))[places],
        )


def sides_of(runs: Sequence[RunMetrics]) -> list[Side]:
    """Join the classes that were merged before the last run, or that outside scores pool."""
    sides = [_as_merged(metrics, runs[-1]) for metrics in runs]
    if pooled := next((s.run for s in sides if s.run.is_outside and s.run.class_ids[1] < 0), None):
        return [_against_the_rest(side, pooled) for side in sides]
    return sides


def judged_once(metrics: RunMetrics, role: Role | None = None) -> PredictionTable:
    """Pick one prediction for each object of a role, or of both, in the order of their ids."""
    every, objects = metrics.predictions, metrics.objects.columns
    row_of = np.full(len(objects.object_id), -1, np.int32)
    rows = np.flatnonzero(~every.is_test | (every.fold == FINAL))
    row_of[every.place[rows]] = rows
    wanted = (
        row_of >= 0 if role is None else (row_of >= 0) & (objects.is_test == (role is Role.TEST))
    )
    return every[row_of[wanted]]


def shared_by(tables: Sequence[PredictionTable]) -> list[PredictionTable]:
    """Keep the objects that all the tables have, each of which is in the order of their ids."""
    ids = [table.object_id for table in tables]
    everywhere = np.bincount(np.concatenate(ids)) == len(tables)
    return [table[everywhere[own]] for table, own in zip(tables, ids, strict=True)]


def _as_merged(metrics: RunMetrics, last: RunMetrics) -> Side:
    """Join the classes that were merged before the last run, or a merge would look like a gain."""

    def heir(key: int) -> int | None:
        if key in last.run.class_ids:
            return key
        return heir(last.merges[key]) if key in last.merges else None

    ids = {key: heir(key) or key for key in metrics.run.class_ids}
    own = metrics.objects.columns.class_id
    labelled = (np.flatnonzero(np.bincount(own - own.min())) + own.min()).tolist()
    run = replace(metrics.run, class_ids=[*ids.values()])
    return Side(metrics, run, {key: ids.get(key, key) for key in labelled})


def _against_the_rest(side: Side, pooled: RunInfo) -> Side:
    """Join all classes but one, as the outside scores of `pooled` do."""
    run = side.run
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
    counts_as = {key: pooled.class_ids[pooled.place_of(to)] for key, to in side.counts_as.items()}
    return Side(side.metrics, joined, counts_as)
