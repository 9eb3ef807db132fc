"""A dataset's classes.

A merge moves the labels, and rewrites nothing else that names the class. Whatever reads a stored
class id passes it through `follow_merges`, so undoing the merge brings every reference back.
"""

from dataclasses import dataclass

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Checklist, Class, Dataset, Image, Object
from db.words import Origin
from db.workspace import Workspace
from engine.basics.wording import counted, listed, tidy
from engine.datasets.curation.catalogue import catalogue_of
from engine.datasets.curation.findings import (
    State,
    absence_of,
    either,
    set_findings,
    state_is,
    states_of,
)
from engine.datasets.curation.history import Done, Recorder

MAX_NAME_LENGTH = 120
DIGITS = range(1, 100)  # what is typed for a class in the editor


@dataclass(frozen=True)
class ClassInfo:
    id: int
    name: str
    colour: int
    digit: int | None  # its key, which no change to another class moves


@dataclass(frozen=True)
class CountedClass(ClassInfo):
    objects: int  # of a finding, those in which it is present


def follow_merges(session: Session, dataset_id: int) -> dict[int, Class]:
    """Map the id of every class that the dataset ever had to the class that stands for it now.

    That is the class itself, or the last of those that it was merged into. It may be deleted.
    In a dataset of findings, each one's absence is among them too.
    """
    query = select(Class).filter_by(dataset_id=dataset_id).order_by(Class.id)
    rows = {row.id: row for row in session.scalars(query)}

    def heir(row: Class) -> Class:
        return heir(rows[row.merged_into]) if row.deleted and row.merged_into else row

    heirs = {key: heir(row) for key, row in rows.items()}
    if not session.get_one(Dataset, dataset_id).has_findings:
        return heirs
    absences = {key: absence_of(row) for key, row in rows.items()}
    return heirs | {-key: absences[row.id] for key, row in heirs.items()}


def current_classes(workspace: Workspace, dataset_id: int) -> dict[int, ClassInfo]:
    """Map class ids, merged ones too, to their live classes. A deleted class is left out."""
    with workspace.db.read() as session:
        heirs = follow_merges(session, dataset_id)
        return {key: _info(row) for key, row in heirs.items() if not row.deleted}


def list_merges(workspace: Workspace, dataset_id: int) -> dict[int, int]:
    """Map each merged class's id to the class that it went into, which may be merged in turn."""
    binned = select(Class).filter_by(dataset_id=dataset_id, deleted=True)
    with workspace.db.read() as session:
        merges = {row.id: row.merged_into for row in session.scalars(binned) if row.merged_into}
        if session.get_one(Dataset, dataset_id).has_findings:
            merges |= {-key: -into for key, into in merges.items()}
    return merges


def live_class(session: Session, dataset_id: int, class_id: int) -> Class:
    """Find the class to give a label: this one, or the one that it was merged into."""
    row = follow_merges(session, dataset_id).get(class_id)
    if row is None or row.deleted:
        raise UserError("That class has been deleted meanwhile.")
    return row


def live_classes(session: Session, dataset_id: int) -> list[Class]:
    rows = session.scalars(select(Class).where(Class.dataset_id == dataset_id, ~Class.deleted))
    return sorted(rows, key=lambda row: row.name.casefold())


def finding_names(session: Session, dataset_id: int) -> dict[int, str]:
    """Name a dataset's findings by their ids. Empty where an object has one class."""
    has_findings = session.get_one(Dataset, dataset_id).has_findings
    return {row.id: row.name for row in live_classes(session, dataset_id)} if has_findings else {}


def list_classes(workspace: Workspace, dataset_id: int) -> list[ClassInfo]:
    """List the live classes in alphabetical order."""
    with workspace.db.read() as session:
        return [_info(row) for row in live_classes(session, dataset_id)]


