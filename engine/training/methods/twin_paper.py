"""`paper` for radiographs: a fine-tuned network, and a Twin head on it. See docs/twin.md."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import softmax

from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.regions import Region
from engine.ml.arrays import Pixels
from engine.ml.heads.novelty import Novelty, fit_novelty
from engine.ml.heads.predictions import Predictions
from engine.ml.imbalance.base import Base, fine_tune
from engine.ml.imbalance.epochs import Epoch
from engine.ml.imbalance.treatments import loss_for, oversampled
from engine.ml.imbalance.twin import PAPER_SCHEDULE, Twin, fit_twin, hidden_widths
from engine.ml.masks.crops import film_views
from engine.ml.networks.backbone import Encoder, timm_network
from engine.ml.networks.hardware import load_weights, weights_of
from engine.ml.networks.registry import BACKBONES, Network
from engine.ml.networks.weights import fetch
from engine.training.contract import (
    Fitted,
    LearningCurve,
    Method,
    PreparedMethod,
    Report,
    Saved,
    Training,
    Validation,
)
from engine.training.features import FeatureStore, opened
from engine.training.methods.film_classifier import FilmClassifier
from engine.training.methods.registry import BASE, TWIN
from engine.training.settings import TwinPaperSettings

BASE_SHARE = 0.97  # of a model's time


class TwinAugmentation(Method):
    def prepare(self, training: Training[TwinPaperSettings], progress: Progress) -> PreparedMethod:
        network = training.settings.network
        file = fetch(network, training.workspace.models_folder, progress)
        films = _films(training.workspace, training.regions, network.size, progress)
        return PreparedMethod(partial(_fit, training, films, file))

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> FilmClassifier:
        about = saved.description
        network = BACKBONES[about["backbone"]]
        base = _base(network, None, about["classes"])
        twin = Twin(network.width, about["classes"], about["hidden"], about["planes"])
        load_weights(base, saved.part("base"))
        twin.load(saved.part("twin"))
        films = _films(store.workspace, [e.region for e in taught], network.size, progress)
        return FilmClassifier(
            lambda new: base.see(np.stack([_grey(film, network.size) for film in new]))[1],
            twin.scores,
            Novelty(**saved.part("novelty")),
            base.see(films)[1],
        )


def _fit(
    training: Training[TwinPaperSettings], films: Pixels, file: Path, model: int, report: Report
) -> Fitted:
    settings, labels = training.settings, training.labels
    fitting, validating = training.train_val_split(model)
    base = _fine_tuned(training, films, file, model, report)

    logits, encodings = base.see(films)
    hidden, curve = hidden_widths(settings.layers), LearningCurve(TWIN, model, "Epoch")
    twin = fit_twin(
        Twin(encodings.shape[1], training.n_classes, hidden, settings.planes),
        (encodings[fitting], labels[fitting]),
        (encodings[validating], labels[validating]),
        replace(PAPER_SCHEDULE, epochs=settings.twin_epochs),
        training.seed_of(model),
        curve.add_epoch,
    )
    training.show_curve(curve)

    novelty, judged = fit_novelty(encodings[fitting]), training.eval_rows(model)
    predictions = Predictions.by_margin(twin.scores(encodings), novelty.ood_score(encodings))
    description = {
        "backbone": settings.backbone,
        "classes": training.n_classes,
        "hidden": hidden,
        "planes": settings.planes,
    }
    return Fitted(
        {
            TWIN: predictions[judged],
            BASE: Predictions.by_margin(softmax(logits.astype(float), 1))[judged],
        },
        Saved.of(description, base=weights_of(base), twin=twin.tensors, novelty=asdict(novelty)),
        Validation(validating, predictions[validating]),
    )


def _fine_tuned(
    training: Training[TwinPaperSettings], films: Pixels, file: Path, model: int, report: Report
) -> Base:
    settings, seed = training.settings, training.seed_of(model)
    fitting, validating = ((films[r], training.labels[r]) for r in training.train_val_split(model))
    if settings.treatment == "adasyn":
        fitting = oversampled(*fitting, seed)
    base = _base(settings.network, file, training.n_classes)
    curve = LearningCurve(BASE, model, "Epoch")

    def show(epoch: Epoch) -> None:
        curve.add_epoch(epoch)
        training.show_curve(curve)

    fine_tune(
        base,
        fitting,
        validating,
        loss_for(settings.treatment, fitting[1], training.n_classes),
        epochs=settings.epochs,
        patience=settings.patience,
        seed=seed,
        on_batch=lambda done: report(BASE_SHARE * done),
        on_epoch=show,
        checkpoints=training.checkpoints(model),
    )
    return base


def _base(network: Network, file: Path | None, n_classes: int) -> Base:
    return Base(Encoder(network, timm_network(network, file)), n_classes)


def _films(
    workspace: Workspace, regions: Sequence[Region], size: int, progress: Progress
) -> Pixels:
    films = np.empty((len(regions), size, size), np.uint8)
    for row, (_, pixels, _) in enumerate(opened(workspace, regions)):
        progress("Reading each film", row / len(regions))
        films[row] = _grey(pixels, size)
    return films


def _grey(pixels: Pixels, size: int) -> Pixels:
    return film_views(pixels, size)[0][..., 0]
