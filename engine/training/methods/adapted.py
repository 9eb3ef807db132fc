"""Another run's model, refitted to one hospital's films. It learns from and tests on no others."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.ml.arrays import Floats, Ints
from engine.ml.heads.adapting import adapted_head
from engine.ml.heads.logistic import LogisticHead
from engine.ml.heads.novelty import Novelty, fit_novelty
from engine.ml.heads.predictions import Predictions
from engine.training.contract import Fitted, Method, PreparedMethod, Report, Saved, Training
from engine.training.features import FeatureStore, network_of
from engine.training.methods.film_classifier import (
    FilmClassifier,
    answered,
    load_classifier,
    specs_of,
)
from engine.training.methods.film_features import averaged
from engine.training.methods.films import MAIN, cross_validate
from engine.training.settings import AdaptedSettings
from engine.training.sources import CHECKS_GROUPS, unlike_rows
from engine.training.verdicts import TILT


class Adapted(Method):
    def prepare(self, training: Training[AdaptedSettings], progress: Progress) -> PreparedMethod:
        saved = training.starts_from
        assert saved is not None
        store = FeatureStore(training.workspace, network_of(saved.description["features"]))
        features = averaged(store, training.regions, specs_of(saved), progress)
        return PreparedMethod(
            partial(_fit, training, saved, features.vectors), len(features.extracted)
        )

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> FilmClassifier:
        return load_classifier(store, saved, taught, progress)


def _fit(
    training: Training[AdaptedSettings], first: Saved, vectors: Floats, model: int, report: Report
) -> Fitted:
    looks = vectors[:, : len(first.part("novelty")["centre"])]

    def fit(rows: Ints) -> tuple[LogisticHead, Novelty]:
        head = adapted_head(
            LogisticHead(**first.part("head")),
            vectors[rows],
            training.labels[rows],
            penalty=training.settings.penalty,
            block=network_of(first.description["features"]).width,
        )
        return head, fit_novelty(looks[rows])

    def validate(fitting: Ints, held: Ints) -> Predictions:
        head, novelty = fit(fitting)
        return answered(head.scores, novelty, vectors[held])

    taught = training.train_rows(model)
    head, novelty = fit(taught)
    about = {key: value for key, value in first.description.items() if key != TILT}
    return Fitted(
        {MAIN: answered(head.scores, novelty, vectors[training.eval_rows(model)])},
        Saved.of(about | {CHECKS_GROUPS: True}, head=asdict(head), novelty=asdict(novelty)),
        cross_validate(training, taught, validate),
        unlike=unlike_rows(training, model, novelty, looks),
    )