def count_classes(workspace: Workspace, dataset_id: int) -> list[CountedClass]:
    """List the live classes with their numbers of labels, or of films in which each is present."""
    catalogue = catalogue_of(workspace, dataset_id)
    labels, states = catalogue.count_labels(), catalogue.count_states()
    with workspace.db.read() as session:
        return [
            CountedClass(
                **vars(_info(row)), objects=labels.get(row.id, 0) + states[row.id, State.PRESENT]
            )
            for row in live_classes(session, dataset_id)
        ]


def add_class(workspace: Workspace, dataset_id: int, name: str, user_id: int) -> Done:
    with workspace.db.write() as session:
        if _named(session, dataset_id, name):
            raise UserError(f'There is a class called "{tidy(name)}" already.')
        _create(Recorder(session, dataset_id, user_id, "add class"), name)
    return Done(f'Added the class "{tidy(name)}".', None)


def rename_class(
    workspace: Workspace, dataset_id: int, class_id: int, name: str, user_id: int
) -> Done:
    """Rename a class. Its labels follow, and finished runs keep the old name."""
    name = checked_name(name)
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "rename class")
        row = _unmerged(session, dataset_id, class_id)
        if _named(session, dataset_id, name) not in (None, row):
            raise UserError(f'There is a class called "{name}" already: merge the two instead.')
        old = row.name
        recorder.change(row, name=name)
        return recorder.done(f'Renamed "{old}" to "{name}".')


def set_digit(
    workspace: Workspace, dataset_id: int, class_id: int, digit: int, user_id: int
) -> Done:
    """Put a class on a digit key. The class that had that key gets this one's in exchange."""
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "set key")
        row = _unmerged(session, dataset_id, class_id)
        sentence = f'"{row.name}" is on the key {digit}.'
        for other in live_classes(session, dataset_id):
            if other.digit == digit and recorder.change(other, digit=row.digit):
                sentence += f' "{other.name}" is on {row.digit or "none"}.'
        recorder.change(row, digit=digit)
        return recorder.done(sentence)


def merge_classes(
    workspace: Workspace, dataset_id: int, class_id: int, into_id: int, user_id: int
) -> Done:
    if class_id == into_id:
        raise UserError("Choose two different classes to merge.")
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "merge classes")
        row, into = (_unmerged(session, dataset_id, key) for key in (class_id, into_id))
        moved = retire_class(recorder, row, into)
        return recorder.done(
            f'Merged "{row.name}" into "{into.name}": {counted(moved, "label")} moved.'
        )


def delete_class(workspace: Workspace, dataset_id: int, class_id: int, user_id: int) -> Done:
    """Move a class to the bin. Its images stay, without a label."""
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "delete class")
        row = _unmerged(session, dataset_id, class_id)
        cleared = retire_class(recorder, row, None)
        return recorder.done(
            f'Deleted the class "{row.name}", and took {counted(cleared, "label")} away.'
        )


def retire_class(recorder: Recorder, row: Class, into: Class | None) -> int:
    """Bin a class, and move or clear its labels, binned ones too. Returns how many were live."""
    if into is None:
        _require_unlisted(recorder.session, row)
    instead = {"class_id": into.id} if into else {"class_id": None, "label_origin": None}
    query = select(Object, Image.deleted).join(Image).where(Object.class_id == row.id)
    labelled = recorder.session.execute(query).all()
    for item, _ in labelled:
        recorder.change(item, **instead)
    present = _retire_finding(recorder, row, into)
    recorder.change(row, deleted=True, merged_into=into and into.id)
    return present + sum(not (item.deleted or binned) for item, binned in labelled)


