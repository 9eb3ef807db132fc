"""`quick` and `thorough` for equipment: frozen features from several looks, and prototypes."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise

import numpy as np

from db.words import FINAL
from engine.arrays import Floats, Ints, Pixels
from engine.curation.objects import Region
from engine.curation.snapshots import Example
from engine.features import EXTRACTOR, Features, FeatureStore
from engine.heads.opinions import Opinions
from engine.heads.prototypes import PrototypeHead, fit_prototypes
from engine.masks import looks
from engine.masks.looks import Cutout, Look
from engine.masks.rle import Rle
from engine.progress import Progress, part
from engine.runs.contract import Fitted, LearningCurve, Method, Prepared, Report, Saved, Training
from engine.runs.settings import EquipmentSettings

NAME = "prototypes"
CURVE_POINTS, MOST_ON_CURVE = 5, 40


class PrototypeClassifier:
    def __init__(
        self, store: FeatureStore, ways: Sequence[Look], head: PrototypeHead, known: Floats
    ) -> None:
        self._store, self._looks, self._head = store, ways, head
        self.known = head.project(known.reshape(-1, len(head.centre)))

    def judge(self, pixels: Pixels, masks: Sequence[Rle | None]) -> tuple[Opinions, Floats]:
        cutouts = [Cutout.of(pixels, None, mask) for mask in masks]
        features = np.hstack([self._store.describe(cutouts, look) for look in self._looks])
        return self._head.opine(features), self._head.project(features)


@dataclass(frozen=True)
class Prototypes(Method):
    weights: dict[Look, float]
    # Further looks at teaching objects, each with the one from which it should not differ.
    variants: dict[Look, Look] = field(default_factory=dict)

    def prepare(self, training: Training[EquipmentSettings], progress: Progress) -> Prepared:
        teaching = training.taught(FINAL)
        taught = [training.regions[row] for row in teaching]
        wanted = dict.fromkeys(self.weights, training.regions)
        wanted |= dict.fromkeys(self.variants, taught)
        found = _features(FeatureStore(training.workspace), wanted, progress)
        extracted = len(set().union(*(features.extracted for features in found.values())))
        blocks = [(found[look].vectors.shape[1], weight) for look, weight in self.weights.items()]

        def joined(variant: Look | None) -> Floats:
            parts = {look: found[look].vectors.copy() for look in self.weights}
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
            head = fit(training.taught(model))
            if model != FINAL:
                _show_curve(training, model, vectors, fit)
            saved = Saved(asdict(head), {"features": EXTRACTOR})
            return Fitted({NAME: head.opine(vectors[training.judged(model)])}, saved)

        return Prepared(fit_model, extracted)

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> PrototypeClassifier:
        regions = [example.region for example in taught]
        store.load_network(progress)
        known = np.hstack([store.of(regions, progress, look).vectors for look in self.weights])
        return PrototypeClassifier(store, list(self.weights), PrototypeHead(**saved.tensors), known)


def _features(
    store: FeatureStore, wanted: dict[Look, list[Region]], progress: Progress
) -> dict[Look, Features]:
    costs = [len(regions) * (1 if look.views else 0.02) for look, regions in wanted.items()]
    stretches = pairwise(np.cumsum([0, *costs]) / sum(costs))
    return {
        look: store.of(regions, part(progress, float(start), float(end)), look)
        for (look, regions), (start, end) in zip(wanted.items(), stretches, strict=True)
    }


def _show_curve(
    training: Training[EquipmentSettings],
    model: int,
    vectors: Floats,
    fit: Callable[[Ints], PrototypeHead],
) -> None:
    """Prototypes take no steps, so the curve is over the number of examples: would more help?"""
    rows = np.random.default_rng(training.seed).permutation(training.taught(model))
    by_class = [rows[training.labels[rows] == label] for label in range(training.n_classes)]
    most = min(max(map(len, by_class)), MOST_ON_CURVE)
    curve = LearningCurve(NAME, model, "Photos of each class")
    for count in sorted({round(n) for n in np.geomspace(min(2, most), most, CURVE_POINTS)}):
        some = np.concatenate([of_class[:count] for of_class in by_class])
        head = fit(some)
        own = (
            head.opine(vectors[r]).scores[np.arange(len(r)), training.labels[r]]
            for r in (some, training.held_out(model))
        )
        curve.add(count, *(float(-np.log(scores.clip(1e-6)).mean()) for scores in own))
    training.show_curve(curve)


QUICK = Prototypes({looks.POSED: 1, looks.PROFILE: 0.5})
THOROUGH = Prototypes(
    {looks.POSED: 1, looks.SILHOUETTE: 1, looks.PROFILE: 0.5},
    {**dict.fromkeys(looks.ROUGHENED, looks.POSED), looks.COARSE_SILHOUETTE: looks.SILHOUETTE},
)
