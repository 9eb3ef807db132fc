"""The paper's reliability score, RS (section 3.3). As in the paper, low is good."""

import numpy as np
from scipy.stats import qmc

from engine.ml.arrays import Floats

KEPT_VARIANCE = 0.95
SAMPLES_A_ROUND, MAX_ROUNDS = 64, 32
STANDARD_ERROR = 0.002  # sampling stops once the mean is known this well


def reliability_score(
    query: Floats, support: Floats, predicted: int, runner_up: int, rng: np.random.Generator
) -> float:
    """Average the ratio of a query's distances to two classes' convex hulls, up to 1.

    `query` is (features,), and `support` is (classes, n_shot, features).
    """
    points = _principal_components(np.vstack([support.reshape(-1, len(query)), query]))
    hulls = points[:-1].reshape(*support.shape[:2], -1)[[predicted, runner_up]]
    n_shot = support.shape[1]
    sampler = qmc.LatinHypercube(2 * n_shot, rng=rng)
    ratios = np.empty(0)
    for _ in range(MAX_ROUNDS):
        # Exponential weights that are scaled to sum to 1 are uniform over the simplex.
        weights = -np.log1p(-sampler.random(SAMPLES_A_ROUND)).reshape(-1, 2, n_shot)
        drawn = np.einsum("dhs,hsf->dhf", weights / weights.sum(axis=2, keepdims=True), hulls)
        own, other = np.linalg.norm(drawn - points[-1], axis=2).T
        ratios = np.append(ratios, np.where(own < other, own / np.maximum(other, 1e-12), 1))
        if ratios.std() / np.sqrt(len(ratios)) < STANDARD_ERROR:
            break
    return float(ratios.mean())


def _principal_components(points: Floats) -> Floats:
    """Exact PCA, from the points' inner products, as there are fewer points than features."""
    centred = (points - points.mean(axis=0)).astype(np.float64)
    variances, axes = np.linalg.eigh(centred @ centred.T)
    variances, axes = variances[::-1].clip(0), axes[:, ::-1]
    kept = np.searchsorted(np.cumsum(variances), KEPT_VARIANCE * variances.sum()) + 1
    return np.asarray(axes[:, :kept] * np.sqrt(variances[:kept]))
