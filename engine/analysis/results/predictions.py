"""A run's predictions as arrays. Only those that are shown are made into rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress

import numpy as np
from sqlalchemy import exists, select

from db.tables import Prediction, Run
from db.words import FINAL, MaskOrigin, Role, Split, Verdict
from db.workspace import Workspace
from engine.analysis.results.objects import RunObjects, load_objects
from engine.basics.batches import IDS_A_QUERY
from engine.basics.columns import LazyList
from engine.datasets.curation.snapshots import Example, thaw
from engine.ml.evaluation.weighted import LabelledPredictions
from engine.platform.derived import Array
from engine.training.methods.registry import METHODS, SOURCE_HELD_OUT
from engine.training.records import RunInfo, require_results

SPLITS, VERDICTS = list(Split), list(Verdict)
ROLES = {
    Split.TABLE: Role.TEST,
    Split.EXTERNAL: Role.TEST,
    Split.OUT_OF_FOLD: Role.TEACH,
    Split.HOLDOUT: Role.TEACH,
}


@dataclass(frozen=True, slots=True)
class PredictionRow:
    """One model's answer for one object. Classes are places in the run's list of them."""

    example: Example
    split: Split
    fold: int
    label: int
    predicted: int
    scores: list[float]
    reliability: float
    verdict: Verdict

    @property
    def right(self) -> bool:
        return self.label == self.predicted


@dataclass(frozen=True)
class PredictionColumns:
    place: Array  # of its object, among the run's
    split: Array  # a place in SPLITS
    fold: Array
    label: Array
    predicted: Array
    scores: Array  # (predictions, classes)
    reliability: Array
    verdict: Array  # a place in VERDICTS


class _Column:
    """Gives a table's rows of the column that has its name, of predictions or else of objects."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, table: "PredictionTable", owner: type) -> np.ndarray:
        if hasattr(table.columns, self._name):
            column: np.ndarray = getattr(table.columns, self._name)
            return column if table.rows is None else column.take(table.rows, axis=0)
        column = getattr(table.objects.columns, self._name)
        return np.asarray(column.take(table.place))


class PredictionTable(LazyList[PredictionRow]):
    """Some of a method's predictions, in some order. Index it by a mask or by numbers for fewer."""

    place, split, fold, label, predicted = (_Column(), _Column(), _Column(), _Column(), _Column())
    scores, reliability, verdict = _Column(), _Column(), _Column()
    object_id, image_id, group_id, is_test = _Column(), _Column(), _Column(), _Column()
    erased = _Column()

    def __init__(
        self, objects: RunObjects, columns: PredictionColumns, rows: np.ndarray | None = None
    ) -> None:
        self.objects, self.columns, self.rows = objects, columns, rows

    def __len__(self) -> int:
        return len(self.columns.place if self.rows is None else self.rows)

    def take(self, rows: np.ndarray | slice) -> "PredictionTable":
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        return PredictionTable(self.objects, self.columns, self.row_numbers[rows])

    def load(self) -> list[PredictionRow]:
        columns = (getattr(self, field.name).tolist() for field in fields(PredictionColumns)[1:])
        return [
            PredictionRow(example, SPLITS[split], fold, label, answer, scores, sure, VERDICTS[said])
            for example, split, fold, label, answer, scores, sure, said in zip(
                self.objects.examples(self.place), *columns, strict=True
            )
        ]

    def changed(self, objects: RunObjects | None = None, **new: np.ndarray) -> "PredictionTable":
        """Make a table with other values in some columns."""
        kept = (field.name for field in fields(PredictionColumns) if field.name not in new)
        columns = replace(self.columns, **{name: getattr(self, name) for name in kept}, **new)
        return PredictionTable(objects or self.objects, columns)

    @property
    def row_numbers(self) -> np.ndarray:
        """The numbers of its rows among all predictions of the method."""
        return np.arange(len(self)) if self.rows is None else self.rows

    @property
    def right(self) -> np.ndarray:
        return np.asarray(self.label == self.predicted)

    @property
    def answers(self) -> LabelledPredictions:
        labels, predicted = self.label.astype(int), self.predicted.astype(int)
        return LabelledPredictions(labels, predicted, self.scores, self.group_id)

    def detail(self, name: str) -> tuple[list[str], np.ndarray]:
        """Give the values of one of the objects' details, and each row's place among them."""
        detail = self.objects.details[name]
        return detail.values, detail.codes.take(self.place)

    def commonest_source(self) -> str:
        names, codes = self.detail("source")
        return names[np.bincount(codes).argmax()]

    def has_verdict(self, verdict: Verdict) -> np.ndarray:
        return np.asarray(self.verdict == VERDICTS.index(verdict))

    def in_split(self, split: Split) -> "PredictionTable":
        return self.take(self.split == SPLITS.index(split))

    def counted_in(self, split: Split) -> "PredictionTable":
        """Pick one prediction for each object of the split: every model judges the test objects."""
        own = self.in_split(split)
        return own if ROLES[split] is Role.TEACH else own.take(own.fold == FINAL)

    def of_folds(self, split: Split) -> "PredictionTable":
        """Pick the predictions of a split that are not the final model's."""
        own = self.in_split(split)
        return own.take(own.fold != FINAL)

    def by_fold(self, split: Split) -> dict[int, "PredictionTable"]:
        own = self.of_folds(split)
        folds = own.fold
        return {n: own.take(folds == n) for n in np.flatnonzero(np.bincount(folds)).tolist()}

    def in_cell(self, label: int, predicted: int) -> "PredictionTable":
        """Pick the objects behind one cell of a confusion matrix."""
        return self.take((self.label == label) & (self.predicted == predicted))

    def mistakes(self) -> "PredictionTable":
        return self.take(~self.right).mistakes_first()

    def mistakes_first(self) -> "PredictionTable":
        """Sort the mistakes first, and the surest of them before the others."""
        return self.take(np.lexsort((-self.reliability, self.right)))


