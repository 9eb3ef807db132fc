"""`paper` for equipment: the two-branch ProtoNet, trained in episodes. See docs/paper.md."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from db.errors import UserError
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.regions import Region
from engine.ml.arrays import Floats, Pixels
from engine.ml.evaluation.folds import in_order_met
from engine.ml.fewshot.autoencoder import Architecture, ShapeAutoencoder, load_autoencoder
from engine.ml.fewshot.episodes import draw_support
from engine.ml.fewshot.preparation import AUGMENTATIONS, augmented, cleaned, coupled_crop
from engine.ml.fewshot.protonet import ProtoNet, Task, train_episodes
from engine.ml.fewshot.reliability import reliability_score
from engine.ml.heads.predictions import Predictions
from engine.ml.heads.prototypes import ood_score
from engine.ml.masks.rle import Box, Rle
from engine.ml.networks.backbone import Encoder, timm_network
from engine.ml.networks.hardware import Accelerated, load_weights, weights_of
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
)
from engine.training.features import FeatureStore, opened
from engine.training.settings import PaperSettings
from engine.training.shapes import encoder_file

NAME = "protonet"
BALANCED_ON = 128  # teaching crops


class PaperClassifier:
    def __init__(self, network: ProtoNet, support: Floats) -> None:
        """`support` is (classes, shots, features)."""
        self._network, self._support = network, support
        self.known: Floats = np.empty(0)

    def predict(self, pixels: Pixels, masks: Sequence[Rle | None]) -> tuple[Predictions, Floats]:
        embeddings = self._network.embed([_crop(pixels, None, mask, clean=True) for mask in masks])
        return self.classify(embeddings), embeddings

    def classify(self, embeddings: Floats) -> Predictions:
        prototypes = self._support.mean(axis=1)
        embeddings = embeddings.reshape(-1, prototypes.shape[1])
        distances = cdist(embeddings, prototypes)
        paper_scores = [
            reliability_score(query, self._support, best, second, np.random.default_rng(0))
            for query, (best, second) in zip(
                embeddings, distances.argsort(axis=1)[:, :2], strict=True
            )
        ]
        unlike = ood_score(distances.min(axis=1), embeddings - prototypes.mean(axis=0))
        return Predictions(softmax(-distances, axis=1), 1 - np.array(paper_scores), unlike)


class Paper(Method):
    def prepare(self, training: Training[PaperSettings], progress: Progress) -> PreparedMethod:
        file = fetch(training.settings.network, training.workspace.models_folder, progress)
        progress("Cutting out each object", 0)
        crops = crops_of(training.workspace, training.regions)
        return PreparedMethod(partial(self._fit, training, crops, file))

    def _fit(
        self,
        training: Training[PaperSettings],
        crops: list[Pixels],
        file: Path,
        model: int,
        report: Report,
    ) -> Fitted:
        settings, taught = training.settings, training.train_rows(model)
        rng = np.random.default_rng([training.seed, model])
        shapes = (
            load_autoencoder(encoder_file(training.workspace, settings.shape_encoder))
            if settings.shape
            else None
        )
        network = _protonet(settings.network, file, shapes)
        network.balance(
            [crops[row] for row in rng.permutation(taught)[:BALANCED_ON]], settings.shape_weight
        )

        task = Task(
            crops,
            training.labels,
            training.groups,
            taught,
            training.by_content(training.held_out(model)),
            settings.shots,
        )
        curve = LearningCurve(NAME, model, "Epoch")
        seed, checkpoints = int(rng.integers(2**31)), training.checkpoints(model)
        epochs = train_episodes(
            network, task, settings.epochs, settings.episodes, seed, checkpoints
        )
        for number, epoch in enumerate(epochs, start=1):
            report(number / settings.epochs)
            if epoch.held_out_loss is not None:
                curve.add(number, epoch.training_loss, epoch.held_out_loss)
                training.show_curve(replace(curve, episode_accuracies=epoch.episode_accuracies))

        # One support set, drawn once, serves every prediction of this model (section 3.2).
        support: list[list[tuple[int, int]]] = [[]] * training.n_classes
        for label in in_order_met(training.labels[taught]):
            rows = draw_support(taught[training.labels[taught] == label], settings.shots, rng)
            support[label] = [(int(row), int(rng.integers(AUGMENTATIONS))) for row in rows]
        shown = [[augmented(crops[row], turn) for row, turn in shots] for shots in support]
        classifier = PaperClassifier(network, _embedded(network, shown))
        predictions = classifier.classify(
            network.embed([crops[row] for row in training.eval_rows(model)])
        )
        description = {
            "backbone": settings.backbone,
            "shapes": shapes and [shapes.architecture.blocks, shapes.architecture.pooling],
            "support": [
                [(training.examples[row].object_id, turn) for row, turn in shots]
                for shots in support
            ],
        }
        return Fitted({NAME: predictions}, Saved.of(description, network=weights_of(network)))

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> PaperClassifier:
        progress("Loading the model", 0)
        network, saved = _loaded(saved), self.standalone(store.workspace, saved, taught)
        classifier = PaperClassifier(network, saved.tensors["support"])
        if taught:
            regions = [example.region for example in taught]
            classifier.known = network.embed(crops_of(store.workspace, regions))
        return classifier

    def standalone(self, workspace: Workspace, saved: Saved, taught: Sequence[Example]) -> Saved:
        """Embed the support, which is stored as references so that an erasure reaches it."""
        if "support" in saved.tensors:
            return saved
        regions = {example.object_id: example.region for example in taught}
        if any(key not in regions for shots in saved.description["support"] for key, _ in shots):
            raise UserError(
                "A photo that this model compares with has been erased: train it again."
            )
        crops = [
            [augmented(crops_of(workspace, [regions[key]])[0], turn) for key, turn in shots]
            for shots in saved.description["support"]
        ]
        support = {"support": _embedded(_loaded(saved), crops)}
        return Saved(saved.tensors | support, saved.description | {"support": None})


def _loaded(saved: Saved) -> ProtoNet:
    about = saved.description
    shapes = ShapeAutoencoder(Architecture(*about["shapes"])) if about["shapes"] else None
    network = _protonet(BACKBONES[about["backbone"]], None, shapes)
    load_weights(network, saved.part("network"))
    return network


def _embedded(network: ProtoNet, support: Sequence[Sequence[Pixels]]) -> Floats:
    return np.stack([network.embed(crops) for crops in support])


def crops_of(workspace: Workspace, regions: Sequence[Region]) -> list[Pixels]:
    return [
        _crop(pixels, region.box, mask, clean=region.by_model)
        for region, pixels, mask in opened(workspace, regions)
    ]


def _crop(pixels: Pixels, box: Box | None, mask: Rle | None, *, clean: bool) -> Pixels:
    """Crop an object by its mask, cleaned if a model's, or else by its box or whole photo."""
    if mask:
        return coupled_crop(pixels, cleaned(mask.decode()) if clean else mask.decode())
    region = pixels[box.slices] if box else pixels
    return coupled_crop(region, np.ones(region.shape[:2], dtype=bool))


def _protonet(network: Network, file: Path | None, shapes: ShapeAutoencoder | None) -> ProtoNet:
    image_branch = Encoder(network, timm_network(network, file))
    return ProtoNet(image_branch, Accelerated(shapes.encoder) if shapes else None)
