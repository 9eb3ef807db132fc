"""The usual answers to imbalance, with which the paper compares Twin Augmentation."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from imblearn.over_sampling import ADASYN, SMOTE
from torch import Tensor
from torch.nn.functional import cross_entropy

from engine.ml.arrays import Ints, Pixels
from engine.ml.evaluation.folds import in_order_met

FOCUS = 2  # the focal loss's gamma
NEIGHBOURS = 5


def loss_for(treatment: str, labels: Ints, n_classes: int) -> Callable[[Tensor, Tensor], Tensor]:
    """Make a treatment's mean loss, from logits of (objects, classes) and their labels."""
    if treatment == "focal":
        return focal_loss
    if treatment == "weighted":
        counts = np.bincount(labels, minlength=n_classes).clip(1)
        return partial(cross_entropy, weight=torch.tensor(counts.min() / counts).float())
    return cross_entropy


def focal_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Lin et al. (2017): an object counts for less, the surer the network already is of it."""
    losses = cross_entropy(logits, labels, reduction="none")
    return ((1 - (-losses).exp()) ** FOCUS * losses).mean()


def oversampled(films: Pixels, labels: Ints, seed: int) -> tuple[Pixels, Ints]:
    """Add ADASYN's blends to the (films, side, side), until the classes are about equal."""
    flat = films.reshape(len(films), -1).astype(np.float32)
    counts = np.bincount(labels)
    parts, part_labels = [films], [labels]
    for label in (label for label in in_order_met(labels) if 1 < counts[label] < counts.max()):
        wanted, neighbours = {label: counts.max()}, min(NEIGHBOURS, counts[label] - 1)
        try:
            sampler = ADASYN(sampling_strategy=wanted, n_neighbors=neighbours, random_state=seed)
            blends = sampler.fit_resample(flat, labels)[0]
        except (RuntimeError, ValueError):
            # ADASYN shares new films out by how hard each old one is. When none is hard, or there
            # are too few to share, it refuses, and equal shares are SMOTE.
            sampler = SMOTE(sampling_strategy=wanted, k_neighbors=neighbours, random_state=seed)
            blends = sampler.fit_resample(flat, labels)[0]
        parts.append(np.rint(blends[len(flat) :]).astype(np.uint8).reshape(-1, *films.shape[1:]))
        part_labels.append(np.full(len(parts[-1]), label))
    return np.concatenate(parts), np.concatenate(part_labels)
