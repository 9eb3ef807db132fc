"""How unlike all teaching images an image is, whatever its class."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from engine.ml.arrays import Floats

DIRECTIONS, MOST_ROWS = 32, 2000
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


def fit_novelty(features: Floats) -> Novelty:
    rows = features[:: -(-len(features) // MOST_ROWS)]
    centre = rows.mean(axis=0)
    with threadpool_limits(1, "blas"):
        directions = max(1, min(DIRECTIONS, len(rows) // 4))
        axes = randomized_svd(rows - centre, directions, n_iter=2, random_state=0)[2]
    return Novelty(centre, axes, _squares(rows - centre, axes).mean(axis=0) + TINY)


def _squares(centred: Floats, axes: Floats) -> Floats:
    along = (centred @ axes.T) ** 2
    return np.column_stack([along, ((centred**2).sum(axis=1) - along.sum(axis=1)).clip(0)])
