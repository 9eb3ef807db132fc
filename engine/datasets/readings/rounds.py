"""A shared reading as it stands: each object's answers, and the truth that they give so far."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache

from sqlalchemy import String, cast, func, select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Image, Object, Reading, Round, User
from db.words import Origin, UserRole, Voice
from db.workspace import Workspace
from engine.basics.wording import moment
from engine.datasets.curation.classes import follow_merges, live_classes
from engine.datasets.curation.datasets import Dataset, get_dataset
from engine.datasets.curation.objects import live_objects
from engine.datasets.readings.answers import Answer
from engine.datasets.readings.design import Design

THE_LABEL = "(the label)"  # as a reader
MAX_ID = 2**31 - 1
OF_A_READING = (
    *(Reading.object_id, Reading.voice, Reading.reader, Reading.user_id, Reading.answered),
    *(Reading.class_id, cast(Reading.findings, String)),
)


@dataclass
class Case:
    """One object of a reading."""

    object_id: int
    patient: str  # or else its picture
    wanted: int  # answers, for them to count as agreed
    answers: dict[str, Answer] = field(default_factory=dict)  # by reader
    unread: int = 0
    ruling: Answer | None = None  # the adjudicator's
    adjudicator: str = ""

    @property
    def needs_ruling(self) -> bool:
        """True once it has all the answers that it will get, if they differ or are too few."""
        given = list(self.answers.values())
        if self.unread or not self.answers.keys() - {THE_LABEL}:
            return False
        return len(given) < self.wanted or given.count(given[0]) < len(given)

    @property
    def truth(self) -> tuple[Answer, Origin] | None:
        if self.ruling is not None:
            return self.ruling, Origin.ADJUDICATED
        if self.unread or self.needs_ruling or len(self.answers) < self.wanted:
            return None
        return next(iter(self.answers.values())), Origin.AGREED


@dataclass
class Workload:
    """How far one reader has come."""

    read: int = 0
    unread: int = 0
    given_back: int = 0  # of the unread ones


@dataclass(frozen=True)
class RoundInfo:
    id: int
    dataset: Dataset
    design: Design | None  # None if its readings came from a sheet
    adjudicator_id: int | None
    adjudicator: str | None
    created_at: datetime

    @property
    def title(self) -> str:
        origin = "" if self.design else " · from a sheet"
        return f"Reading {self.id} · {moment(self.created_at)}{origin}"

    def admits(self, user_id: int, role: UserRole) -> bool:
        """Tell whether a user may adjudicate."""
        return user_id == self.adjudicator_id or role is UserRole.ADMINISTRATOR


@dataclass(frozen=True)
class RoundState:
    info: RoundInfo
    classes: dict[int, str]  # the dataset's, by id
    cases: list[Case]
    readers: dict[str, Workload]

    @property
    def disputed(self) -> list[Case]:
        return [case for case in self.cases if case.needs_ruling and case.ruling is None]


def round_row(session: Session, round_id: int) -> tuple[Round, Dataset]:
    if (row := session.get(Round, round_id) if 0 < round_id <= MAX_ID else None) is None:
        raise UserError(f"There is no reading {round_id} in this workspace.")
    return row, get_dataset(session, row.dataset_id)


def round_info(session: Session, round_id: int) -> RoundInfo:
    row, dataset = round_row(session, round_id)
    design = Design.model_validate(row.design) if row.design else None
    name = session.scalar(select(User.name).filter_by(id=row.adjudicator_id))
    return RoundInfo(row.id, dataset, design, row.adjudicator_id, name, row.created_at)


def list_rounds(workspace: Workspace, dataset_id: int) -> list[RoundInfo]:
    """List a dataset's readings, the newest first."""
    query = select(Round.id).filter_by(dataset_id=dataset_id).order_by(Round.id.desc())
    with workspace.db.read() as session:
        return [round_info(session, key) for key in session.scalars(query).all()]


def dataset_last_read(workspace: Workspace) -> int | None:
    """Find the dataset of the newest reading."""
    with workspace.db.read() as session:
        return session.scalar(select(Round.dataset_id).order_by(Round.id.desc()).limit(1))


def load_round(workspace: Workspace, round_id: int) -> RoundState:
    with workspace.db.read() as session:
        return read_round(session, round_id)


def read_round(session: Session, round_id: int, object_id: int | None = None) -> RoundState:
    """Read a round, or its one case about an object. Deleted objects are left out."""
    info = round_info(session, round_id)
    dataset_id, wanted = info.dataset.id, info.design.readings_each if info.design else 1
    query = (
        live_objects(dataset_id, *OF_A_READING, func.coalesce(Image.patient, Image.picture_digest))
        .join(Reading, Reading.object_id == Object.id)
        .where(Reading.round_id == round_id, *[Object.id == object_id] * bool(object_id))
        .order_by(Reading.id)
    )
    heirs = follow_merges(session, dataset_id)

    @cache  # most answers are alike
    def answer(class_id: int | None, findings: str | None) -> Answer:
        return Answer.stored(class_id, json.loads(findings or "{}"), heirs)

    cases: dict[int, Case] = {}
    readers: dict[str, Workload] = defaultdict(Workload)
    for key, voice, reader, user_id, answered, *said, patient in session.execute(query):
        case = cases.setdefault(key, Case(key, patient, wanted))
        if voice is Voice.ADJUDICATOR:
            case.ruling, case.adjudicator = answer(*said), reader
        elif voice is Voice.LABEL:
            case.answers[THE_LABEL] = answer(*said)
        elif answered:
            case.answers[reader] = answer(*said)
            readers[reader].read += 1
        else:
            case.unread += 1
            readers[reader].unread += 1
            readers[reader].given_back += user_id is None
    classes = {row.id: row.name for row in live_classes(session, dataset_id)}
    return RoundState(info, classes, list(cases.values()), dict(sorted(readers.items())))
