"""Label suggestions, from frozen features and with no training run."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from db.database import insert_rows
from db.tables import Edit, Image, LabelSuggestion, Object
from db.words import Role, Status
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.progress import Progress
from engine.datasets.curation.classes import live_classes
from engine.datasets.curation.datasets import Dataset, get_dataset
from engine.datasets.curation.states import may_be_suggested
from engine.datasets.pictures.regions import Region
from engine.inference.assist.candidates import OBJECTS_A_STEP, Candidate, candidates, read
from engine.ml.arrays import Floats
from engine.ml.heads.logistic import fit_logistic
from engine.ml.heads.predictions import Predictions
from engine.training.features import FeatureStore

EXAMPLES_NEEDED = 2
EXAMPLES_USED = 30  # of each class, so that a refit stays instant
MOST_SUGGESTED = 2000  # at a time, for the same reason. Others follow as these get their labels
PENALTY = 10.0
CERTAINTY_DIGITS = 2


class LabelSuggester:
    """Suggests labels in one dataset, in short steps so that a click never waits long."""

    def __init__(self, workspace: Workspace, dataset_id: int, store: FeatureStore) -> None:
        self._workspace, self._store = workspace, store
        self._dataset_id = dataset_id
        self._read_at: tuple[Dataset, int | None, tuple[int, ...]] | None = None
        self._examples: dict[int, list[Candidate]] = {}  # by class
        self._waiting: list[Candidate] = []
        self._vectors: dict[Region, Floats] = {}
        self._written: dict[int, tuple[int, float]] | None = None

    def step(self, upcoming: Sequence[int], progress: Progress) -> bool:
        """Extract a few features, and refresh the suggestions. False if there was nothing to do.

        `upcoming` images come first.
        """
        changed = self._read(upcoming)
        rank = {image_id: place for place, image_id in enumerate(upcoming)}
        waiting = sorted(self._waiting, key=lambda item: rank.get(item.image_id, len(rank)))
        soon = sum(item.image_id in rank for item in waiting)
        # Two of each class make a first guess possible, and then the next images get theirs.
        firsts = [item for items in self._examples.values() for item in items[:EXAMPLES_NEEDED]]
        wanted = chain(firsts, waiting[:soon], *self._examples.values(), waiting[soon:])
        missing = dict.fromkeys(item.region for item in wanted if item.region not in self._vectors)
        if batch := list(missing)[:OBJECTS_A_STEP]:
            self._vectors |= self._store.cached(batch)  # the search for similar images adds some
            if unseen := [region for region in batch if region not in self._vectors]:
                self._vectors |= self._store.extract(unseen, progress)
        if changed or batch:
            ready = all(item.region in self._vectors for item in firsts)
            self._write(self._guess() if ready else {})
        return bool(batch)

    def _read(self, upcoming: Sequence[int]) -> bool:
        """Catch up with the dataset, and say whether anything may have changed."""
        with self._workspace.db.read() as session:
            dataset = get_dataset(session, self._dataset_id)
            if not dataset.suggest_labels:
                self._examples, self._waiting, self._read_at = {}, [], None
                return False
            beyond = tuple(upcoming) if len(self._waiting) >= MOST_SUGGESTED else ()
            moment = (dataset, session.scalar(select(func.max(Edit.id))), beyond)
            if moment == self._read_at:
                return False
            examples = _examples(session, dataset)
            waiting = _waiting(session, dataset, upcoming) if examples else []
        self._examples, self._waiting, self._read_at = examples if waiting else {}, waiting, moment
        regions = {item.region for item in chain(waiting, *self._examples.values())}
        kept = {region: self._vectors[region] for region in regions & self._vectors.keys()}
        self._vectors = kept | self._store.cached(list(regions - kept.keys()))
        return True

    def _guess(self) -> dict[int, tuple[int, float]]:
        taught = [
            (place, item)
            for place, items in enumerate(self._examples.values())
            for item in items
            if item.region in self._vectors
        ]
        asked = [item for item in self._waiting if item.region in self._vectors]
        if not asked:
            return {}
        class_ids = list(self._examples)
        features = np.stack([self._vectors[item.region] for _, item in taught])
        labels = np.array([place for place, _ in taught])
        head = fit_logistic(features, labels, len(class_ids), penalty=PENALTY, balanced=True)
        scores = head.scores(np.stack([self._vectors[item.region] for item in asked]))
        return {
            item.object_id: (class_ids[row.argmax()], round(float(margin), CERTAINTY_DIGITS))
            for item, row, margin in zip(
                asked, scores, Predictions.by_margin(scores).reliability, strict=True
            )
        }

    def _write(self, guesses: dict[int, tuple[int, float]]) -> None:
        """Store the suggestions that differ from the last time."""
        if guesses == self._written:
            return
        with self._workspace.db.write() as session:
            if self._written is None:
                ours = select(Object.id).join(Image).where(Image.dataset_id == self._dataset_id)
                session.execute(delete(LabelSuggestion).where(LabelSuggestion.object_id.in_(ours)))
            written = self._written or {}
            stale = [
                key
                for key in written.keys() | guesses.keys()
                if written.get(key) != guesses.get(key)
            ]
            for some in in_batches(stale):
                session.execute(delete(LabelSuggestion).where(LabelSuggestion.object_id.in_(some)))
            rows = [
                {"object_id": key, "class_id": guesses[key][0], "certainty": guesses[key][1]}
                for key in stale
                if key in guesses
            ]
            insert_rows(session, LabelSuggestion, rows)
        self._written = guesses


def _examples(session: Session, dataset: Dataset) -> dict[int, list[Candidate]]:
    """Pick the latest examples of each class that has enough, if at least two classes have."""
    query = candidates(dataset.id).where(Object.status == Status.ACTIVE, Image.role == Role.TEACH)
    latest = query.order_by(Object.id.desc()).limit(EXAMPLES_USED)
    enough = {
        row.id: items[::-1]
        for row in live_classes(session, dataset.id)
        if len(items := read(session, latest.where(Object.class_id == row.id))) >= EXAMPLES_NEEDED
    }
    return enough if len(enough) > 1 else {}


def _waiting(session: Session, dataset: Dataset, upcoming: Sequence[int]) -> list[Candidate]:
    """List the first objects that want a label, and those on the upcoming images."""
    query = candidates(dataset.id).where(
        may_be_suggested(dataset), Object.class_id.is_(None), Object.status != Status.EXCLUDED
    )
    first = read(session, query.order_by(Object.id).limit(MOST_SUGGESTED))
    return list(dict.fromkeys(first + read(session, query.where(Image.id.in_(upcoming)))))
