"""The steps that clear tables. A blank row stays wherever a finished run points at it."""

import re
from collections.abc import Callable, Collection
from typing import Any, TypeAlias

from sqlalchemy import delete, select, update
from sqlalchemy.orm import InstrumentedAttribute, Session

from db import tables as t
from db.words import JobKind, JobState
from engine.basics.batches import in_batches
from engine.operations.traces.names import stand_in
from engine.operations.traces.target import Target

STOPPED = (
    "It was stopped by an erasure, because it might have brought the erased images back. Choose "
    "the files again, without those."
)
REASON_ERASED = "The reason went with an erasure, as it could name a file."


RowStep: TypeAlias = Callable[[Session, Target], None]
Among: TypeAlias = Callable[[Target], Collection[Any]]


def remove(column: InstrumentedAttribute[Any], among: Among) -> RowStep:
    """Make a step that deletes the rows whose `column` is among some of the target's values."""

    def step(session: Session, target: Target) -> None:
        for some in in_batches(among(target)):
            session.execute(delete(column.class_).where(column.in_(some)))

    return step


def blank(
    column: InstrumentedAttribute[Any], among: Among, *emptied: str, **values: Any
) -> RowStep:
    """Make a step that empties some columns of such rows, and sets others."""

    def step(session: Session, target: Target) -> None:
        for some in in_batches(among(target)):
            rows = update(column.class_).where(column.in_(some))
            session.execute(rows.values(dict.fromkeys(emptied) | values))

    return step


def forget_history(session: Session, target: Target) -> None:
    for table, ids in (
        (t.Object, target.objects),
        (t.Image, target.images),
        (t.Class, target.classes),
    ):
        for some in in_batches(ids):
            of_table = delete(t.Edit).filter_by(subject=table.__tablename__)
            session.execute(of_table.where(t.Edit.subject_id.in_(some)))
    for key, names in _class_names(target).items():
        edits = select(t.Edit).filter_by(subject=t.Class.__tablename__, subject_id=key)
        for edit in session.scalars(edits).all():
            edit.before, edit.after = (
                side | {"name": stand_in(key)} if side.get("name") in names else side
                for side in (edit.before, edit.after)
            )


def unname_classes(session: Session, target: Target) -> None:
    for key, names in _class_names(target).items():
        if (row := session.get_one(t.Class, key)).name in names:
            row.name = stand_in(key)


def forget_remarks(session: Session, target: Target) -> None:
    """Delete the imports' remarks, which are tied to no image and may name the patient's files."""
    if target.images:
        session.execute(delete(t.ImportedFile).where(t.ImportedFile.image_id.is_(None)))


def unname_snapshots(session: Session, target: Target) -> None:
    names = _class_names(target)
    for row in session.scalars(select(t.Snapshot).where(t.Snapshot.dataset_id.in_(target.names))):
        named = dict(zip(row.class_ids, row.class_names, strict=True))
        gone = {key for key, name in named.items() if name in names.get(key, ())}
        new = {key: stand_in(key) for key in gone} | {-key: f"No {stand_in(key)}" for key in gone}
        row.class_names = [new.get(key, name) for key, name in named.items()]


def unname_details(session: Session, target: Target) -> None:
    for dataset_id, names in target.names.items():
        ours = t.SnapshotObject.snapshot_id.in_(
            select(t.Snapshot.id).filter_by(dataset_id=dataset_id)
        )
        for (kind, value), new in names.of_details.items():
            rows = update(t.SnapshotObject).where(ours).filter_by(**{kind: value})
            session.execute(rows.values({kind: new}))


def unname_runs(session: Session, target: Target) -> None:
    for run in session.scalars(select(t.Run).where(t.Run.dataset_id.in_(target.names))):
        for old, new in target.names[run.dataset_id].stand_ins.items():
            # Wardlens quotes a name in its own sentences, but people do not in theirs.
            for column in ("notes", "findings", "provenance"):
                if sentences := getattr(run, column):
                    setattr(run, column, [s.replace(f'"{old}"', f'"{new}"') for s in sentences])
            word = re.compile(rf"(?<!\w){re.escape(old)}(?!\w)", re.IGNORECASE)
            run.name, run.remark = (text and word.sub(new, text) for text in (run.name, run.remark))


def forget_job_texts(session: Session, target: Target) -> None:
    """Drop dataset checks and the reasons of failures, which quote classes, sources and files."""
    of_datasets = t.Job.dataset_id.in_(target.names)
    begun = t.Job.state.in_((JobState.RUNNING, JobState.DONE))
    checks = update(t.Job).where(of_datasets, t.Job.kind == JobKind.AUDIT, begun)
    session.execute(checks.values(state=JobState.CANCELLED, result=None))
    if target.images:
        failed = update(t.Job).where(
            of_datasets | (t.Job.kind == JobKind.IMPORT), t.Job.error != STOPPED
        )
        session.execute(failed.values(error=REASON_ERASED))


def remove_unused_masks(session: Session, target: Target) -> None:
    """Delete the masks that no history names: every mask that an object has or had is in one."""
    if not target.masks:
        return
    in_use = set(session.scalars(select(t.Edit.after["mask_digest"].as_string())))
    for some in in_batches(target.masks - in_use):
        session.execute(delete(t.Mask).where(t.Mask.digest.in_(some)))


def forget_inspection_outlines(session: Session, target: Target) -> None:
    for some in in_batches(target.files):
        photos = select(t.InspectionPhoto.id).where(t.InspectionPhoto.picture_digest.in_(some))
        outlined = update(t.InspectionObject).where(t.InspectionObject.photo_id.in_(photos))
        session.execute(outlined.values(mask=None))


def _class_names(target: Target) -> dict[int, set[str]]:
    return {key: old for each in target.names.values() for key, old in each.of_classes.items()}
