"""How much each cell of a photo looks like an item, judged from SAM's own description of it.

A small network knows items in general from drawn photos. `tools.objectness` fits it.
"""

from functools import cache
from math import isqrt
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn.functional import linear

from engine.ml.arrays import Floats

WEIGHTS_FILE = Path(__file__).with_name("objectness.safetensors")


def objectness(cells: Floats) -> Floats:
    """Rate a square grid of (cells, 256) from 0 to 1.

    It runs in torch, because NumPy's threads would go on spinning and slow the next prompt.
    """
    weights = _weights()
    hidden = linear(torch.from_numpy(cells), weights["hidden.weight"], weights["hidden.bias"])
    logits = linear(hidden.relu(), weights["out.weight"], weights["out.bias"])
    return logits.sigmoid().reshape(isqrt(len(cells)), -1).numpy()


@cache
def _weights() -> dict[str, torch.Tensor]:
    return load_file(WEIGHTS_FILE)