def _retire_finding(recorder: Recorder, row: Class, into: Class | None) -> int:
    """Take a finding off its films, or fold it into another. Returns on how many it was present."""
    read = or_(*(~state_is(each.id, None) for each in (row, into) if each))
    query = select(Object, Image.deleted).join(Image).where(Image.dataset_id == row.dataset_id)
    present = 0
    for item, binned in recorder.session.execute(query.where(read)).all():
        states = states_of(item.findings)
        present += states.get(row.id) is State.PRESENT and not (item.deleted or binned)
        changes: dict[int, State | None] = {row.id: None}
        if into:
            changes[into.id] = either([states.get(row.id), states.get(into.id)])
        set_findings(recorder, item, changes, item.label_origin or Origin.PERSON)
    return present


def free_digit(session: Session, dataset_id: int, wanted: int | None = None) -> int | None:
    """Find a key that no live class has, preferring one that no class in the bin has."""
    rows = session.scalars(select(Class).filter_by(dataset_id=dataset_id, erased=False)).all()
    free = set(DIGITS) - {row.digit for row in rows if not row.deleted}
    binned = {row.digit for row in rows}
    return min(free, key=lambda digit: (digit != wanted, digit in binned, digit), default=None)


def checked_name(name: str) -> str:
    if not 0 < len(name := tidy(name)) <= MAX_NAME_LENGTH:
        raise UserError(f"A class needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name


class ClassFinder:
    """Finds classes by name, in any letter case. A merged class's name finds its heir."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self.ids = class_ids_by_name(recorder.session, recorder.dataset_id)

    def find(self, name: str) -> int | None:
        return self.ids.get(tidy(name).casefold())

    def find_or_create(self, name: str, digit: int | None = None) -> int:
        """Find a class by name, or create it, with the key `digit` if that is free."""
        if (class_id := self.find(name)) is None:
            class_id = self.ids[tidy(name).casefold()] = _create(self._recorder, name, digit).id
        return class_id


def classes_by_name(session: Session, dataset_id: int) -> dict[str, Class]:
    """Map case-folded names to classes, live or merged. Of two with one name, the live one wins."""
    heirs = follow_merges(session, dataset_id)
    query = select(Class).filter_by(dataset_id=dataset_id, erased=False)
    rows = session.scalars(query.order_by(Class.deleted.desc(), Class.id))
    return {row.name.casefold(): row for row in rows if not heirs[row.id].deleted}


def class_ids_by_name(session: Session, dataset_id: int) -> dict[str, int]:
    """Map case-folded names to live classes, a merged class's name to its heir."""
    heirs = follow_merges(session, dataset_id)
    return {name: heirs[row.id].id for name, row in classes_by_name(session, dataset_id).items()}


def _create(recorder: Recorder, name: str, digit: int | None = None) -> Class:
    session, dataset_id = recorder.session, recorder.dataset_id
    colour = session.scalar(select(func.count()).where(Class.dataset_id == dataset_id))
    digit = free_digit(session, dataset_id, digit)
    return recorder.create(
        Class(dataset_id=dataset_id, name=checked_name(name), colour=colour, digit=digit)
    )


def _require_unlisted(session: Session, row: Class) -> None:
    heirs = follow_merges(session, row.dataset_id)
    lists = session.scalars(select(Checklist).filter_by(dataset_id=row.dataset_id, deleted=False))
    if names := [f'"{c.name}"' for c in lists if any(heirs[int(key)] is row for key in c.items)]:
        raise UserError(
            f'"{row.name}" is on the checklist {listed(names)}: take it off there first, or merge '
            "it into another class."
        )


def _unmerged(session: Session, dataset_id: int, class_id: int) -> Class:
    """Load a class, and refuse a merged one, so that a change never hits its heir."""
    row = session.get(Class, class_id)
    if row is None or row.dataset_id != dataset_id or row.deleted:
        raise UserError("That class has been deleted or merged meanwhile.")
    return row


def _named(session: Session, dataset_id: int, name: str) -> Class | None:
    rows = live_classes(session, dataset_id)
    return next((row for row in rows if row.name.casefold() == tidy(name).casefold()), None)


def _info(row: Class) -> ClassInfo:
    return ClassInfo(row.id, row.name, row.colour, row.digit)
