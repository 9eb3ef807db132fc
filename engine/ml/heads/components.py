"""The principal components of wide features, on which heads are fitted at a tenth of the cost."""

from dataclasses import dataclass

import numpy as np
import scipy

from engine.ml.arrays import Floats, evenly
from engine.ml.heads.logistic import LogisticHead
from engine.ml.threads import one_thread

COMPONENTS, MOST_ROWS = 384, 2000
NEGLIGIBLE = 1e-5  # of the largest component's variance


@dataclass(frozen=True)
class Components:
    """There are always COMPONENTS, so that a penalty means the same for any number of objects.

    Those that few objects cannot fill are zero.
    """

    centre: Floats  # (features,)
    axes: Floats  # (features, COMPONENTS), for features as they come: the scaling is folded in

    def of(self, features: Floats) -> Floats:
        with one_thread():
            return np.asarray(features @ self.axes - self.centre @ self.axes)

    def unfolded(self, head: LogisticHead) -> LogisticHead:
        """Turn a head on the components into the same head on the features."""
        with one_thread():
            weight = self.axes @ head.weight.astype(np.float64)
            return LogisticHead(weight, head.bias - self.centre @ weight)


def fit_components(features: Floats, block: int) -> Components:
    """Fit to (objects, features), in which each `block` of so many features gets one scale.

    Scaling each feature by its own spread would magnify the ones that hold only noise.
    """
    rows = evenly(features, MOST_ROWS)
    centre = rows.mean(axis=0)
    scale = np.sqrt(rows.var(axis=0).reshape(-1, block).mean(axis=1)).repeat(block)
    scale[scale == 0] = 1
    inputs = (rows - centre) / scale
    axes = np.zeros((features.shape[1], COMPONENTS), features.dtype)
    # There are fewer rows than features, so the rows' own products are the smaller problem.
    eigh = scipy.linalg.eigh  # loads a further library, which `one_thread` must find
    with one_thread():
        variances, mixes = eigh(inputs @ inputs.T, driver="evd")
        kept = np.flatnonzero(variances > NEGLIGIBLE * variances[-1])[::-1][:COMPONENTS]
        axes[:, : len(kept)] = inputs.T @ (mixes[:, kept] / np.sqrt(variances[kept]))
    return Components(centre, axes / scale[:, None])
