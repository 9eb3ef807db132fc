"""Finds the images that are most like a given one, by their objects' frozen features."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select

from db.tables import Edit, Object
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.progress import Progress
from engine.datasets.pictures.regions import Region
from engine.inference.assist.candidates import OBJECTS_A_STEP, candidates, read
from engine.ml.arrays import Floats, Ints
from engine.training.features import FeatureStore

MOST_RANKED = 1000  # objects
ROWS_A_PRODUCT = 4096


@dataclass(frozen=True)
class _Compared:
    """A dataset's objects as of one edit. The vectors are filled in as they come."""

    last_edit: int | None
    image_ids: Ints
    vectors: Floats  # of unit length, in half precision
    missing: dict[Region, list[int]]  # the rows that are still 0

    def fill(self, found: dict[Region, Floats]) -> None:
        for region, vector in found.items():
            self.vectors[self.missing[region]] = vector / np.linalg.norm(vector)
            del self.missing[region]


class SimilarImages:
    """Looks at one dataset's objects, in short steps so that a click never waits long."""

    def __init__(self, workspace: Workspace, dataset_id: int, store: FeatureStore) -> None:
        self._workspace, self._store = workspace, store
        self.dataset_id = dataset_id
        self._compared: _Compared | None = None

    def step(self, progress: Progress) -> bool:
        """Extract a few features. False if there was nothing to do."""
        compared = self._compared = self._caught_up()
        if batch := next(in_batches(compared.missing, OBJECTS_A_STEP), []):
            compared.fill(self._store.extract(batch, progress))
        return bool(batch)

    def most_like(self, image_id: int) -> tuple[list[int], float]:
        """Rank images by similarity to this one, and give the share compared so far."""
        if (compared := self._compared) is None:  # another thread may replace it meanwhile
            return [], 0
        share = 1 - len(compared.missing) / max(len(compared.image_ids), 1)
        own = compared.vectors[compared.image_ids == image_id].astype(np.float32)
        if not len(own := own[own.any(axis=1)]):
            return [], share
        parts = np.array_split(compared.vectors, 1 + len(compared.vectors) // ROWS_A_PRODUCT)
        nearness = np.concatenate([(part.astype(np.float32) @ own.T).max(axis=1) for part in parts])
        known = np.flatnonzero(nearness)
        nearest = known[np.argsort(-nearness[known], kind="stable")[:MOST_RANKED]]
        return list(dict.fromkeys([image_id, *compared.image_ids[nearest].tolist()])), share

    def _caught_up(self) -> _Compared:
        with self._workspace.db.read() as session:
            last_edit = session.scalar(select(func.max(Edit.id)))
            if self._compared and self._compared.last_edit == last_edit:
                return self._compared
            items = read(session, candidates(self.dataset_id).order_by(Object.id))
        vectors = np.zeros((len(items), self._store.network.width), np.float16)
        compared = _Compared(
            last_edit, np.array([item.image_id for item in items], int), vectors, {}
        )
        for row, item in enumerate(items):
            compared.missing.setdefault(item.region, []).append(row)
        for some in in_batches(list(compared.missing)):
            compared.fill(self._store.cached(some))
        return compared
