"""The teaching examples that look most like an object."""

from dataclasses import dataclass, replace

import numpy as np

from db.workspace import Workspace
from engine.analysis.results.objects import RunObjects
from engine.datasets.curation.snapshots import Example
from engine.ml.masks.feature_specs import FILM_IN_FLOAT, POSED
from engine.platform.derived import Array
from engine.training.features import FeatureStore
from engine.training.outlines import with_known_outlines

NEAREST = 3
# The features that a stored run may have left in the cache: the usual ones, or those of 0.1.0.
SPECS = (None, replace(POSED, patches=None), FILM_IN_FLOAT)


@dataclass(frozen=True)
class Searched:
    rows: Array  # among the run's objects
    vectors: Array
    spec: int  # a place in SPECS


class Neighbours:
    """Finds nearest examples by the frozen network's features, which every run caches."""

    def __init__(self, workspace: Workspace, objects: RunObjects) -> None:
        self._objects = objects
        self._workspace, self._store = workspace, FeatureStore(workspace)
        key = ("neighbours", self._store.cache.extractor)
        if (searched := objects.store.read(Searched, key)) is None:
            searched = self._read(rows := objects.some_taught())
            if len(searched.rows) == len(rows):  # or else the cache may have more later
                objects.store.write(Searched, key, searched)
        self._rows, self._vectors = searched.rows, searched.vectors
        self._spec = SPECS[searched.spec]
        self._squares = (self._vectors**2).sum(axis=1)

    def of_class(self, example: Example, class_id: int) -> list[Example]:
        """Find an object's nearest examples of a class, outside its own group."""
        region = with_known_outlines(self._workspace, [example])[0].region
        if (own := self._store.cached([region], self._spec).get(region)) is None:
            return []
        columns = self._objects.columns
        classes, groups = columns.class_id[self._rows], columns.group_id[self._rows]
        fits = (classes == class_id) & (groups != example.group_id)
        farness = (self._squares - 2 * (self._vectors @ own))[fits]
        return list(self._objects.examples(self._rows[fits][np.argsort(farness)[:NEAREST]]))

    def _read(self, rows: np.ndarray) -> Searched:
        examples = with_known_outlines(self._workspace, list(self._objects.examples(rows)))
        regions = [example.region for example in examples]
        each = [self._store.cached(regions, spec) for spec in SPECS]
        spec, cached = max(enumerate(each), key=lambda pair: len(pair[1]))
        vectors = np.array([cached[region] for region in regions if region in cached])
        found = np.array([region in cached for region in regions], bool)
        return Searched(rows[found], vectors.reshape(-1, self._store.network.width), spec)
