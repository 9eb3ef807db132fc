"""Label suggestions and similar images, from frozen features and with no training run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete, func, select

from db.database import insert_rows
from db.tables import Edit, Image, LabelSuggestion, Object, Picture
from db.words import Layout, Role, Status
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.progress import Progress
from engine.datasets.curation.datasets import Dataset, get_dataset
from engine.datasets.curation.objects import live_objects
from engine.datasets.curation.states import may_be_suggested
from engine.datasets.pictures.regions import Region
from engine.ml.arrays import Floats
from engine.ml.heads.logistic import fit_logistic
from engine.ml.heads.predictions import Predictions
from engine.ml.masks.rle import Box
from engine.training.features import FeatureStore

EXAMPLES_NEEDED = 2
EXAMPLES_USED = 30  # of each class, so that a refit stays instant
PENALTY = 10.0
OBJECTS_A_STEP = 4
CERTAINTY_DIGITS = 2


@dataclass(frozen=True)
class Candidate:
    object_id: int
    image_id: int
    region: Region
    teaches: int | None  # its class, if it is an example of one
    wants_label: bool


class LabelSuggester:
    """Suggests labels in one dataset, in short steps so that a click never waits long."""

    def __init__(self, workspace: Workspace, dataset_id: int, store: FeatureStore) -> None:
        self._workspace, self._store = workspace, store
        self.dataset_id = dataset_id
        self._read_at: tuple[Dataset, int | None] | None = None
        self._items: list[Candidate] = []
        self._vectors: dict[Region, Floats] = {}
        self._written: dict[int, tuple[int, float]] | None = None

    def step(
        self, upcoming: Sequence[int], progress: Progress, *, everything: bool = False
    ) -> bool:
        """Extract a few features, and refresh the suggestions. False if there was nothing to do.

        `upcoming` images come first. With `everything`, objects that need no suggestion are
        extracted too, for `similar`.
        """
        with self._workspace.db.read() as session:
            if not (everything or get_dataset(session, self.dataset_id).suggest_labels):
                return False  # following a large dataset would cost seconds at every edit
        changed = self._read()
        examples = self._examples()
        rank = {image_id: place for place, image_id in enumerate(upcoming)}
        waiting = [item for item in self._items if item.wants_label] if examples else []
        waiting.sort(key=lambda item: rank.get(item.image_id, len(rank)))
        soon = sum(item.image_id in rank for item in waiting)
        # Two of each class make a first guess possible, and then the next images get theirs.
        firsts = [item for items in examples for item in items[:EXAMPLES_NEEDED]] if waiting else []
        others = [item for items in examples for item in items] if waiting else []
        wanted = [
            *firsts,
            *waiting[:soon],
            *others,
            *waiting[soon:],
            *(self._items if everything else []),
        ]
        missing = dict.fromkeys(item.region for item in wanted if item.region not in self._vectors)
        if batch := list(missing)[:OBJECTS_A_STEP]:
            self._vectors = self._vectors | self._store.extract(batch, progress)
        if changed or batch:
            ready = all(item.region in self._vectors for item in firsts)
            self._write(self._guess(examples, waiting) if ready and waiting else {})
        return bool(batch)

    def similar(self, image_id: int) -> tuple[list[int], float]:
        """Rank images by similarity to this one, and give the share compared so far."""
        items, vectors = self._items, self._vectors  # another thread may replace them meanwhile
        known = [item for item in items if item.region in vectors]
        share = len(known) / len(items) if items else float(self._read_at is not None)
        own = [item.image_id == image_id for item in known]
        if not any(own):
            return [], share
        matrix = np.stack([vectors[item.region] for item in known])
        matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
        nearest = np.argsort(-(matrix @ matrix[own].T).max(axis=1), kind="stable")
        return list(dict.fromkeys([image_id, *(known[row].image_id for row in nearest)])), share

    def _read(self) -> bool:
        """Catch up with the dataset, and say whether anything may have changed."""
        with self._workspace.db.read() as session:
            dataset = get_dataset(session, self.dataset_id)
            moment = (dataset, session.scalar(select(func.max(Edit.id))))
            if moment == self._read_at:
                return False
            columns = (
                Object.id,
                Object.image_id,
                Object.class_id,
                Object.status,
                Object.box,
                Object.mask_digest,
            )
            query = live_objects(
                dataset.id,
                *columns,
                Image.layout,
                Image.role,
                Picture.digest,
                Picture.file,
                may_be_suggested(dataset).label("offered"),
            )
            rows = session.execute(query.join(Picture).order_by(Object.id)).all()
        items = []
        for row in rows:
            shape = (Box(*row.box) if row.box else None, row.mask_digest)
            region = Region(
                row.layout,
                row.digest,
                row.file,
                *((None, None) if row.layout is Layout.FILM else shape),
            )
            active = row.status is Status.ACTIVE
            teaches = row.class_id if active and row.role is Role.TEACH else None
            wants_label = (
                bool(row.offered) and row.class_id is None and row.status is not Status.EXCLUDED
            )
            items.append(Candidate(row.id, row.image_id, region, teaches, wants_label))
        kept = {
            item.region: self._vectors[item.region]
            for item in items
            if item.region in self._vectors
        }
        self._vectors = kept | self._store.cached(
            [item.region for item in items if item.region not in kept]
        )
        self._items, self._read_at = items, moment
        return True

    def _examples(self) -> list[list[Candidate]]:
        """Pick the examples of each class that has enough, if at least two classes have."""
        by_class = defaultdict(list)
        for item in self._items:
            if item.teaches is not None:
                by_class[item.teaches].append(item)
        enough = [
            items[-EXAMPLES_USED:] for items in by_class.values() if len(items) >= EXAMPLES_NEEDED
        ]
        return enough if len(enough) > 1 else []

    def _guess(
        self, examples: list[list[Candidate]], waiting: list[Candidate]
    ) -> dict[int, tuple[int, float]]:
        taught = [
            (place, item)
            for place, items in enumerate(examples)
            for item in items
            if item.region in self._vectors
        ]
        asked = [item for item in waiting if item.region in self._vectors]
        if not asked:
            return {}
        features = np.stack([self._vectors[item.region] for _, item in taught])
        labels = np.array([place for place, _ in taught])
        head = fit_logistic(features, labels, len(examples), penalty=PENALTY, balanced=True)
        scores = head.scores(np.stack([self._vectors[item.region] for item in asked]))
        return {
            item.object_id: (
                examples[row.argmax()][0].teaches or 0,
                round(float(margin), CERTAINTY_DIGITS),
            )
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
                ours = select(Object.id).join(Image).where(Image.dataset_id == self.dataset_id)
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
