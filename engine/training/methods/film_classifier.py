"""A stored model of films, loaded to answer on new ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from db.errors import UserError
from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.ml.arrays import Floats, Pixels
from engine.ml.heads.logistic import LogisticHead
from engine.ml.heads.novelty import Novelty
from engine.ml.heads.predictions import Predictions
from engine.ml.masks.feature_specs import FILM, FILM_IN_DEPTH, FILM_IN_FLOAT, Cutout, FeatureSpec
from engine.ml.masks.film_specs import BY_ZONE
from engine.ml.masks.rle import Rle
from engine.training.contract import Saved
from engine.training.features import UNKNOWN_FEATURES, FeatureStore, network_of

SPECS = "specs"  # in a model's description: the names of those whose features it averages


@dataclass
class FilmClassifier:
    describe: Callable[[Sequence[Pixels]], Floats]  # gives (films, features)
    score: Callable[[Floats], Floats]
    novelty: Novelty
    known: Floats

    def predict(self, pixels: Pixels, masks: Sequence[Rle | None]) -> tuple[Predictions, Floats]:
        return self.classify(self.describe([pixels]))

    def classify(self, features: Floats) -> tuple[Predictions, Floats]:
        """Answer for films that have been described, and give their places in feature space."""
        return answered(self.score, self.novelty, features), _looks(self.novelty, features)


def answered(score: Callable[[Floats], Floats], novelty: Novelty, features: Floats) -> Predictions:
    return Predictions.by_margin(score(features), novelty.ood_score(_looks(novelty, features)))


def _looks(novelty: Novelty, features: Floats) -> Floats:
    """Pick the leading features, which describe the whole film and not only its lungs."""
    return features[:, : len(novelty.centre)]


def specs_of(saved: Saved) -> tuple[FeatureSpec, ...]:
    """Find the features that a stored model takes. One that names none is known by its width."""
    if (names := saved.description.get(SPECS)) is None:
        width = network_of(saved.description["features"]).width
        return (FILM_IN_FLOAT if len(saved.part("head")["weight"]) == width else FILM_IN_DEPTH,)
    known = {spec.name: spec for spec in BY_ZONE}
    if not set(names) <= set(known):
        raise UserError(UNKNOWN_FEATURES)
    return tuple(known[name] for name in names)


def load_classifier(
    store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
) -> FilmClassifier:
    store, specs = store.using(network_of(saved.description["features"])), specs_of(saved)
    store.prepare(specs, progress)
    whole = FILM if specs[0] in BY_ZONE else specs[0]

    def describe(films: Sequence[Pixels]) -> Floats:
        return np.asarray(np.mean([store.describe(map(Cutout, films), s) for s in specs], axis=0))

    return FilmClassifier(
        describe,
        LogisticHead(**saved.part("head")).scores,
        Novelty(**saved.part("novelty")),
        store.of([example.region for example in taught], progress, whole).vectors,
    )
