"""`quick` and `thorough` for equipment: frozen features of several kinds, and prototypes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np

from db.words import FINAL
from engine.basics.progress import Progress, part, silent
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.regions import Region
from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.heads.lengths import fit_lengths, misfits
from engine.ml.heads.predictions import Predictions
from engine.ml.heads.prototypes import ItemHead, PrototypeHead, fit_prototypes
from engine.ml.masks import feature_specs
from engine.ml.masks.feature_specs import ENDS, LENGTH, PATCHES, Cutout, FeatureSpec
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
from engine.training.finder import Finder
from engine.training.rehearsal import rehearse
from engine.training.search_cache import PhotoKey, cached
from engine.training.settings import EquipmentSettings
from engine.training.sizes import LENGTHS

NAME = "prototypes"
DETAILED = "detailed"  # a part of the stored model
CURVE_POINTS, MOST_ON_CURVE = 5, 40


class PrototypeClassifier:
    def __init__(
        self, store: FeatureStore, specs: Sequence[FeatureSpec], saved: Saved, known: Floats
    ) -> None:
        self._store, self._specs, self._lengths = store, specs, saved.tensors.get(LENGTHS)
        detailed = (
            PrototypeHead.from_tensors(tensors) if (tensors := saved.part(DETAILED)) else None
        )
        self._head = ItemHead(whole := PrototypeHead.from_tensors(saved.tensors), detailed)
        self.known = whole.project(known.reshape(-1, len(whole.centre)))

    def predict(self, pixels: Pixels, masks: Sequence[Rle | None]) -> tuple[Predictions, Floats]:
        features = _described(self._store, self._specs, pixels, masks)
        against: Floats | float = 0
        if self._lengths is not None and np.isfinite(self._lengths).any():
            against = misfits(self._lengths, _described(self._store, [LENGTH], pixels, masks)[:, 0])
        return self._head.predict(features, against), self._head.project(features)


def _described(
    store: FeatureStore, specs: Iterable[FeatureSpec], pixels: Pixels, masks: Sequence[Rle | None]
) -> Floats:
    cutouts = [Cutout.of(pixels, None, mask) for mask in masks]
    return np.hstack([store.describe(cutouts, spec) for spec in specs])


def _kept_description(
    store: FeatureStore, specs: Iterable[FeatureSpec], pixels: Pixels, photo: PhotoKey, mask: Rle
) -> Floats:
    what = extractor_name(store.network), [spec.key for spec in specs], mask.digest
    data = cached(
        store.workspace, photo, what, lambda: _described(store, specs, pixels, [mask]).tobytes()
    )
    return np.frombuffer(data, "<f4")


@dataclass(frozen=True)
class Prototypes(Method):
    whole: dict[FeatureSpec, float]  # the weight of each kind of feature
    details: dict[FeatureSpec, float]
    # Further features of teaching objects, each with the one from which it should not differ.
    variants: dict[FeatureSpec, FeatureSpec] = field(default_factory=dict)

    @property
    def weights(self) -> dict[FeatureSpec, float]:
        return self.whole | self.details

    def prepare(self, training: Training[EquipmentSettings], progress: Progress) -> PreparedMethod:
        teaching = training.train_rows(FINAL)
        taught = [training.regions[row] for row in teaching]
        wanted = dict.fromkeys([*self.weights, LENGTH], training.regions)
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

        def fit_on(rows: Ints, some: list[tuple[int, float]]) -> PrototypeHead:
            cells = np.s_[rows, : sum(width for width, _ in some)]
            labels, others = training.labels[rows], [each[cells] for each in variants]
            return fit_prototypes(vectors[cells], labels, training.n_classes, some, others)

        def fit(rows: Ints) -> ItemHead:
            return ItemHead(fit_on(rows, blocks[: len(self.whole)]), fit_on(rows, blocks).evened())

        lengths = found[LENGTH].vectors[:, 0]
        finder, describe = Finder(store, silent), partial(_kept_description, store, self.weights)

        description = {"features": extractor_name(store.network), "patches": PATCHES}

        def fit_model(model: int, report: Report) -> Fitted:
            head, rehearsal = fit(training.weighted_rows(model)), None
            if model != FINAL:
                _show_curve(training, model, vectors, fit)
                if training.settings.raw_photos:
                    rehearsal = rehearse(training, model, finder, head, describe, report)
            taught, rows = training.train_rows(model), training.eval_rows(model)
            sizes = fit_lengths(lengths[taught], training.labels[taught], training.n_classes)
            answers = {NAME: head.predict(vectors[rows], misfits(sizes, lengths[rows]))}
            assert head.detailed
            detailed = Saved.of({}, **{DETAILED: asdict(head.detailed)}).tensors
            saved = Saved(asdict(head.whole) | detailed | {LENGTHS: sizes}, description)
            return Fitted(answers, saved, rehearsal=rehearsal)

        return PreparedMethod(fit_model, extracted)

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> PrototypeClassifier:
        regions = [example.region for example in taught]
        store = store.using(network_of(saved.description["features"]))
        patches = saved.description.get("patches")
        specs = [replace(spec, patches=patches) if spec.views else spec for spec in self.whole]
        store.prepare(specs, progress)
        known = np.hstack([store.of(regions, progress, spec).vectors for spec in specs])
        details = list(self.details) if saved.part(DETAILED) else []
        return PrototypeClassifier(store, specs + details, saved, known)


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
    fit: Callable[[Ints], ItemHead],
) -> None:
    """Report a learning curve over the number of examples, since prototypes take no steps."""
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


DETAILS = dict.fromkeys(ENDS, 0.4)
QUICK = Prototypes({feature_specs.POSED: 1, feature_specs.PROFILE: 0.5}, DETAILS)
THOROUGH = Prototypes(
    {feature_specs.POSED: 1, feature_specs.SILHOUETTE: 1, feature_specs.PROFILE: 0.5},
    DETAILS,
    {
        **dict.fromkeys(feature_specs.ROUGHENED, feature_specs.POSED),
        feature_specs.COARSE_SILHOUETTE: feature_specs.SILHOUETTE,
    },
)
