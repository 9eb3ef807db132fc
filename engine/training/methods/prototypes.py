"""`quick` and `thorough` for equipment: frozen features of several kinds, and prototypes."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise

import numpy as np

from db.words import FINAL
from engine.basics.progress import Progress, part
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.regions import Region
from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.heads.predictions import Predictions
from engine.ml.heads.prototypes import PrototypeHead, fit_prototypes
from engine.ml.masks import feature_specs
from engine.ml.masks.feature_specs import Cutout, FeatureSpec
from engine.ml.masks.rle import Rle
from engine.training.contract import (
    Fitted,
    LearningCurve,
    Method,
    PreparedMethod,
    Report,
    Saved,
    Training,
)
from engine.training.features import Features, FeatureStore, extractor_name, network_of
from engine.training.settings import EquipmentSettings

NAME = "prototypes"
CURVE_POINTS, MOST_ON_CURVE = 5, 40


class PrototypeClassifier:
    def __init__(
        self, store: FeatureStore, specs: Sequence[FeatureSpec], head: PrototypeHead, known: Floats
    ) -> None:
        self._store, self._specs, self._head = store, specs, head
        self.known = head.project(known.reshape(-1, len(head.centre)))

    def predict(self, pixels: Pixels, masks: Sequence[Rle | None]) -> tuple[Predictions, Floats]:
        cutouts = [Cutout.of(pixels, None, mask) for mask in masks]
        features = np.hstack([self._store.describe(cutouts, spec) for spec in self._specs])
        return self._head.predict(features), self._head.project(features)


@dataclass(frozen=True)
class Prototypes(Method):
    weights: dict[FeatureSpec, float]
    # Further features of teaching objects, each with the one from which it should not differ.
    variants: dict[FeatureSpec, FeatureSpec] = field(default_factory=dict)

    def prepare(self, training: Training[EquipmentSettings], progress: Progress) -> PreparedMethod:
        teaching = training.train_rows(FINAL)
        taught = [training.regions[row] for row in teaching]
        wanted = dict.fromkeys(self.weights, training.regions)
        wanted |= dict.fromkeys(self.variants, taught)
        store = FeatureStore(training.workspace, training.settings.network)
        found = _features(store, wanted, progress)
        extracted = len(set().union(*(features.extracted for features in found.values())))
        blocks = [(found[spec].vectors.shape[1], weight) for spec, weight in self.weights.items()]

        def joined(variant: FeatureSpec | None) -> Floats:
            parts = {spec: found[spec].vectors.copy() for spec in self.weights}
            if variant:
                parts[self.variants[variant]][teaching] = found[variant].vectors
            return np.hstack(list(parts.values()))

        vectors, variants = joined(None), [joined(variant) for variant in self.variants]

        def fit(rows: Ints) -> PrototypeHead:
            return fit_prototypes(
                vectors[rows],
                training.labels[rows],
                training.n_classes,
                blocks,
                [v[rows] for v in variants],
            )

        def fit_model(model: int, report: Report) -> Fitted:
            head = fit(training.train_rows(model))
            if model != FINAL:
                _show_curve(training, model, vectors, fit)
            saved = Saved(asdict(head), {"features": extractor_name(store.network)})
            return Fitted({NAME: head.predict(vectors[training.eval_rows(model)])}, saved)

        return PreparedMethod(fit_model, extracted)

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> PrototypeClassifier:
        regions = [example.region for example in taught]
        store = store.using(network_of(saved.description["features"]))
        store.load_network(progress)
        known = np.hstack([store.of(regions, progress, spec).vectors for spec in self.weights])
        return PrototypeClassifier(store, list(self.weights), PrototypeHead(**saved.tensors), known)


def _features(
    store: FeatureStore, wanted: dict[FeatureSpec, list[Region]], progress: Progress
) -> dict[FeatureSpec, Features]:
    costs = [len(regions) * (1 if spec.views else 0.02) for spec, regions in wanted.items()]
    stretches = pairwise(np.cumsum([0, *costs]) / sum(costs))
    return {
        spec: store.of(regions, part(progress, float(start), float(end)), spec)
        for (spec, regions), (start, end) in zip(wanted.items(), stretches, strict=True)
    }


def _show_curve(
    training: Training[EquipmentSettings],
    model: int,
    vectors: Floats,
    fit: Callable[[Ints], PrototypeHead],
) -> None:
    """Prototypes take no steps, so the curve is over the number of examples: would more help?"""
    rows = np.random.default_rng(training.seed).permutation(training.train_rows(model))
    by_class = [rows[training.labels[rows] == label] for label in range(training.n_classes)]
    most = min(max(map(len, by_class)), MOST_ON_CURVE)
    curve = LearningCurve(NAME, model, "Photos of each class")
    for count in sorted({round(n) for n in np.geomspace(min(2, most), most, CURVE_POINTS)}):
        some = np.concatenate([of_class[:count] for of_class in by_class])
        head = fit(some)
        own = (
            head.predict(vectors[r]).scores[np.arange(len(r)), training.labels[r]]
            for r in (some, training.held_out(model))
        )
        curve.add(count, *(float(-np.log(scores.clip(1e-6)).mean()) for scores in own))
    training.show_curve(curve)


QUICK = Prototypes({feature_specs.POSED: 1, feature_specs.PROFILE: 0.5})
THOROUGH = Prototypes(
    {feature_specs.POSED: 1, feature_specs.SILHOUETTE: 1, feature_specs.PROFILE: 0.5},
    {
        **dict.fromkeys(feature_specs.ROUGHENED, feature_specs.POSED),
        feature_specs.COARSE_SILHOUETTE: feature_specs.SILHOUETTE,
    },
)
