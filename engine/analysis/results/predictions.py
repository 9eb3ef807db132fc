"""A finished run's predictions, each beside the object as its snapshot had it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select

from db.tables import Prediction, Run
from db.words import FINAL, MaskOrigin, Role, Split, Verdict
from db.workspace import Workspace
from engine.datasets.curation.snapshots import Example, thaw
from engine.ml.evaluation.weighted import LabelledPredictions
from engine.training.methods.registry import SOURCE_HELD_OUT
from engine.training.records import RunInfo, require_results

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

    @property
    def counts_once(self) -> bool:
        """True for exactly one prediction of each object: every model judges the test objects."""
        return ROLES[self.split] is Role.TEACH or self.fold == FINAL


def load_examples(workspace: Workspace, run: RunInfo) -> list[Example]:
    with workspace.db.read() as session:
        return thaw(session, session.get_one(Run, run.id).snapshot)


class Methods(Mapping[str, list[PredictionRow]]):
    """The predictions of each method, with the given masks. The main method is first.

    All are in the same order. Each is read when it is first asked for.
    """

    def __init__(self, workspace: Workspace, run: RunInfo, snapshot: Sequence[Example]) -> None:
        self._workspace, self._run, self._snapshot = workspace, run, snapshot
        names = select(Prediction.method).filter_by(run_id=run.id).group_by(Prediction.method)
        with workspace.db.read() as session:
            stored = session.scalars(names.order_by(func.min(Prediction.id))).all()
        self._names = [name for name in stored if name != SOURCE_HELD_OUT]
        self._has_sources = SOURCE_HELD_OUT in stored
        self._read: dict[str, list[PredictionRow]] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, method: str) -> list[PredictionRow]:
        if method not in self._names:
            raise KeyError(method)
        if method not in self._read:
            self._read[method] = self._load(method)
        return self._read[method]

    def with_sources_held_out(self) -> list[PredictionRow]:
        """Read the main method's answers on each source, from a model that did not learn there."""
        return self._load(SOURCE_HELD_OUT) if self._has_sources else []

    def _load(self, method: str) -> list[PredictionRow]:
        examples = {example.object_id: example for example in self._snapshot}
        places = {key: self._run.place_of(key) for key in {e.class_id for e in self._snapshot}}
        columns = ("object_id", "split", "fold", "predicted", "scores", "reliability", "verdict")
        query = (
            select(*Prediction.__table__.c[columns])
            .filter_by(run_id=self._run.id, method=method, mask_origin=MaskOrigin.GIVEN)
            .order_by(Prediction.id)
        )
        with self._workspace.db.read() as session:
            return [
                PredictionRow(examples[key], split, fold, places[examples[key].class_id], *answer)
                for key, split, fold, *answer in session.connection().execute(query).all()
            ]


def load_methods(workspace: Workspace, run: RunInfo, snapshot: Sequence[Example] = ()) -> Methods:
    require_results(run)
    return Methods(workspace, run, snapshot or load_examples(workspace, run))


def counted_in(predictions: Sequence[PredictionRow], split: Split) -> list[PredictionRow]:
    """Pick one prediction for each object of the split."""
    return [p for p in predictions if p.split is split and p.counts_once]


def by_fold(predictions: Sequence[PredictionRow], split: Split) -> dict[int, list[PredictionRow]]:
    folds = defaultdict(list)
    for prediction in predictions:
        if prediction.split is split and prediction.fold != FINAL:
            folds[prediction.fold].append(prediction)
    return dict(sorted(folds.items()))


def answers_of(predictions: Sequence[PredictionRow]) -> LabelledPredictions:
    labels, predicted, groups = np.array(
        [(p.label, p.predicted, p.example.group_id) for p in predictions]
    ).T
    return LabelledPredictions(labels, predicted, np.array([p.scores for p in predictions]), groups)


def in_cell(
    predictions: Sequence[PredictionRow], split: Split, label: int, predicted: int
) -> list[PredictionRow]:
    """List the objects behind one cell of a confusion matrix."""
    inside = [p for p in predictions if (p.label, p.predicted) == (label, predicted)]
    return mistakes_first(counted_in(inside, split))


def mistakes(predictions: Sequence[PredictionRow], split: Split) -> list[PredictionRow]:
    return mistakes_first(counted_in([p for p in predictions if p.label != p.predicted], split))


def with_verdict(
    predictions: Sequence[PredictionRow], split: Split, verdict: Verdict
) -> list[PredictionRow]:
    return mistakes_first([p for p in counted_in(predictions, split) if p.verdict is verdict])


def on_table(predictions: Sequence[PredictionRow], image: int, fold: int) -> list[PredictionRow]:
    """List what one model made of the objects on one table."""
    return mistakes_first(p for p in predictions if (p.fold, p.example.image_id) == (fold, image))


def mistakes_first(predictions: Iterable[PredictionRow]) -> list[PredictionRow]:
    """Sort the mistakes first, and the surest of them before the others."""
    return sorted(predictions, key=lambda prediction: (prediction.right, -prediction.reliability))
