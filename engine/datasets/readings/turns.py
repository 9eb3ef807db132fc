"""A reader's own queue.

Its dataset is absent from the reader's view of the workspace until they are done. These functions
look past that, and give out nothing but the reader's own turns, their pictures and the classes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Select, func, select, update
from sqlalchemy.orm import Session

from db.errors import STALE, UserError
from db.tables import Class, Dataset, Image, Object, Picture, Reading, Round
from db.words import EventKind, Voice
from db.workspace import Workspace
from engine.basics.wording import counted
from engine.datasets.curation.classes import ClassInfo, follow_merges, list_classes
from engine.datasets.readings.answers import Answer, store_answer
from engine.datasets.readings.rounds import MAX_ID, round_row
from engine.platform.people.blinding import unread_turns
from engine.platform.people.events import note
from engine.platform.people.members import granted_datasets

AHEAD = 4  # turns whose pictures are fetched before they are wanted
PICTURE = (Picture.width, Picture.height, Picture.bits, Object.box)


@dataclass(frozen=True)
class Turn:
    """An object to answer for, without anything that could give its label away."""

    id: int
    picture: str  # its address, below /pictures
    width: int
    height: int
    bits: int
    box: list[int] | None
    answer: Answer | None = None  # if it has been given
    # For an adjudicator: what the readers said, and the findings on which they agree.
    opinions: list[str] = field(default_factory=list)
    agreed: Answer | None = None


@dataclass(frozen=True)
class Queue:
    classes: list[ClassInfo]
    has_findings: bool
    done: int
    left: int
    last: Turn | None  # the latest that was answered, which can be answered again
    coming: list[Turn]


@dataclass(frozen=True)
class Duty:
    """A reading in which a user has turns left."""

    round_id: int
    dataset_id: int
    dataset_name: str
    left: int


def duties_of(workspace: Workspace, user_id: int) -> list[Duty]:
    query = (
        unread_turns(user_id, Reading.round_id, Dataset.id, Dataset.name, func.count())
        .join(Dataset, Dataset.id == Image.dataset_id)
        .where(Image.dataset_id.in_(granted_datasets(user_id)))
        .group_by(Reading.round_id, Dataset.id, Dataset.name)
        .order_by(Reading.round_id)
    )
    with workspace.unrestricted().db.read() as session:
        return [Duty(*row) for row in session.execute(query)]


def reader_queue(workspace: Workspace, round_id: int, user_id: int) -> Queue:
    workspace, of_round = workspace.unrestricted(), Reading.round_id == round_id
    turns = _own(user_id, Reading, *PICTURE).join(Picture).where(of_round)
    counting = _own(user_id, Reading.answered, func.count()).where(of_round)
    with workspace.db.read() as session:
        counts = {done: n for done, n in session.execute(counting.group_by(Reading.answered))}
        if not counts.get(False):
            return Queue([], False, counts.get(True, 0), 0, None, [])
        dataset = round_row(session, round_id)[1]
        heirs = follow_merges(session, dataset.id)

        def found(query: Select[*tuple[Any, ...]]) -> list[Turn]:
            return [_as_turn(row, heirs) for row in session.execute(query)]

        coming = found(turns.where(~Reading.answered).order_by(Reading.turn).limit(AHEAD))
        latest = turns.where(Reading.answered, Reading.at.is_not(None)).order_by(Reading.at.desc())
        last = next(iter(found(latest.limit(1))), None)
    classes = list_classes(workspace, dataset.id)
    return Queue(classes, dataset.has_findings, counts.get(True, 0), counts[False], last, coming)


def answer_turn(
    workspace: Workspace, turn_id: int, answer: Answer, user_id: int, was: Answer | None = None
) -> None:
    """Record an answer. It replaces only the one that it names, and only while the reader is blind.

    It changes no label, and one that arrives twice counts once.
    """
    with workspace.unrestricted().db.write() as session:
        found = _turn(session, turn_id, user_id, Reading, Image.dataset_id)
        if found is None:
            raise UserError(STALE)
        row, dataset_id = found
        if row.answered:
            if (earlier := Answer.of(row, follow_merges(session, dataset_id))) == answer:
                return
            if earlier != was or not _can_be_changed(session, row, user_id):
                raise UserError(STALE)
        store_answer(session, dataset_id, row, answer)


def picture_of_turn(workspace: Workspace, turn_id: int, user_id: int) -> str | None:
    """Find the digest of a turn's picture, if the turn is this user's."""
    with workspace.unrestricted().db.read() as session:
        found = _turn(session, turn_id, user_id, Image.picture_digest)
        return found[0] if found else None


def give_back(workspace: Workspace, round_id: int, user_id: int) -> str:
    """Leave a reading. The unread turns wait for an administrator to hand them to someone else."""
    unread = update(Reading).filter_by(round_id=round_id, user_id=user_id, answered=False)
    with workspace.unrestricted().db.write() as session:
        if not (ids := session.scalars(unread.values(user_id=None).returning(Reading.id)).all()):
            raise UserError(STALE)
        said = f"Gave back {counted(len(ids), 'turn')} of reading {round_id}"
        note(session, EventKind.EDIT, user_id, said, session.get_one(Round, round_id).dataset_id)
        return f"{said}."


def _own(user_id: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    return (
        select(*columns)
        .select_from(Reading)
        .join(Object, Object.id == Reading.object_id)
        .join(Image, Image.id == Object.image_id)
        .where(Reading.user_id == user_id, Reading.voice == Voice.READER)
        .where(~Object.deleted, ~Image.deleted, Image.dataset_id.in_(granted_datasets(user_id)))
    )


def _as_turn(row: Any, heirs: Mapping[int, Class]) -> Turn:
    reading, width, height, bits, box = row
    answer = Answer.of(reading, heirs) if reading.answered else None
    return Turn(reading.id, f"turn/{reading.id}", width, height, bits, box, answer)


def _turn(session: Session, turn_id: int, user_id: int, *columns: Any) -> Any:
    query = _own(user_id, *columns).where(Reading.id == min(turn_id, MAX_ID))
    return session.execute(query).first()


def _can_be_changed(session: Session, row: Reading, user_id: int) -> bool:
    unread = unread_turns(user_id, Reading.id).where(Reading.round_id == row.round_id)
    ruling = select(Reading.id).filter_by(
        round_id=row.round_id, object_id=row.object_id, voice=Voice.ADJUDICATOR
    )
    return bool(session.scalar(unread.limit(1))) and not session.scalar(ruling)
