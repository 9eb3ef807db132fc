"""The bin: what has been deleted, and bringing it back."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from db.tables import Action, Class, Edit, Image, Object
from db.workspace import Workspace
from engine.basics.wording import counted, listed
from engine.datasets.curation.history import Done, Recorder, rows_among
from engine.datasets.curation.undo import revert, set_columns, settle_clashes
from engine.ml.masks.rle import Box


@dataclass(frozen=True)
class BinnedObject:
    id: int
    picture_digest: str
    box: Box | None
    mask_digest: str | None


@dataclass(frozen=True)
class Bin:
    image_ids: list[int]
    objects: list[BinnedObject]  # of images that are not in the bin themselves
    classes: dict[int, str]

    @property
    def size(self) -> int:
        return len(self.image_ids) + len(self.objects) + len(self.classes)

    @property
    def description(self) -> str:
        parts = [
            (len(self.image_ids), "image", None),
            (len(self.objects), "object", None),
            (len(self.classes), "class", "classes"),
        ]
        return listed([counted(*part) for part in parts if part[0]] or ["nothing"])


def look_in_bin(workspace: Workspace, dataset_id: int) -> Bin:
    with workspace.db.read() as session:
        return read_bin(session, dataset_id)


def read_bin(session: Session, dataset_id: int) -> Bin:
    images = select(Image.id).where(Image.dataset_id == dataset_id, Image.deleted, ~Image.erased)
    classes = select(Class).where(Class.dataset_id == dataset_id, Class.deleted, ~Class.erased)
    objects = _binned_objects(dataset_id).add_columns(Image.picture_digest)
    return Bin(
        list(session.scalars(images.order_by(Image.id))),
        [
            BinnedObject(row.id, digest, Box(*row.box) if row.box else None, row.mask_digest)
            for row, digest in session.execute(objects)
        ],
        {row.id: row.name for row in session.scalars(classes.order_by(Class.id))},
    )


def restore(
    workspace: Workspace,
    dataset_id: int,
    user_id: int,
    *,
    image_ids: Collection[int] = (),
    object_ids: Collection[int] = (),
) -> Done:
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "restore")
        binned = read_bin(session, dataset_id)
        rows = [
            *rows_among(session, Image, sorted({*binned.image_ids} & {*image_ids})),
            *rows_among(session, Object, sorted({o.id for o in binned.objects} & {*object_ids})),
        ]
        for row in rows:
            set_columns(recorder, row, {"deleted": False})
        settle_clashes(recorder)
        return recorder.done(f"Restored {counted(len(rows), 'item')} from the bin.")


def restore_class(workspace: Workspace, dataset_id: int, class_id: int, user_id: int) -> Done:
    """Undo a class's deletion or merge, so that it comes back with its labels."""
    latest = (
        select(Action)
        .join(Edit, Edit.action_id == Action.id)
        .where(Edit.subject == Class.__tablename__, Edit.subject_id == class_id)
        .where(Edit.after["deleted"].as_boolean())
        .order_by(Edit.id.desc())
        .limit(1)
    )
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "restore class")
        if (name := read_bin(session, dataset_id).classes.get(class_id)) is None:
            return recorder.done("That class is no longer in the bin.")
        revert(recorder, session.scalars(latest).one())
        return recorder.done(f'Restored the class "{name}" with its labels.')


def _binned_objects(dataset_id: int) -> Select[Object]:
    return (
        select(Object)
        .join(Image)
        .where(Image.dataset_id == dataset_id, ~Image.deleted, ~Object.erased)
        .where(Object.id.in_(select(Object.id).where(Object.deleted).correlate(None)))
        .order_by(Object.id)
    )
