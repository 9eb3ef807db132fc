"""The paper's base classifier: an ImageNet network, fine-tuned on films."""

import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import astuple

import numpy as np
import torch
from torch import Tensor, nn

from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.checkpoints.checkpoint import Checkpoint
from engine.ml.checkpoints.store import NO_CHECKPOINTS, CheckpointStore
from engine.ml.imbalance.epochs import Epoch
from engine.ml.networks.backbone import Encoder

LEARNING_RATE, BATCH = 0.001, 16


class Base(nn.Module):
    def __init__(self, encoder: Encoder, n_classes: int) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(encoder.entry.width, n_classes)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, films: Pixels) -> tuple[Tensor, Tensor]:
        """Grey (films, side, side) in; logits, and the last layer but one, out."""
        encodings = self.encoder(films[..., None])
        return self.head(encodings), encodings

    @torch.inference_mode()
    def see(self, films: Pixels) -> tuple[Floats, Floats]:
        """Compute logits of (films, classes), and encodings of (films, features)."""
        self.eval()
        if not len(films):
            return np.empty((0, self.head.out_features)), np.empty((0, self.head.in_features))
        batches = [self(films[start : start + BATCH]) for start in range(0, len(films), BATCH)]
        logits, encodings = (torch.cat(parts).numpy() for parts in zip(*batches, strict=True))
        return logits, encodings


def fine_tune(
    base: Base,
    training: tuple[Pixels, Ints],
    validation: tuple[Pixels, Ints],
    loss_of: Callable[[Tensor, Tensor], Tensor],
    *,
    epochs: int,
    patience: int,
    seed: int,
    on_batch: Callable[[float], None],
    on_epoch: Callable[[Epoch], None],
    checkpoints: CheckpointStore = NO_CHECKPOINTS,
) -> None:
    """Train, and keep the weights of least validation loss. `on_batch` gets the share done."""
    films, labels = training
    optimiser = torch.optim.Adam(base.parameters(), LEARNING_RATE, fused=True)
    best = deepcopy(base)
    checkpoint = Checkpoint(checkpoints, nn.ModuleList([base, best]), optimiser)
    history = [Epoch(*fields) for fields in checkpoint.restore()]
    for epoch in history:
        on_epoch(epoch)

    def since_best() -> int:
        losses = [epoch.validation_loss for epoch in history]
        return len(losses) - 1 - int(np.argmin(losses)) if losses else 0

    while len(history) < epochs and since_best() < patience:
        number = len(history) + 1
        started, total = time.perf_counter(), 0.0
        order = np.random.default_rng([seed, number]).permutation(len(labels))
        # Batches of nearly equal size: batch normalisation cannot learn from a last one of 1.
        batches = np.array_split(order, -(-len(order) // BATCH))
        base.train()
        for done, rows in enumerate(batches):
            on_batch((number - 1 + done / len(batches)) / epochs)
            loss = loss_of(base(films[rows])[0], torch.tensor(labels[rows]))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            total += loss.item() * len(rows)
        logits = torch.tensor(base.see(validation[0])[0])
        held_loss = loss_of(logits, torch.tensor(validation[1])).item()
        history.append(Epoch(number, total / len(labels), held_loss, time.perf_counter() - started))
        if since_best() == 0:
            best.load_state_dict(base.state_dict())
        checkpoint.save([astuple(epoch) for epoch in history])
        on_epoch(history[-1])
    base.load_state_dict(best.state_dict())
