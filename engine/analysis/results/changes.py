"""What has been corrected since a run took its snapshot."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import select

from db.tables import Image, Object
from db.words import Layout, Origin, Role, Status
from db.workspace import Workspace
from engine.analysis.results.metrics import RunMetrics
from engine.datasets.curation.catalogue import edited_since
from engine.datasets.curation.findings import class_of


@dataclass(frozen=True)
class Changes:
    """The ids of the objects that changed. Each is in one set at most."""

    relabelled: set[int]
    remasked: set[int]
    removed: set[int]  # excluded, marked unsure, unlabelled or deleted
    teaching: int  # how many of all these are on images that teach
    test_tables: set[int]  # the images that hold the others, as far as those are tables

    @property
    def count(self) -> int:
        return len(self.relabelled) + len(self.remasked) + len(self.removed)


def changes_since(workspace: Workspace, metrics: RunMetrics) -> Changes:
    current = _edited_objects(workspace, metrics.run.last_edit)
    finding = metrics.run.finding_id
    # An erasure leaves no edit.
    objects = metrics.objects.columns
    concerned = metrics.examples[objects.erased | np.isin(objects.object_id, list(current))]
    relabelled, remasked, removed, teaching, tables = set(), set(), set(), 0, set()
    for example in concerned:
        now = current.get(key := example.object_id)
        label = now and (class_of(now.findings, finding) if finding else now.class_id)
        if now is None or now.deleted or now.status is not Status.ACTIVE or label is None:
            removed.add(key)
        elif label != example.class_id:
            relabelled.add(key)
        elif example.layout is not Layout.FILM and example.mask_digest != (
            None if now.mask_origin is Origin.SUGGESTED else now.mask_digest
        ):
            remasked.add(key)
        else:
            continue
        if (now.role if now else example.role) is Role.TEACH:
            teaching += 1
        elif now and not now.deleted and example.layout is Layout.TABLE:
            tables.add(example.image_id)
    return Changes(relabelled, remasked, removed, teaching, tables)


def _edited_objects(workspace: Workspace, last_edit: int) -> dict[int, Any]:
    """Read the present state of each object that has been edited since, or whose image has."""
    of_images = select(Object.id).where(Object.image_id.in_(edited_since(Image, last_edit)))
    touched = of_images.union(edited_since(Object, last_edit))
    columns = (Object.id, Object.class_id, Object.mask_digest, Object.mask_origin, Object.status)
    deleted = (Object.deleted | Image.deleted).label("deleted")
    query = select(*columns, Object.findings, Image.role, deleted)
    with workspace.db.read() as session:
        return {r.id: r for r in session.execute(query.join(Image).where(Object.id.in_(touched)))}
