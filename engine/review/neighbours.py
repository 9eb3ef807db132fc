"""The teaching examples that look most like an object."""

from collections.abc import Sequence

import numpy as np

from db.words import Role
from db.workspace import Workspace
from engine.curation.snapshots import Example
from engine.features import FeatureStore

NEAREST = 3


class Neighbours:
    """By the frozen network's features, which every run leaves in the cache."""

    def __init__(self, workspace: Workspace, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._vectors = FeatureStore(workspace).cached([example.region for example in examples])

    def of_class(self, example: Example, class_id: int) -> list[Example]:
        """Its own group is left out, as it was from the model that judged it."""
        if (own := self._vectors.get(example.region)) is None:
            return []
        others = [
            other
            for other in self._examples
            if (other.class_id, other.role) == (class_id, Role.TEACH)
            and other.group_id != example.group_id
            and other.region in self._vectors
        ]
        distances = [np.linalg.norm(self._vectors[other.region] - own) for other in others]
        return [others[place] for place in np.argsort(distances)[:NEAREST]]
