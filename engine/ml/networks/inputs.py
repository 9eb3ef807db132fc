"""Pixels as every pretrained network here expects them: on ImageNet's scale."""

import torch
from torch import Tensor

from engine.ml.arrays import Pixels

MEAN, SPREAD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


def as_inputs(images: Pixels) -> Tensor:
    """(images, height, width, 3), or 1 for grey, in. (images, 3, height, width) out."""
    return ((torch.tensor(images) / 255 - MEAN) / SPREAD).permute(0, 3, 1, 2)
