"""The teaching examples that look most like an object."""

from dataclasses import replace

import numpy as np

from db.workspace import Workspace
from engine.analysis.results.objects import RunObjects
from engine.datasets.curation.snapshots import Example
from engine.ml.masks.feature_specs import POSED, FeatureSpec
from engine.training.features import FeatureStore
from engine.training.outlines import Outliner

NEAREST = 3
MOST_OF_A_CLASS = 1000  # teaching examples that are searched, spread evenly over a larger class


class Neighbours:
    """Finds nearest examples by the frozen network's features, which every run caches."""

    def __init__(self, workspace: Workspace, objects: RunObjects) -> None:
        self._store, self._outliner = FeatureStore(workspace), Outliner(workspace)
        examples = list(objects.examples(_searched(objects)))
        outlined = self._outliner.with_outlines(examples, compute=False)
        regions = {e: each.region for e, each in zip(examples, outlined, strict=True)}
        self._spec: FeatureSpec | None = None
        if not (cached := self._store.cached(list(regions.values()))):
            self._spec = replace(POSED, patches=None)  # as a stored run may have seen them
            cached = self._store.cached(list(regions.values()), self._spec)
        self._taught = [example for example, region in regions.items() if region in cached]
        self._vectors = np.array([cached[regions[e]] for e in self._taught]).reshape(
            -1, self._store.network.width
        )
        self._squares = (self._vectors**2).sum(axis=1)
        self._classes = np.array([example.class_id for example in self._taught])
        self._groups = np.array([example.group_id for example in self._taught])

    def of_class(self, example: Example, class_id: int) -> list[Example]:
        """Find an object's nearest examples of a class, outside its own group."""
        region = self._outliner.with_outlines([example], compute=False)[0].region
        if (own := self._store.cached([region], self._spec).get(region)) is None:
            return []
        rows = np.flatnonzero((self._classes == class_id) & (self._groups != example.group_id))
        farness = (self._squares - 2 * (self._vectors @ own))[rows]
        return [self._taught[row] for row in rows[np.argsort(farness)[:NEAREST]]]


def _searched(objects: RunObjects) -> np.ndarray:
    rows = np.flatnonzero(~objects.columns.is_test)
    class_of = objects.columns.class_id[rows]
    classes = (rows[class_of == key] for key in np.unique(class_of))
    spread = np.linspace(0, 1, MOST_OF_A_CLASS, endpoint=False) + 0.5 / MOST_OF_A_CLASS
    return np.unique([own[(spread * len(own)).astype(int)] for own in classes])
