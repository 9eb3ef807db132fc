"""A run's films as its heads take them: projected onto components that no label has shaped."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from safetensors.numpy import load, save

from db.words import FINAL
from engine.basics.progress import Progress, part, silent
from engine.datasets.pictures.regions import Region
from engine.ml.arrays import Floats, Ints
from engine.ml.heads.components import COMPONENTS, MOST_ROWS, Components, fit_components
from engine.ml.masks.feature_specs import FeatureSpec
from engine.training.contract import Training
from engine.training.features import Features, FeatureStore
from engine.training.settings import Scheme

FILMS_AT_ONCE = 2000
FEW_FILMS = 10_000  # up to so many, a projection is small enough to keep for the next run


@dataclass(frozen=True)
class Projection:
    inputs: Floats  # (films, COMPONENTS)
    components: Components | None  # only for a model that the run may keep, as they are large


def averaged(
    store: FeatureStore, regions: Sequence[Region], specs: Sequence[FeatureSpec], progress: Progress
) -> Features:
    found = [
        store.of(regions, part(progress, done / len(specs), (done + 1) / len(specs)), spec)
        for done, spec in enumerate(specs)
    ]
    if len(found) == 1:
        return found[0]
    extracted = set[Region]().union(*(each.extracted for each in found))
    return Features(np.mean([each.vectors for each in found], axis=0), extracted)


class FilmFeatures:
    """Reads the films' features in batches, and never holds them all: they are 17 kB a film."""

    def __init__(
        self, training: Training[Any], specs: Sequence[FeatureSpec], progress: Progress
    ) -> None:
        self._store = FeatureStore(training.workspace, training.settings.network)
        self._regions, self._specs = training.regions, specs
        self._latest: tuple[bytes, Projection] | None = None
        self.are_few, self.extracted = len(self._regions) <= FEW_FILMS, 0
        # The leading features, which describe the whole film and not only its lungs.
        self.looks = np.empty((len(self._regions), self._store.network.width), np.float16)
        for rows, features in self._batches(progress):
            self.looks[rows] = features.vectors[:, : self.looks.shape[1]]
            self.extracted += len(features.extracted)

    def projection(self, training: Training[Any], model: int) -> Projection:
        """Project every film onto components of this model's teaching films."""
        sample = component_rows(training, model)
        if self._latest is None or self._latest[0] != sample.tobytes():
            self._latest = None  # frees its memory first
            whole = training.settings.scheme is Scheme.HOLDOUT or np.array_equal(
                sample, component_rows(training, FINAL)
            )
            slot = "projection", training.dataset_id, training.lacks_source, model
            found = self._kept(slot, sample, whole) if self.are_few else self._fit(sample, whole)
            self._latest = sample.tobytes(), found
        return self._latest[1]

    def _kept(self, slot: object, sample: Ints, whole: bool) -> Projection:
        """Reuse the last run's projection, if it was of these films and fitted to this sample."""
        cache, pictures = self._store.cache, [region.picture_digest for region in self._regions]
        made_of = COMPONENTS, [spec.key for spec in self._specs], pictures, sample.tolist(), whole
        fingerprint = hashlib.sha256(repr(made_of).encode()).digest()
        if data := cache.recall(slot, fingerprint):
            stored = load(data)
            return Projection(stored.pop("inputs"), Components(**stored) if whole else None)
        found = self._fit(sample, whole)
        data = save({"inputs": found.inputs, **(vars(found.components) if whole else {})})
        cache.remember(slot, fingerprint, data, pictures[0])
        return found

    def _fit(self, sample: Ints, whole: bool) -> Projection:
        rows = averaged(self._store, [self._regions[row] for row in sample], self._specs, silent)
        components = fit_components(rows.vectors, self._store.network.width)
        inputs = np.empty((len(self._regions), COMPONENTS), np.float32)
        for batch, features in self._batches(silent):
            inputs[batch] = components.of(features.vectors)
        return Projection(inputs, components if whole else None)

    def _batches(self, progress: Progress) -> Iterator[tuple[slice, Features]]:
        total = len(self._regions)
        for start in range(0, total, FILMS_AT_ONCE):
            rows = slice(start, min(start + FILMS_AT_ONCE, total))
            own = part(progress, start / total, rows.stop / total)
            yield rows, averaged(self._store, self._regions[rows], self._specs, own)


def component_rows(training: Training[Any], model: int) -> Ints:
    """Pick the teaching rows to which a model's components are fitted.

    Where folds are random, the earliest are as good a sample as any. In a large run all models
    but the first then pick the same rows, and share one projection.
    """
    taught = training.train_rows(model)
    if training.settings.scheme is Scheme.SOURCES:
        return taught[:MOST_ROWS]
    return taught[np.sort(np.argsort(training.folds[taught], kind="stable")[:MOST_ROWS])]
