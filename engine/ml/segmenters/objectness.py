"""How much each cell of a photo looks like an item, judged from SAM's own description of it.

A small network knows items in general from drawn photos (see `practice`). Lessons from a dataset's
finished photos correct it where it was wrong about them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import threadpool_limits
from torch.nn.functional import linear

from engine.ml.arrays import Bitmap, Floats
from engine.ml.networks.sam import GRID

WEIGHTS_FILE = Path(__file__).with_name("objectness.safetensors")
PENALTY = 3.0  # how hard lessons must push to move the judgement
# The distance between two photos' mean cells is mostly under 1 on one surface, and over 2 between
# a drape and a tray. A lesson from so different a surface does more harm than good.
SAME_SURFACE = 1.5


@dataclass(frozen=True)
class CellExemplar:
    cells: Floats  # (cells, 256)
    on_item: Bitmap  # (cells,)


def coverage(mask: Bitmap) -> Floats:
    """The share of each cell that a mask covers."""
    shares = cv2.resize(mask.astype(np.float32), (GRID, GRID), interpolation=cv2.INTER_AREA)
    return np.asarray(shares, np.float32).ravel()


def exemplar_from(cells: Floats, items: Bitmap) -> CellExemplar:
    covered = coverage(items)
    clear = (covered == 0) | (covered > 0.4)  # a cell that an item only grazes is neither
    return CellExemplar(cells[clear].astype(np.float16), covered[clear] > 0)


def objectness(cells: Floats, exemplars: Sequence[CellExemplar] = ()) -> Floats:
    """From 0 to 1, as (GRID, GRID)."""
    logits = _general_logits(cells)
    exemplars = [
        exemplar for exemplar in exemplars if _distance(exemplar.cells, cells) < SAME_SURFACE
    ]
    # A photo with nothing on it says too little alone: it would teach that nothing is an item.
    if any(exemplar.on_item.any() for exemplar in exemplars):
        with threadpool_limits(1, "blas"):
            logits = logits + cells @ _correction(exemplars)
    return np.asarray(expit(logits), np.float32).reshape(GRID, GRID)


def _distance(cells: Floats, others: Floats) -> float:
    return float(np.linalg.norm(cells.mean(axis=0, dtype=np.float32) - others.mean(axis=0)))


@cache
def _weights() -> dict[str, torch.Tensor]:
    return load_file(WEIGHTS_FILE)


def _general_logits(cells: Floats) -> Floats:
    """In torch, because NumPy's threads would go on spinning and slow the next prompt."""
    weights = _weights()
    hidden = linear(torch.from_numpy(cells), weights["hidden.weight"], weights["hidden.bias"])
    return linear(hidden.relu(), weights["out.weight"], weights["out.bias"])[:, 0].numpy()


def _correction(exemplars: Sequence[CellExemplar]) -> Floats:
    """Logistic regression on the lessons' cells, with the general logits as its offset."""
    cells = np.concatenate([exemplar.cells for exemplar in exemplars], dtype=np.float32)
    on_item = np.concatenate([exemplar.on_item for exemplar in exemplars])
    offset = _general_logits(cells)

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits = offset + cells @ weights.astype(np.float32)
        misfit = np.sum(np.logaddexp(0, logits) - on_item * logits, dtype=float)
        slope = (expit(logits) - on_item) @ cells
        return misfit + PENALTY * weights @ weights, slope + 2 * PENALTY * weights

    start = np.zeros(cells.shape[1])
    fit = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return np.asarray(fit.x, np.float32)
