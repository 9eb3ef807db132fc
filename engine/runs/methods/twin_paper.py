"""`paper` for radiographs: a fine-tuned network, and a Twin head on it. See docs/twin.md."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import softmax

from db.workspace import Workspace
from engine.arrays import Pixels
from engine.curation.objects import Region
from engine.curation.snapshots import Example
from engine.features import FeatureStore, opened
from engine.heads.novelty import Novelty, fit_novelty
from engine.heads.opinions import Opinions
from engine.imbalance.base import Base, fine_tune
from engine.imbalance.epochs import Epoch
from engine.imbalance.treatments import loss_for, oversampled
from engine.imbalance.twin import PAPER_SCHEDULE, Twin, fit_twin, hidden_widths
from engine.masks.crops import film_views
from engine.masks.looks import SIZE
from engine.networks.backbone import timm_network
from engine.networks.hardware import Accelerated, load_weights, weights_of
from engine.networks.weights import CONVOLUTIONAL, fetch
from engine.progress import Progress
from engine.runs.contract import (
    Fitted,
    LearningCurve,
    Method,
    Prepared,
    Report,
    Saved,
    Training,
    Validation,
)
from engine.runs.methods.films import FilmClassifier
from engine.runs.recipes import BASE, TWIN
from engine.runs.settings import TwinPaperSettings

BASE_SHARE = 0.97  # of a model's time


class TwinAugmentation(Method):
    def prepare(self, training: Training[TwinPaperSettings], progress: Progress) -> Prepared:
        weights = CONVOLUTIONAL[training.settings.backbone]
        file = fetch(weights, training.workspace.models_folder, progress)
        films = _films(training.workspace, training.regions, progress)
        return Prepared(partial(_fit, training, films, file))

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> FilmClassifier:
        about = saved.description
        base = _base(about["backbone"], None, about["classes"])
        twin = Twin(base.head.in_features, about["classes"], about["hidden"], about["planes"])
        for name, network in (("base", base), ("twin", twin)):
            load_weights(network, saved.part(name))
        films = _films(store.workspace, [example.region for example in taught], progress)
        return FilmClassifier(
            lambda pixels: base.see(_grey(pixels)[None])[1],
            twin.scores,
            Novelty(**saved.part("novelty")),
            base.see(films)[1],
        )


def _fit(
    training: Training[TwinPaperSettings], films: Pixels, file: Path, model: int, report: Report
) -> Fitted:
    settings, labels = training.settings, training.labels
    fitting, validating = training.divided(model)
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

    novelty, judged = fit_novelty(encodings[fitting]), training.judged(model)
    opinions = Opinions.by_margin(twin.scores(encodings), novelty.strangeness(encodings))
    description = {
        "backbone": settings.backbone,
        "classes": training.n_classes,
        "hidden": hidden,
        "planes": settings.planes,
    }
    return Fitted(
        {
            TWIN: opinions[judged],
            BASE: Opinions.by_margin(softmax(logits.astype(float), 1))[judged],
        },
        Saved.of(
            description, base=weights_of(base), twin=weights_of(twin), novelty=asdict(novelty)
        ),
        Validation(validating, opinions[validating]),
    )


def _fine_tuned(
    training: Training[TwinPaperSettings], films: Pixels, file: Path, model: int, report: Report
) -> Base:
    settings, seed = training.settings, training.seed_of(model)
    fitting, validating = ((films[r], training.labels[r]) for r in training.divided(model))
    if settings.treatment == "adasyn":
        fitting = oversampled(*fitting, seed)
    base = _base(settings.backbone, file, training.n_classes)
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
        shelf=training.shelf(model),
    )
    return base


def _base(backbone: str, file: Path | None, n_classes: int) -> Base:
    encoder = timm_network(CONVOLUTIONAL[backbone], file)
    assert isinstance(encoder.num_features, int)
    return Base(Accelerated(encoder), encoder.num_features, n_classes)


def _films(workspace: Workspace, regions: Sequence[Region], progress: Progress) -> Pixels:
    films = np.empty((len(regions), SIZE, SIZE), np.uint8)
    for row, (_, pixels, _) in enumerate(opened(workspace, regions)):
        progress("Reading each film", row / len(regions))
        films[row] = _grey(pixels)
    return films


def _grey(pixels: Pixels) -> Pixels:
    return film_views(pixels, SIZE)[0][..., 0]


PAPER = TwinAugmentation()
