"""Pixels as a pretrained network expects them."""

import torch

from engine.ml.arrays import Pixels
from engine.ml.networks.registry import Network


def as_inputs(images: Pixels | torch.Tensor, network: Network) -> torch.Tensor:
    """Normalise (images, height, width, 3), or 1 for grey, to (images, 3, height, width)."""
    mean, std = torch.tensor(network.mean), torch.tensor(network.std)
    pixels = images if isinstance(images, torch.Tensor) else torch.tensor(images)
    return ((pixels / 255 - mean) / std).permute(0, 3, 1, 2)
