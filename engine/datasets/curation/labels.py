"""Labelling by hand."""

from collections.abc import Collection

from db.errors import UserError
from db.tables import Object
from db.words import Origin
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.datasets.curation.classes import ClassFinder
from engine.datasets.curation.history import Done, Recorder
from engine.datasets.curation.objects import live_objects


def set_label(
    workspace: Workspace,
    dataset_id: int,
    object_ids: Collection[int],
    label: str | None,
    user_id: int,
) -> Done:
    """Give objects a class, which is created if it is new, or take their class away."""
    with workspace.db.write() as session:
        query = live_objects(dataset_id, Object)
        rows = [
            row
            for some in in_batches(set(object_ids))
            for row in session.scalars(query.where(Object.id.in_(some)))
        ]
        if len(rows) < len(set(object_ids)):
            raise UserError("That object has been deleted, so its label was not changed.")
        recorder = Recorder(session, dataset_id, user_id, "label")
        class_id = None if label is None else ClassFinder(recorder).find_or_create(label)
        for row in rows:
            recorder.change(row, class_id=class_id, label_origin=Origin.PERSON if label else None)
        return recorder.done("Saved. Finished runs stay as they were: train again to use it.")
