"""The shape autoencoder, whose frozen encoder is the network's second branch (section 3.4.2)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from scipy.ndimage import uniform_filter
from torch import nn

from engine.ml.arrays import Bitmap, Floats
from engine.ml.checkpoints.checkpoint import Checkpoint
from engine.ml.checkpoints.store import NO_CHECKPOINTS, CheckpointStore
from engine.ml.fewshot.preparation import SIDE

LEARNING_RATE, WEIGHT_DECAY, BATCH = 1e-3, 1e-5, 20
WIDTH, LATENT_CHANNELS = 16, 8
THINNEST = 0.06  # of its breadth, to which a mask may be squeezed in training


@dataclass(frozen=True)
class Architecture:
    blocks: int = 3
    pooling: bool = False


SEARCHED = [Architecture(blocks, pooling) for blocks in (3, 4, 5) for pooling in (False, True)]


class ShapeAutoencoder(nn.Module):
    """Masks of (batch, 1, SIDE, SIDE) in and out. Each block halves the side, or doubles it."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        widths = [
            1,
            *(min(WIDTH * 2**block, 64) for block in range(architecture.blocks - 1)),
            LATENT_CHANNELS,
        ]
        self.encoder, self.decoder = nn.Sequential(), nn.Sequential()
        for narrow, wide in pairwise(widths):
            self.encoder.append(
                nn.Conv2d(narrow, wide, 3, stride=1 if architecture.pooling else 2, padding=1)
            )
            self.encoder.extend([nn.BatchNorm2d(wide), nn.ReLU()])
            if architecture.pooling:
                self.encoder.append(nn.MaxPool2d(2))
        for wide, narrow in pairwise(widths[::-1]):
            self.decoder.append(nn.ConvTranspose2d(wide, narrow, 4, stride=2, padding=1))
            self.decoder.extend(
                [nn.BatchNorm2d(narrow), nn.ReLU()] if narrow > 1 else [nn.Sigmoid()]
            )
        # Most pixels are background. Starting there saves the many epochs it takes to learn that.
        nn.init.constant_(list(self.decoder.parameters())[-1], -5)

    def forward(self, masks: torch.Tensor) -> torch.Tensor:
        rebuilt: torch.Tensor = self.decoder(self.encoder(masks))
        return rebuilt

    def to_bytes(self) -> bytes:
        about = {
            "blocks": str(self.architecture.blocks),
            "pooling": str(int(self.architecture.pooling)),
        }
        return save(
            {name: tensor.contiguous() for name, tensor in self.state_dict().items()}, about
        )


def load_autoencoder(file: Path) -> ShapeAutoencoder:
    with safe_open(file, "pt") as stored:
        about = stored.metadata()
    model = ShapeAutoencoder(Architecture(int(about["blocks"]), about["pooling"] == "1"))
    model.load_state_dict(load_file(file))
    return model.eval()


def train_autoencoder(
    masks: Bitmap,
    architecture: Architecture,
    epochs: int,
    seed: int,
    on_epoch: Callable[[int], None],
    checkpoints: CheckpointStore = NO_CHECKPOINTS,
) -> ShapeAutoencoder:
    """Train the shape autoencoder on `masks`, which is (masks, SIDE, SIDE)."""
    rng = np.random.default_rng(seed)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        model = ShapeAutoencoder(architecture).to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(model.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    checkpoint = Checkpoint(checkpoints, model, optimiser, [rng])
    for epoch in range(len(checkpoint.restore()), epochs):
        on_epoch(epoch)
        for rows in np.array_split(rng.permutation(len(masks)), max(1, len(masks) // BATCH)):
            batch = _as_batch(np.stack([_varied(mask, rng) for mask in masks[rows]]))
            optimiser.zero_grad()
            nn.functional.mse_loss(model(batch), batch).backward()
            optimiser.step()
        checkpoint.save(list(range(epoch + 1)))
    trained: ShapeAutoencoder = model.eval()
    return trained


@torch.inference_mode()
def reconstruction_scores(model: ShapeAutoencoder, masks: Bitmap) -> tuple[Floats, Floats]:
    """SSIM and Dice of each mask against what the autoencoder makes of it."""
    rebuilt = torch.cat([model(part) for part in _as_batch(masks).split(BATCH)])[:, 0].numpy()
    ssims = np.array(list(map(ssim, masks.astype(np.float32), rebuilt)))
    return ssims, np.array(list(map(dice, masks, rebuilt > 0.5)))


def dice(first: Bitmap, second: Bitmap) -> float:
    total = first.sum() + second.sum()
    return float(2 * (first & second).sum() / total) if total else 1.0


def ssim(first: Floats, second: Floats) -> float:
    """Wang et al. (2004), equation 13, over 7 by 7 windows of values from 0 to 1."""
    a, b, aa, bb, ab = (
        uniform_filter(x, 7) for x in (first, second, first**2, second**2, first * second)
    )
    luminance = (2 * a * b + 0.01**2) / (a**2 + b**2 + 0.01**2)
    structure = (2 * (ab - a * b) + 0.03**2) / (aa - a**2 + bb - b**2 + 0.03**2)
    return float((luminance * structure).mean())


def _varied(mask: Bitmap, rng: np.random.Generator) -> Bitmap:
    """Turn masks and squeeze half: public outlines are compact, and instruments are thin."""
    breadth = 1 if rng.random() < 0.5 else THINNEST ** rng.random()
    centre = np.full(2, (SIDE - 1) / 2)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.7, 1))
    linear = turn[:, :2] * (1, breadth)
    transform = np.column_stack([linear, centre - linear @ centre])
    return cv2.warpAffine(mask * np.uint8(255), transform, (SIDE, SIDE)) > 127


def _as_batch(masks: Bitmap) -> torch.Tensor:
    return torch.from_numpy(masks)[:, None].float()
