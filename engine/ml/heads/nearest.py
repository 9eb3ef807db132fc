"""The known feature vectors that lie nearest to new ones."""

import numpy as np

from engine.ml.arrays import Floats, Ints


def nearest_rows(new: Floats, known: Floats, count: int) -> Ints:
    """Give (new, count) rows of `known`, the nearest first, or all of them if they are fewer."""
    if not (count := min(count, len(known))):
        return np.zeros((len(new), 0), int)
    # The squared distance, less the part that is the same for every known row.
    distances = np.einsum("ij,ij->i", known, known) - 2 * new @ known.T
    some = np.argpartition(distances, count - 1, axis=1)[:, :count]
    return np.take_along_axis(some, np.take_along_axis(distances, some, 1).argsort(axis=1), 1)
