"""The teaching objects as arrays, for each question that a model will be asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.datasets.curation.findings import class_of
from engine.datasets.curation.snapshots import Example
from engine.ml.arrays import Ints
from engine.ml.evaluation.intervals import count_groups


@dataclass(frozen=True)
class Labelled:
    """The objects that have a label in one task. Each array but `class_ids` has a row for each."""

    class_ids: Ints
    names: Sequence[str]  # of those classes
    rows: Ints  # among all teaching objects
    labels: Ints  # among the classes
    object_ids: Ints
    image_ids: Ints
    groups: Ints

    @property
    def can_be_scored(self) -> bool:
        return len(self.names) > 1 and count_groups(self.groups) > 1

    def as_labelled(self, rows: Ints) -> list[tuple[int, int]]:
        """Give these rows' objects, each with its class."""
        class_ids = self.class_ids[self.labels[rows]]
        return list(zip(self.object_ids[rows].tolist(), class_ids.tolist(), strict=True))


def tasks_of(
    teaching: Sequence[Example], names: Mapping[int, str], findings: Mapping[int, str]
) -> dict[str, Labelled]:
    """Make one task of a dataset's classes, or one of each finding against its absence."""
    keys = np.array([(e.object_id, e.image_id, e.group_id) for e in teaching], int).reshape(-1, 3)

    def task(classes: list[int]) -> Labelled:
        rows = np.flatnonzero(classes)
        own = np.array(classes, int)[rows]
        # A finding comes before its absence, so that a tie between the two names the finding.
        class_ids = np.array(sorted(set(classes) - {0}, key=lambda key: (key < 0, key)), int)
        order = np.argsort(class_ids)
        labels = order[np.searchsorted(class_ids[order], own)]
        return Labelled(class_ids, [names[key] for key in class_ids], rows, labels, *keys[rows].T)

    if not findings:
        return {"": task([example.class_id for example in teaching])}
    return {
        name: task([class_of(example.findings, key) or 0 for example in teaching])
        for key, name in findings.items()
    }
