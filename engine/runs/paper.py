"""`paper` for equipment: the two-branch ProtoNet, trained in episodes. See docs/paper.md."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.spatial.distance import cdist
from scipy.special import softmax

from db.errors import UserError
from db.workspace import Workspace
from engine.arrays import Floats, Pixels
from engine.curation.objects import Region
from engine.curation.snapshots import Example
from engine.features import opened
from engine.fewshot.autoencoder import Architecture, ShapeAutoencoder, load_autoencoder
from engine.fewshot.episodes import draw_support
from engine.fewshot.preparation import AUGMENTATIONS, augmented, cleaned, coupled_crop
from engine.fewshot.protonet import ProtoNet, Task, train_episodes
from engine.fewshot.reliability import reliability_score
from engine.heads.opinions import Opinions
from engine.heads.prototypes import strangeness
from engine.masks.rle import Box, Rle
from engine.networks.backbone import has_fast_bfloat16, timm_network
from engine.networks.weights import RESNETS, fetch
from engine.progress import Progress
from engine.runs.contract import LearningCurve, Saved, Trained, Training
from engine.runs.recipes import PaperSettings
from engine.runs.shapes import encoder_file

NAME = "protonet"
BALANCED_ON = 128  # teaching crops


class PaperClassifier:
    def __init__(self, network: ProtoNet, support: Sequence[Sequence[Pixels]]) -> None:
        """`support` has the same number of crops for each class."""
        self._network = network
        self._support = np.stack([network.embed(crops) for crops in support])
        self.known: Floats = np.empty(0)

    def judge(self, pixels: Pixels, masks: Sequence[Rle | None]) -> tuple[Opinions, Floats]:
        embeddings = self._network.embed([_crop(pixels, None, mask, clean=True) for mask in masks])
        return self.opine(embeddings), embeddings

    def opine(self, embeddings: Floats) -> Opinions:
        prototypes = self._support.mean(axis=1)
        distances = cdist(embeddings, prototypes)
        paper_scores = [
            reliability_score(query, self._support, best, second, np.random.default_rng(0))
            for query, (best, second) in zip(
                embeddings, distances.argsort(axis=1)[:, :2], strict=True
            )
        ]
        unlike = strangeness(distances.min(axis=1), embeddings - prototypes.mean(axis=0))
        return Opinions(softmax(-distances, axis=1), 1 - np.array(paper_scores), unlike)


class Paper:
    def train(self, training: Training[PaperSettings]) -> Trained:
        training.progress("Cutting out each object", 0)
        crops = crops_of(training.workspace, training.regions)
        answers = {}
        for model, report in training.each_model(0):
            answers[model], saved = self.train_one(training, crops, model, report)
        return Trained(NAME, answers, saved, 0)

    def train_one(
        self,
        training: Training[PaperSettings],
        crops: list[Pixels],
        model: int,
        report: Callable[[float], None],
    ) -> tuple[Opinions, Saved]:
        settings, taught = training.settings, training.taught(model)
        rng = np.random.default_rng([training.seed, model])
        weights = RESNETS[settings.backbone]
        file = fetch(weights, training.workspace.root / "models", training.progress)
        shapes = (
            load_autoencoder(encoder_file(training.workspace, settings.shape_encoder))
            if settings.shape
            else None
        )
        network = _joined(timm_network(weights, file), shapes)
        network.balance(
            [crops[row] for row in rng.permutation(taught)[:BALANCED_ON]], settings.shape_weight
        )

        groups = np.array([example.group_id for example in training.examples])
        task = Task(
            crops, training.labels, groups, taught, training.held_out(model), settings.shots
        )
        curve = LearningCurve(NAME, model, "Epoch")
        for number, epoch in enumerate(
            train_episodes(
                network, task, settings.epochs, settings.episodes, int(rng.integers(2**31))
            ),
            start=1,
        ):
            report(number / settings.epochs)
            if epoch.held_out_loss is not None:
                curve.add(number, epoch.training_loss, epoch.held_out_loss)
                training.show_curve(replace(curve, episode_accuracies=epoch.episode_accuracies))

        # One support set, drawn once, serves every prediction of this model (section 3.2).
        support = [
            [
                (int(row), int(rng.integers(AUGMENTATIONS)))
                for row in draw_support(
                    taught[training.labels[taught] == label], settings.shots, rng
                )
            ]
            for label in range(training.n_classes)
        ]
        classifier = PaperClassifier(
            network, [[augmented(crops[row], turn) for row, turn in shots] for shots in support]
        )
        opinions = classifier.opine(network.embed([crops[row] for row in training.judged(model)]))
        description = {
            "backbone": settings.backbone,
            "shapes": shapes and [shapes.architecture.blocks, shapes.architecture.pooling],
            "support": [
                [(training.examples[row].object_id, turn) for row, turn in shots]
                for shots in support
            ],
        }
        return opinions, Saved(
            {name: tensor.numpy() for name, tensor in network.state_dict().items()}, description
        )

    def load(
        self, workspace: Workspace, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> PaperClassifier:
        progress("Loading the model", 0)
        about = saved.description
        shapes = ShapeAutoencoder(Architecture(*about["shapes"])) if about["shapes"] else None
        network = _joined(timm_network(RESNETS[about["backbone"]], None), shapes)
        network.load_state_dict(
            {name: torch.from_numpy(array) for name, array in saved.tensors.items()}
        )
        ids = [example.object_id for example in taught]
        crops = dict(
            zip(ids, crops_of(workspace, [example.region for example in taught]), strict=True)
        )
        if any(key not in crops for shots in about["support"] for key, _ in shots):
            raise UserError(
                "A photo that this model compares with has been erased: train it again."
            )
        classifier = PaperClassifier(
            network,
            [[augmented(crops[key], turn) for key, turn in shots] for shots in about["support"]],
        )
        classifier.known = network.embed(list(crops.values()))
        return classifier


def crops_of(workspace: Workspace, regions: Sequence[Region]) -> list[Pixels]:
    return [
        _crop(pixels, region.box, mask, clean=region.by_model)
        for region, pixels, mask in opened(workspace, regions)
    ]


def _crop(pixels: Pixels, box: Box | None, mask: Rle | None, *, clean: bool) -> Pixels:
    """Only a model's masks are cleaned. Without a mask, the box or the whole photo stands in."""
    if mask:
        return coupled_crop(pixels, cleaned(mask.decode()) if clean else mask.decode())
    region = pixels[box.slices] if box else pixels
    return coupled_crop(region, np.ones(region.shape[:2], dtype=bool))


def _joined(image_branch: torch.nn.Module, shapes: ShapeAutoencoder | None) -> ProtoNet:
    network = ProtoNet(
        image_branch, shapes.encoder if shapes else None, bfloat16=has_fast_bfloat16()
    )
    network.to(memory_format=torch.channels_last)
    return network


PAPER = Paper()
