"""Nearest prototype, in a space where what varies within a class counts for little."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import scipy

from engine.ml.arrays import Floats, Ints
from engine.ml.heads.predictions import Predictions
from engine.ml.threads import one_thread

SHARPNESS = 16  # a class that is a tenth farther away gets about a fifth of the score
TINY = 1e-9
ABSENT = 1 / TINY  # the prototype of a class without examples, which is far from everything
MOST_STRETCH = 1.25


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

    def evened(self) -> Self:
        """Bring the prototypes towards one distance from their middle.

        In other light every item drifts away from its class. A class that lies near the middle,
        as one with varied photos does, would then collect them all.
        """
        prototypes = self.prototypes.copy()
        taught = prototypes[:, 0] != ABSENT
        middle = prototypes[taught].mean(axis=0)
        arms = prototypes[taught] - middle
        lengths = np.linalg.norm(arms, axis=1, keepdims=True) + TINY
        stretch = (np.median(lengths) / lengths).clip(1 / MOST_STRETCH, MOST_STRETCH)
        prototypes[taught] = middle + arms * stretch
        return replace(self, prototypes=prototypes)

    def predict(
        self, features: Floats, misfits: Floats | float = 0, labels: Ints | None = None
    ) -> Predictions:
        """`misfits` are log odds against each class from other evidence, as (objects, classes).

        Given `labels`, the reliability and the `ood_score` are of those, and not of the nearest.
        """
        points = self.project(features)
        apart = scipy.spatial.distance.cdist(points, self.prototypes)
        distances = (apart + TINY) * np.exp(misfits / SHARPNESS)
        labels = distances.argmin(axis=1) if labels is None else labels
        is_own = np.eye(len(self.prototypes), dtype=bool)[labels]
        own, rival = distances[is_own], np.where(is_own, np.inf, distances).min(axis=1)
        scores = scipy.special.softmax(-SHARPNESS * np.log(distances), axis=1)
        return Predictions(scores, (1 - own / rival).clip(0), ood_score(own, points))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Any]) -> Self:
        return cls(*(tensors[field.name] for field in fields(cls)))


@dataclass(frozen=True)
class ItemHead:
    """Names an item with the help of its details, and vouches for that by its whole view alone.

    Details tell look-alikes apart, but vary so much that they make every item seem unfamiliar.
    """

    whole: PrototypeHead  # takes the first of the features
    detailed: PrototypeHead | None

    @property
    def width(self) -> int:
        return len((self.detailed or self.whole).centre)

    def predict(self, features: Floats, misfits: Floats | float = 0) -> Predictions:
        if self.detailed is None:
            return self.whole.predict(features, misfits)
        named = self.detailed.predict(features, misfits)
        vouched = self.whole.predict(self._of_whole(features), misfits, named.predicted)
        return replace(vouched, scores=named.scores)

    def project(self, features: Floats) -> Floats:
        return self.whole.project(self._of_whole(features))

    def _of_whole(self, features: Floats) -> Floats:
        return features[:, : len(self.whole.centre)]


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
    with one_thread():
        _, singular, axes = np.linalg.svd(residuals, full_matrices=False)
    # Whitening, shrunk by the mean variance: a dozen photos cannot pin a covariance down.
    shrinkage = np.mean(singular**2) + TINY
    damping = 1 - np.sqrt(shrinkage / (singular**2 + shrinkage))

    space = PrototypeHead(centre, scale, axes, damping, np.empty(0))
    prototypes = _means(space.project(features), labels, n_classes)
    prototypes[np.bincount(labels, minlength=n_classes) == 0] = ABSENT
    return PrototypeHead(centre, scale, axes, damping, prototypes)


def _means(points: Floats, labels: Ints, n_classes: int) -> Floats:
    members = np.eye(n_classes)[labels]
    return np.asarray(members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None])
