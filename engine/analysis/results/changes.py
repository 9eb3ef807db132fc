"""What has been corrected since a run took its snapshot."""

from dataclasses import dataclass

from sqlalchemy import Select, select

from db.tables import Edit, Image, Object
from db.words import Layout, Origin, Role, Status
from db.workspace import Workspace
from engine.analysis.results.metrics import RunMetrics
from engine.basics.wording import counted, listed
from engine.training.records import RunInfo


@dataclass(frozen=True)
class Changes:
    """Of objects, by their ids. Each is in one set at most."""

    relabelled: set[int]
    remasked: set[int]
    removed: set[int]  # excluded, marked unsure, unlabelled or deleted
    teaching: int  # how many of all these are on images that teach
    test_tables: set[int]  # the images that hold the others, as far as those are tables

    @property
    def count(self) -> int:
        return len(self.relabelled) + len(self.remasked) + len(self.removed)


def changes_since(workspace: Workspace, metrics: RunMetrics) -> Changes:
    def edited(table: type[Object | Image]) -> Select[int]:
        since = Edit.id > metrics.run.last_edit
        # The sum keeps the database from going through all edits by the index on their subject.
        return select(Edit.subject_id).where(since, Edit.subject + "" == table.__tablename__)

    touched = select(Object.id).where(Object.image_id.in_(edited(Image))).union(edited(Object))
    columns = (Object.id, Object.class_id, Object.mask_digest, Object.mask_origin, Object.status)
    deleted = (Object.deleted | Image.deleted).label("deleted")
    query = select(*columns, Image.role, deleted).join(Image)
    with workspace.db.read() as session:
        current = {row.id: row for row in session.execute(query.where(Object.id.in_(touched)))}
    # An erasure leaves no edit.
    concerned = [e for e in metrics.examples if e.object_id in current or not e.picture_digest]
    relabelled, remasked, removed, teaching, tables = set(), set(), set(), 0, set()
    for example in concerned:
        now = current.get(key := example.object_id)
        if now is None or now.deleted or now.status is not Status.ACTIVE or now.class_id is None:
            removed.add(key)
        elif now.class_id != example.class_id:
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


def describe_changes(run: RunInfo, changes: Changes) -> str | None:
    if not changes.count:
        return None
    parts = [
        changes.relabelled and f"{counted(len(changes.relabelled), 'label')} changed",
        changes.remasked and f"{counted(len(changes.remasked), 'mask')} changed",
        changes.removed and f"{counted(len(changes.removed), run.dataset.object_noun)} left out",
    ]
    return (
        f"Since this run: {listed([part for part in parts if part])}. Its figures stay as they "
        "were."
    )


def describe_reach(changes: Changes) -> str:
    if not changes.count:
        return "Nothing has been fixed since this run."
    said = f"{changes.teaching:,} of {counted(changes.count, 'fix', 'fixes')} will reach training."
    if changes.teaching == changes.count:
        return said
    return f"{said} The rest are on test images, and change only how the model is scored."
