"""What the search knows of the taught items, and of the things that are no items."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from engine.ml.arrays import Bitmap, Floats, Ints
from engine.ml.heads.prototypes import TINY, PrototypeHead

SAME_THING = 0.7  # the cosine from which a thing is taken for one that was marked as no item


@dataclass(frozen=True)
class Kit:
    """Its features are a network's, followed by any measurements that the head takes."""

    head: PrototypeHead
    directions: Floats  # (classes, the network's features): each class's mean of unit vectors
    non_items: Floats  # (things, the network's features), of length 1

    @classmethod
    def of(cls, head: PrototypeHead, looks: Floats, labels: Ints, non_items: Floats) -> Self:
        members = np.eye(len(head.prototypes))[labels]
        sums, counts = members.T @ _unit(np.nan_to_num(looks)), members.sum(axis=0).clip(1)
        return cls(head, sums / counts[:, None], _unit(non_items))

    @property
    def usual_likeness(self) -> float:
        """The mean cosine between a teaching object and its class."""
        return float(np.median(np.linalg.norm(self.directions, axis=1)))

    def resemblance(self, features: Floats) -> dict[str, Floats]:
        """Give the cues that say how much each candidate is like one whole taught item."""
        predictions = self.head.predict(features)
        cosines = self._looks(features) @ _unit(self.directions).T
        return {
            "likeness": cosines[np.arange(len(features)), predictions.predicted],
            "ood score": predictions.ood_score,
        }

    def are_no_items(self, features: Floats) -> Bitmap:
        """Mark those that are more like a thing marked as no item than like any class."""
        looks = self._looks(features)
        to_items = (looks @ _unit(self.directions).T).max(axis=1, initial=SAME_THING)
        return np.asarray((looks @ self.non_items.T).max(axis=1, initial=0) > to_items)

    def tensors(self) -> dict[str, Any]:
        return vars(self.head) | {"directions": self.directions, "non_items": self.non_items}

    @classmethod
    def from_tensors(cls, tensors: dict[str, Any]) -> Self:
        return cls(PrototypeHead.from_tensors(tensors), tensors["directions"], tensors["non_items"])

    def _looks(self, features: Floats) -> Floats:
        return _unit(features[:, : self.directions.shape[1]])


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + TINY))
