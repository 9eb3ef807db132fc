"""`quick` for radiographs: frozen DINOv2 features and a class-weighted logistic head."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from db.words import FINAL
from db.workspace import Workspace
from engine.arrays import Floats, Pixels
from engine.curation.snapshots import Example
from engine.features import EXTRACTOR, FeatureStore
from engine.heads.logistic import LogisticHead, fit_logistic, margins
from engine.heads.opinions import Opinions
from engine.masks import looks
from engine.masks.rle import Rle
from engine.progress import Progress, part
from engine.runs.contract import LearningCurve, Saved, Trained, Training
from engine.runs.recipes import FilmSettings

NAME = "weighted_logistic"
FEATURES_SHARE = 0.95  # of a first run's time


class FilmClassifier:
    def __init__(self, store: FeatureStore, head: LogisticHead, known: Floats) -> None:
        self._store, self._head, self.known = store, head, known

    def judge(self, pixels: Pixels, masks: Sequence[Rle | None]) -> tuple[Opinions, Floats]:
        vectors = self._store.describe([looks.Cutout(pixels)], looks.FILM)
        return _opine(self._head, vectors), vectors


class WeightedLogistic:
    def train(self, training: Training[FilmSettings]) -> Trained:
        features = FeatureStore(training.workspace).of(
            training.regions, part(training.progress, 0, FEATURES_SHARE)
        )
        answers = {}
        for model, _ in training.each_model(FEATURES_SHARE if features.extracted else 0):
            head = _fit(training, features.vectors, model)
            answers[model] = _opine(head, features.vectors[training.judged(model)])
        return Trained(
            NAME, answers, Saved(asdict(head), {"features": EXTRACTOR}), len(features.extracted)
        )

    def load(
        self, workspace: Workspace, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> FilmClassifier:
        store = FeatureStore(workspace)
        store.load_network(progress)
        known = store.of([example.region for example in taught], progress).vectors
        return FilmClassifier(store, LogisticHead(**saved.tensors), known)


def _opine(head: LogisticHead, vectors: Floats) -> Opinions:
    scores = head.scores(vectors)
    return Opinions(scores, margins(scores), np.zeros(len(scores)))


def _fit(training: Training[FilmSettings], vectors: Floats, model: int) -> LogisticHead:
    taught, held_out = (
        (vectors[rows], training.labels[rows])
        for rows in (training.taught(model), training.held_out(model))
    )
    curve = LearningCurve(NAME, model, "Step")

    def trace(head: LogisticHead) -> None:
        # For the chart only. The fit runs to convergence, and nothing is chosen by these.
        curve.add(
            len(curve.steps) + 1, *(head.loss(*rows, balanced=True) for rows in (taught, held_out))
        )

    head = fit_logistic(
        *taught,
        training.n_classes,
        penalty=training.settings.penalty,
        balanced=True,
        on_step=None if model == FINAL else trace,
    )
    if model != FINAL:
        training.show_curve(curve)
    return head


QUICK = WeightedLogistic()
