"""Training shape autoencoders and scoring them, for one architecture or the paper's search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.basics.progress import Progress
from engine.ml.arrays import Bitmap, Ints
from engine.ml.checkpoints.store import CheckpointStore
from engine.ml.fewshot.autoencoder import (
    Architecture,
    ShapeAutoencoder,
    reconstruction_scores,
    train_autoencoder,
)
from engine.ml.fewshot.fidelity import Fidelity

MIN_GROUPS = 10


@dataclass(frozen=True)
class Trial:
    model: ShapeAutoencoder
    validation: Fidelity
    test: Fidelity


def fidelity(model: ShapeAutoencoder, masks: Bitmap) -> Fidelity:
    ssim, dice = reconstruction_scores(model, masks)
    return Fidelity(
        len(masks), *(float(x) for x in (ssim.mean(), ssim.std(), dice.mean(), dice.std()))
    )


def study(
    masks: Bitmap,
    groups: Ints,
    architectures: Sequence[Architecture],
    epochs: int,
    progress: Progress,
    checkpoints_of: Callable[[int], CheckpointStore],
) -> list[Trial]:
    """Train and rank autoencoders by validation. A tenth of groups validate, and a tenth test."""
    _, group_of = np.unique(groups, return_inverse=True)
    tenth = (np.random.default_rng(0).permutation(group_of.max() + 1) % MIN_GROUPS)[group_of]
    trials = []
    for number, architecture in enumerate(architectures):

        def on_epoch(epoch: int, number: int = number) -> None:
            progress("Learning shapes", (number + epoch / epochs) / len(architectures))

        model = train_autoencoder(
            masks[tenth > 1], architecture, epochs, 0, on_epoch, checkpoints_of(number)
        )
        trials.append(
            Trial(model, fidelity(model, masks[tenth == 0]), fidelity(model, masks[tenth == 1]))
        )
    return sorted(trials, key=lambda trial: -trial.validation.dice)
