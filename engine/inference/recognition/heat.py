"""Where a model looked: what it loses when a part of the film is hidden from it."""

from itertools import product

import cv2
import numpy as np

from engine.ml.arrays import Floats, Pixels
from engine.ml.evaluation.operating import one_vs_best_score
from engine.training.methods.film_classifier import FilmClassifier

CELLS = 7  # to a side. A cover is two cells wide, and moves one at a time
SIDE = 64 * CELLS
GLOW, OPACITY = (255, 120, 0), 0.6


def heat_map(classifier: FilmClassifier, pixels: Pixels, label: int) -> Floats:
    """Give (CELLS, CELLS), from 0 to 1. It asks only for answers, so it is true of any model."""
    film = np.asarray(cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)
    # Blurred, not blacked out: a black square would be a finding in itself.
    blurred, step = cv2.blur(film, (SIDE // 5, SIDE // 5)), SIDE // CELLS
    corners, shown = list(product(range(CELLS - 1), repeat=2)), [film]
    for row, column in corners:
        part = np.s_[row * step : (row + 2) * step, column * step : (column + 2) * step]
        shown.append(film.copy())
        shown[-1][part] = blurred[part]

    predictions, _ = classifier.classify(classifier.describe(shown))
    shares = one_vs_best_score(predictions.scores, label).clip(1e-9, 1 - 1e-9)
    whole, *covered = np.log(shares / (1 - shares))
    losses, covers = np.zeros((2, CELLS, CELLS))
    for (row, column), log_odds in zip(corners, covered, strict=True):
        losses[row : row + 2, column : column + 2] += whole - log_odds
        covers[row : row + 2, column : column + 2] += 1
    heat = (losses / covers).clip(0)
    return np.asarray(heat / (heat.max() or 1))


def glowing(pixels: Pixels, heat: Floats) -> Pixels:
    """Lay a heat map over its film."""
    spread = cv2.resize(heat, pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
    share = OPACITY * spread[..., None].astype(np.float32) ** 2
    return np.asarray(pixels * (1 - share) + np.array(GLOW, np.float32) * share, np.uint8)