class Methods(Mapping[str, PredictionTable]):
    """The predictions of each method, with the given masks. The main method is first.

    All are in the same order. Each is read when it is first asked for.
    """

    def __init__(self, workspace: Workspace, run: RunInfo) -> None:
        self.objects = load_objects(workspace, run)
        self._workspace, self._run = workspace.unrestricted(), run

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._names if name != SOURCE_HELD_OUT)

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __getitem__(self, method: str) -> PredictionTable:
        if method not in iter(self):
            raise KeyError(method)
        return self._table(method)

    def with_sources_held_out(self) -> PredictionTable | None:
        """Read the main method's answers on each source, from a model that did not learn there."""
        return self._table(SOURCE_HELD_OUT) if self.has_sources_held_out else None

    @property
    def has_sources_held_out(self) -> bool:
        return SOURCE_HELD_OUT in self._names

    @cached_property
    def _names(self) -> list[str]:
        """The methods that have predictions. A small run's last ones come after its results."""
        ours = exists().where(Prediction.run_id == self._run.id)
        known = list(
            dict.fromkeys(filter(None, (self._run.main_method, *METHODS, SOURCE_HELD_OUT)))
        )
        query = select(*(ours.where(Prediction.method == name) for name in known))
        with self._workspace.db.read() as session:
            return list(compress(known, session.execute(query).one()))

    def _table(self, method: str) -> PredictionTable:
        key = ("predictions", method)
        columns = self.objects.store.get(PredictionColumns, key, lambda: self._read(method))
        return PredictionTable(self.objects, columns)

    def _read(self, method: str) -> PredictionColumns:
        names = ("object_id", "split", "fold", "predicted", "scores", "reliability", "verdict")
        query = (
            select(*Prediction.__table__.c[names])
            .filter_by(run_id=self._run.id, method=method, mask_origin=MaskOrigin.GIVEN)
            .order_by(Prediction.id)
            .execution_options(yield_per=IDS_A_QUERY)
        )
        parts = []
        with self._workspace.db.read() as session:
            for rows in session.connection().execute(query).partitions():
                ids, splits, folds, answers, scores, sure, verdicts = zip(*rows, strict=True)
                parts.append(
                    (
                        np.array(ids),
                        np.array([*map(SPLITS.index, splits)], np.int8),
                        np.array(folds, np.int16),
                        np.array(answers, np.int16),
                        np.array(scores, float),
                        np.array(sure, float),
                        np.array([*map(VERDICTS.index, verdicts)], np.int8),
                    )
                )
        object_ids, split, fold, *answer = map(np.concatenate, zip(*parts, strict=True))
        place = self.objects.rows_of(object_ids)
        label = labels_of(self._run, self.objects.columns.class_id[place])
        return PredictionColumns(place, split, fold, label, *answer)


def labels_of(run: RunInfo, class_ids: np.ndarray) -> np.ndarray:
    """Turn classes' ids into places in the run's list of classes."""
    present, which = np.unique(class_ids, return_inverse=True)
    return np.array([run.place_of(key) for key in present.tolist()], np.int16)[which]


def load_examples(workspace: Workspace, run: RunInfo) -> list[Example]:
    with workspace.db.read() as session:
        return thaw(session, session.get_one(Run, run.id).snapshot)


def load_methods(workspace: Workspace, run: RunInfo) -> Methods:
    require_results(run)
    return Methods(workspace, run)
