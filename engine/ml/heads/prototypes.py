"""Nearest prototype, in a space where what varies within a class counts for little."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from engine.ml.arrays import Floats, Ints
from engine.ml.heads.predictions import Predictions

SHARPNESS = 16  # a class that is a tenth farther away gets about a fifth of the score
TINY = 1e-9


@dataclass(frozen=True)
class PrototypeHead:
    centre: Floats  # (features,)
    scale: Floats  # (features,)
    axes: Floats  # (directions, features), along which objects of one class differ
    damping: Floats  # (directions,), from 0 to 1
    prototypes: Floats  # (classes, features)

    def project(self, features: Floats) -> Floats:
        """Map features into the prototypes' space. What could not be measured counts as average."""
        scaled = np.nan_to_num((features - self.centre) * self.scale)
        return np.asarray(scaled - (scaled @ self.axes.T * self.damping) @ self.axes)

    def predict(self, features: Floats, misfits: Floats | float = 0) -> Predictions:
        """`misfits` are log odds against each class from other evidence, as (objects, classes)."""
        points = self.project(features)
        distances = (cdist(points, self.prototypes) + TINY) * np.exp(misfits / SHARPNESS)
        nearest, runner_up = np.sort(distances, axis=1)[:, :2].T
        scores = softmax(-SHARPNESS * np.log(distances), axis=1)
        return Predictions(scores, 1 - nearest / runner_up, ood_score(nearest, points))


def ood_score(nearest: Floats, centred: Floats) -> Floats:
    """Distance to the nearest class, against distance to the middle of all of them.

    A blurred or dim item is far from both. One of no known class is no nearer to its best class
    than to the middle.
    """
    return np.asarray(nearest / (np.linalg.norm(centred, axis=1) + TINY))


def fit_prototypes(
    features: Floats,
    labels: Ints,
    n_classes: int,
    blocks: Sequence[tuple[int, float]],
    variants: Sequence[Floats] = (),
) -> PrototypeHead:
    """Fit class means to (objects, features), made of `blocks`, each a width and a weight.

    `variants` are the same objects under changes that should not matter. They shape the space, and
    the prototypes come from `features` alone.
    """
    known = np.ma.masked_invalid(features.astype(np.float64))
    centre, variances = known.mean(axis=0).filled(0), known.var(axis=0).filled(0)
    ends = np.cumsum([width for width, _ in blocks])
    spreads = [np.sqrt(part.sum()) for part in np.split(variances, ends[:-1])]
    scale = np.concatenate(
        [
            np.full(width, weight / s if s > TINY else 0)
            for (width, weight), s in zip(blocks, spreads, strict=True)
        ]
    )

    stacked = np.nan_to_num((np.vstack([features, *variants]) - centre) * scale)
    repeated = np.tile(labels, 1 + len(variants))
    residuals = stacked - _means(stacked, repeated, n_classes)[repeated]
    with threadpool_limits(1, "blas"):  # on matrices this small, more threads are slower
        _, singular, axes = np.linalg.svd(residuals, full_matrices=False)
    # Whitening, shrunk by the mean variance: a dozen photos cannot pin a covariance down.
    shrinkage = np.mean(singular**2) + TINY
    damping = 1 - np.sqrt(shrinkage / (singular**2 + shrinkage))

    space = PrototypeHead(centre, scale, axes, damping, np.empty(0))
    prototypes = _means(space.project(features), labels, n_classes)
    prototypes[np.bincount(labels, minlength=n_classes) == 0] = 1 / TINY
    return PrototypeHead(centre, scale, axes, damping, prototypes)


def _means(points: Floats, labels: Ints, n_classes: int) -> Floats:
    members = np.eye(n_classes)[labels]
    return np.asarray(members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None])
