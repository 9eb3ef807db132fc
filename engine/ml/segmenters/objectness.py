"""How much each cell of a photo looks like an item, judged from SAM's own description of it.

A small network knows items in general from drawn photos. `tools.objectness` fits it.
"""

from functools import cache
from math import isqrt
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from engine.ml.arrays import Floats

WEIGHTS_FILE = Path(__file__).with_name("objectness.safetensors")


def objectness(cells: Floats) -> Floats:
    """Rate a square grid of (cells, 256) from 0 to 1."""
    hidden = _layer("hidden", cells).clip(0)
    return (0.5 + 0.5 * np.tanh(_layer("out", hidden) / 2)).reshape(isqrt(len(cells)), -1)


def _layer(name: str, inputs: Floats) -> Floats:
    # Not by BLAS, whose threads would go on spinning and slow the next prompt.
    products = np.einsum("ci,oi->co", inputs, _weights()[f"{name}.weight"])
    return np.asarray(products + _weights()[f"{name}.bias"])


@cache
def _weights() -> dict[str, Floats]:
    return load_file(WEIGHTS_FILE)
