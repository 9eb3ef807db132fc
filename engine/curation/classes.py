"""A dataset's classes."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Class, Object
from db.workspace import Workspace
from engine.curation.history import Recorder
from engine.curation.objects import HAS_LABEL, live_objects
from engine.wording import tidy

MAX_NAME_LENGTH = 120


@dataclass(frozen=True)
class ClassInfo:
    id: int
    name: str
    colour: int
    objects: int


def list_classes(workspace: Workspace, dataset_id: int) -> list[ClassInfo]:
    """In alphabetical order."""
    counting = live_objects(dataset_id, Object.class_id, func.count()).where(HAS_LABEL)
    with workspace.db.read() as session:
        counts = {key: n for key, n in session.execute(counting.group_by(Object.class_id))}
        return [
            ClassInfo(row.id, row.name, row.colour, counts.get(row.id, 0))
            for row in live_classes(session, dataset_id)
        ]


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
