"""The teaching examples that look most like an object."""

from collections.abc import Sequence

import numpy as np

from db.words import Role
from db.workspace import Workspace
from engine.datasets.curation.snapshots import Example
from engine.training.features import FeatureStore

NEAREST = 3


class Neighbours:
    """By the frozen network's features, which every run leaves in the cache."""

    def __init__(self, workspace: Workspace, examples: Sequence[Example]) -> None:
        self._store = FeatureStore(workspace)
        regions = {example: example.region for example in examples if example.role is Role.TEACH}
        cached = self._store.cached(list(regions.values()))
        self._taught = [example for example, region in regions.items() if region in cached]
        self._vectors = np.array([cached[regions[e]] for e in self._taught]).reshape(
            -1, self._store.network.width
        )
        self._squares = (self._vectors**2).sum(axis=1)
        self._classes = np.array([example.class_id for example in self._taught])
        self._groups = np.array([example.group_id for example in self._taught])

    def of_class(self, example: Example, class_id: int) -> list[Example]:
        """Its own group is left out, as it was from the model that judged it."""
        if (own := self._store.cached([example.region]).get(example.region)) is None:
            return []
        rows = np.flatnonzero((self._classes == class_id) & (self._groups != example.group_id))
        farness = (self._squares - 2 * (self._vectors @ own))[rows]
        return [self._taught[row] for row in rows[np.argsort(farness)[:NEAREST]]]
