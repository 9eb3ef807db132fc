"""A dataset's classes."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Class, Image, Object
from db.workspace import Workspace
from engine.basics.wording import counted, tidy
from engine.datasets.curation.history import Done, Recorder
from engine.datasets.curation.objects import HAS_LABEL, live_objects

MAX_NAME_LENGTH = 120


@dataclass(frozen=True)
class ClassInfo:
    id: int
    name: str
    colour: int


@dataclass(frozen=True)
class CountedClass(ClassInfo):
    objects: int


def list_classes(workspace: Workspace, dataset_id: int) -> list[ClassInfo]:
    """In alphabetical order."""
    with workspace.db.read() as session:
        return [ClassInfo(r.id, r.name, r.colour) for r in live_classes(session, dataset_id)]


def count_classes(workspace: Workspace, dataset_id: int) -> list[CountedClass]:
    """Each with its labels, which takes a look at every object."""
    counting = live_objects(dataset_id, Object.class_id, func.count()).where(HAS_LABEL)
    with workspace.db.read() as session:
        counts = {key: n for key, n in session.execute(counting.group_by(Object.class_id))}
        return [
            CountedClass(row.id, row.name, row.colour, counts.get(row.id, 0))
            for row in live_classes(session, dataset_id)
        ]


def add_class(workspace: Workspace, dataset_id: int, name: str, user_id: int) -> Done:
    with workspace.db.write() as session:
        classes = ClassFinder(Recorder(session, dataset_id, user_id, "add class"))
        if classes.find(name) is not None:
            raise UserError(f'There is a class called "{tidy(name)}" already.')
        classes.find_or_create(name)
    return Done(f'Added the class "{tidy(name)}".', None)


def rename_class(
    workspace: Workspace, dataset_id: int, class_id: int, name: str, user_id: int
) -> Done:
    """Labels point at the class, so they all follow. Finished runs keep the old name."""
    name = checked_name(name)
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "rename class")
        row = live_class(session, dataset_id, class_id)
        if ClassFinder(recorder).find(name) not in (None, class_id):
            raise UserError(f'There is a class called "{name}" already: merge the two instead.')
        old = row.name
        recorder.change(row, name=name)
        return recorder.done(f'Renamed "{old}" to "{name}".')


def merge_classes(
    workspace: Workspace, dataset_id: int, class_id: int, into_id: int, user_id: int
) -> Done:
    if class_id == into_id:
        raise UserError("Choose two different classes to merge.")
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "merge classes")
        row, into = (live_class(session, dataset_id, key) for key in (class_id, into_id))
        moved = _retire(recorder, row, class_id=into.id)
        return recorder.done(
            f'Merged "{row.name}" into "{into.name}": {counted(moved, "label")} moved.'
        )


def delete_class(workspace: Workspace, dataset_id: int, class_id: int, user_id: int) -> Done:
    """Its images stay, without a label."""
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "delete class")
        row = live_class(session, dataset_id, class_id)
        cleared = _retire(recorder, row, class_id=None, label_origin=None)
        return recorder.done(
            f'Deleted the class "{row.name}", and took {counted(cleared, "label")} away.'
        )


def _retire(recorder: Recorder, row: Class, **instead: int | None) -> int:
    """Put a class in the bin, leaving no label behind, not even on what is in the bin itself."""
    query = select(Object, Image.deleted).join(Image).where(Object.class_id == row.id)
    labelled = recorder.session.execute(query).all()
    for item, _ in labelled:
        recorder.change(item, **instead)
    recorder.change(row, deleted=True)
    return sum(not (item.deleted or binned) for item, binned in labelled)


def live_class(session: Session, dataset_id: int, class_id: int) -> Class:
    row = session.get(Class, class_id)
    if row is None or row.dataset_id != dataset_id or row.deleted:
        raise UserError("That class has been deleted or merged meanwhile.")
    return row


def live_classes(session: Session, dataset_id: int) -> list[Class]:
    rows = session.scalars(select(Class).where(Class.dataset_id == dataset_id, ~Class.deleted))
    return sorted(rows, key=lambda row: row.name.casefold())


def checked_name(name: str) -> str:
    if not 0 < len(name := tidy(name)) <= MAX_NAME_LENGTH:
        raise UserError(f"A class needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name


class ClassFinder:
    """Finds classes by name, whatever the letter case, within one action."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        rows = live_classes(recorder.session, recorder.dataset_id)
        self._ids = {row.name.casefold(): row.id for row in rows}

    def find(self, name: str) -> int | None:
        return self._ids.get(tidy(name).casefold())

    def find_or_create(self, name: str) -> int:
        if (class_id := self.find(name)) is not None:
            return class_id
        dataset_id = self._recorder.dataset_id
        colour = self._recorder.session.scalar(
            select(func.count()).where(Class.dataset_id == dataset_id)
        )
        row = self._recorder.create(
            Class(dataset_id=dataset_id, name=checked_name(name), colour=colour)
        )
        self._ids[row.name.casefold()] = row.id
        return row.id
