"""How unlike all teaching images an image is, whatever its class, and a group of images."""

from dataclasses import dataclass

import numpy as np

from engine.ml.arrays import Floats, evenly
from engine.ml.threads import one_thread

DIRECTIONS, MOST_ROWS = 32, 2000
SPARE_DIRECTIONS, REFINEMENTS = 10, 3
FEWEST_IN_A_GROUP, MOST_COMPARED = 8, 300
UNLIKE_ABOVE = 0.1  # the public sets have up to 0.03 at home, and from 0.19 at another hospital
COPIES_ABOVE = 0.99
TINY = 1e-9


@dataclass(frozen=True)
class Novelty:
    """The main directions in which teaching images differ. It holds none of those images."""

    centre: Floats  # (features,)
    axes: Floats  # (directions, features)
    variances: Floats  # (directions + 1,): along each axis, and then off all of them

    def ood_score(self, features: Floats) -> Floats:
        """About 1 for a usual image: half for its place along the axes, and half for the rest."""
        scaled = _squares(features - self.centre, self.axes) / self.variances
        return np.asarray(np.sqrt((scaled[:, :-1].mean(axis=1) + scaled[:, -1]) / 2))

    def departures(self, features: Floats) -> Floats:
        """Give the direction in which each image leaves the axes, as a vector of length 1."""
        centred = features - self.centre
        rest = centred - centred @ self.axes.T @ self.axes
        return np.asarray(rest / (np.linalg.norm(rest, axis=1, keepdims=True) + TINY))


def shared_departure(departures: Floats) -> float | None:
    """Measure how far a group departs in one direction: the median cosine between two images.

    Illness makes each film odd in its own way, and another device makes all odd in the same way.
    None if there are too few, where copies count once.
    """
    if len(departures) < FEWEST_IN_A_GROUP:
        return None
    some = evenly(departures, MOST_COMPARED)
    distinct = some[~np.triu(some @ some.T > COPIES_ABOVE, 1).any(axis=0)]
    if len(distinct) < FEWEST_IN_A_GROUP:
        return None
    return float(np.median((distinct @ distinct.T)[np.triu_indices(len(distinct), 1)]))


def are_unlike(departures: Floats) -> bool:
    return (shared_departure(departures) or 0) > UNLIKE_ABOVE


def fit_novelty(features: Floats) -> Novelty:
    rows = evenly(features, MOST_ROWS).astype(np.result_type(features, np.float32))
    centre = rows.mean(axis=0)
    centred = rows - centre
    with one_thread():
        axes = _main_directions(centred, max(1, min(DIRECTIONS, len(rows) // 4)))
        return Novelty(centre, axes, _squares(centred, axes).mean(axis=0) + TINY)


def _main_directions(centred: Floats, count: int) -> Floats:
    """Find (count, features) by subspace iteration (Halko, Martinsson and Tropp, 2011)."""
    shape = centred.shape[1], count + SPARE_DIRECTIONS
    basis = np.random.default_rng(0).standard_normal(shape).astype(centred.dtype)
    for _ in range(REFINEMENTS):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    along = centred @ basis
    turns = np.linalg.eigh(along.T @ along)[1]
    return np.asarray(turns.T[::-1][:count] @ basis.T)


def _squares(centred: Floats, axes: Floats) -> Floats:
    along = (centred @ axes.T) ** 2
    return np.column_stack([along, ((centred**2).sum(axis=1) - along.sum(axis=1)).clip(0)])
