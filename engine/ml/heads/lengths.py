"""Holds an item's length in millimetres against that of each class, where both are known."""

import numpy as np

from engine.ml.arrays import Floats, Ints

FEWEST_PHOTOS = 3  # with the scale card, for a class to have a length
LEAST_SPREAD = 0.04  # as a share of the length: the card, the outline and the item's height
WORST_MISFIT = 12


def fit_lengths(lengths: Floats, labels: Ints, n_classes: int) -> Floats:
    """Give each class's median and spread of the log length, or NaN. NaN lengths are unknown."""
    fitted = np.full((n_classes, 2), np.nan)
    for label in range(n_classes):
        own = np.log(np.unique(lengths[(labels == label) & (lengths > 0)]))
        if len(own) >= FEWEST_PHOTOS:
            middle = np.median(own)
            fitted[label] = middle, max(LEAST_SPREAD, 1.48 * np.median(np.abs(own - middle)))
    return fitted


def misfits(fitted: Floats, lengths: Floats) -> Floats:
    """Give (items, classes) of log odds against each class. A usual or unknown length has 0."""
    deviations = (np.log(lengths.clip(1))[:, None] - fitted[:, 0]) / fitted[:, 1]
    return np.asarray(np.nan_to_num(deviations**2 / 2 - 0.5).clip(0, WORST_MISFIT))
