"""Reading inspections."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, selectinload

from db import tables
from db.errors import UserError
from db.words import Identity, LineRemark, Verdict
from db.workspace import Workspace
from engine.basics.days import midnight
from engine.basics.wording import counted, listed
from engine.inference.inspections.tally import is_tick, name_of, repeats
from engine.ml.masks.rle import Rle

GONE = "There is no such inspection. It may have been discarded or erased."
WHEN = func.coalesce(tables.Inspection.finished_at, tables.Inspection.started_at)


class LineState(StrEnum):
    PRESENT = "present"
    TO_CHECK = "to check"  # only while the inspection is unfinished
    MISSING = "missing"
    REPLACED = "replaced"
    DAMAGED = "damaged"
    EXPIRED = "expired"


@dataclass(frozen=True)
class Line:
    number: int
    name: str
    class_id: int | None
    quantity: int
    critical: bool
    by_model: int
    by_person: int
    by_hand: int | None
    remark: LineRemark | None
    state: LineState

    @property
    def found(self) -> int:
        return self.by_model + self.by_person

    @property
    def in_order(self) -> bool:
        return self.state in (LineState.PRESENT, LineState.REPLACED)

    @property
    def ticked_by(self) -> str:
        counts = {"model": self.by_model, "person": self.by_person}
        return " and ".join(who for who, count in counts.items() if count)


@dataclass(frozen=True)
class Step:
    who: str
    at: datetime
    what: str
    reason: str | None


@dataclass(frozen=True)
class Inspection:
    """An inspection as the record lists it."""

    id: int
    key: str
    dataset_id: int
    checklist_id: int
    checklist: str
    place: str
    practice: bool
    run_id: int | None
    model: str | None
    started_by: str
    started_at: datetime
    finished_by: str | None
    finished_at: datetime | None
    note: str | None
    ticks: int
    overturned: int
    lines: list[Line]
    amendments: list[Step]

    @property
    def title(self) -> str:
        return title_of(self.checklist, self.place)

    @property
    def who(self) -> str:
        return self.finished_by or self.started_by

    @property
    def at(self) -> datetime:
        return self.finished_at or self.started_at

    @property
    def complete(self) -> bool:
        return all(line.in_order for line in self.lines)

    @property
    def critical_faults(self) -> list[Line]:
        return [line for line in self.lines if line.critical and not line.in_order]

    @property
    def sentence(self) -> str:
        if self.complete:
            return f"Complete: {counted(len(self.lines), 'item')} on the list, and none is missing."
        states = Counter(line.state for line in self.lines if not line.in_order)
        parts = [f"{count} {state}" for state, count in states.items()]
        said = f"{len(self.lines) - states.total()} of {len(self.lines)} in order, {listed(parts)}."
        grave = [
            f"{line.name} is {line.state}"
            for line in self.critical_faults
            if line.state is not LineState.TO_CHECK
        ]
        return f"Not complete: {said}" + (f" Critical: {listed(grave)}." if grave else "")


@dataclass(frozen=True)
class SeenObject:
    number: int
    mask: Rle | None  # None once its photo is gone
    tapped: bool
    guess: str | None
    verdict: Verdict | None
    reliability: float | None
    reason: str | None
    likeliest: list[str]
    ticked: bool  # by the model, whatever a person said after
    identity: Identity | None  # what a person said. None if nobody did
    name: str | None  # the item that it stands for
    another: bool | None
    repeats: int | None  # the object on an earlier photo that it may be, and so it is not counted


@dataclass(frozen=True)
class Photo:
    id: int
    key: str
    picture_digest: str | None
    width: int
    height: int
    searched: bool
    image_id: int | None
    objects: list[SeenObject]


@dataclass(frozen=True)
class WholeInspection(Inspection):
    photos: list[Photo]
    class_ids: dict[str, int]  # of the list's and the model's items, by their names as they were
    last_step: int


@dataclass(frozen=True)
class InspectionFilter:
    """Which of a dataset's inspections are wanted."""

    dataset_id: int
    practice: bool = False
    checklist_id: int | None = None
    place: str | None = None
    since: date | None = None  # in this computer's time zone
    until: date | None = None

    @property
    def conditions(self) -> list[ColumnElement[bool]]:
        row = tables.Inspection
        found = [row.dataset_id == self.dataset_id, row.practice == self.practice]
        if self.checklist_id:
            found.append(row.checklist_id == self.checklist_id)
        if self.place:
            found.append(func.lower(row.place) == func.lower(self.place))
        if self.since:
            found.append(midnight(self.since) <= WHEN)
        if self.until:
            found.append(midnight(self.until + timedelta(days=1)) > WHEN)
        return found


def title_of(checklist: str, place: str) -> str:
    return f"{checklist} · {place}" if place else checklist


def list_inspections(
    workspace: Workspace, wanted: InspectionFilter, offset: int = 0, limit: int | None = None
) -> list[Inspection]:
    """List inspections, the latest first."""
    with workspace.db.read() as session:
        return _listed(session, wanted.conditions, offset, limit)


def unfinished_inspections(workspace: Workspace, limit: int) -> list[Inspection]:
    """List the latest real inspections of any dataset that wait to be finished."""
    waiting = [tables.Inspection.finished_at.is_(None), ~tables.Inspection.practice]
    with workspace.db.read() as session:
        return _listed(session, waiting, 0, limit)


def numbered_inspection(workspace: Workspace, dataset_id: int, number: int) -> Inspection:
    wanted = [tables.Inspection.dataset_id == dataset_id, tables.Inspection.id == number]
    with workspace.db.read() as session:
        if not (0 < number < 2**31 and (found := _listed(session, wanted, 0, 1))):
            raise UserError(f"This dataset has no inspection {number}.")
    return found[0]


def read_inspection(workspace: Workspace, key: str) -> WholeInspection:
    with workspace.db.read() as session:
        row = find_row(session, key)
        twice = repeats(row)
        listed_ids = {line.name: line.class_id for line in row.lines if line.class_id}
        return WholeInspection(
            **vars(_value(row, _user_names(session))),
            photos=[_photo(photo, twice) for photo in row.photos],
            class_ids=dict(zip(row.class_names, row.class_ids, strict=True)) | listed_ids,
            last_step=row.steps[-1].id,
        )


def find_row(session: Session, key: str) -> tables.Inspection:
    if (row := session.scalar(select(tables.Inspection).filter_by(key=key))) is None:
        raise UserError(GONE)
    return row


def line_of(row: tables.InspectionLine, *, finished: bool) -> Line:
    if row.by_model + row.by_person >= row.quantity:
        state = LineState.PRESENT
    else:
        state = LineState.MISSING if finished else LineState.TO_CHECK
    return Line(
        number=row.number,
        name=row.name,
        class_id=row.class_id,
        quantity=row.quantity,
        critical=row.critical,
        by_model=row.by_model,
        by_person=row.by_person,
        by_hand=row.by_hand,
        remark=row.remark,
        state=LineState(row.remark) if row.remark else state,
    )


def _listed(
    session: Session, conditions: Sequence[ColumnElement[bool]], offset: int, limit: int | None
) -> list[Inspection]:
    amendments = tables.Inspection.steps.and_(tables.InspectionStep.reason.is_not(None))
    query = (
        select(tables.Inspection)
        .where(*conditions)
        .options(selectinload(tables.Inspection.lines), selectinload(amendments))
        .order_by(WHEN.desc(), tables.Inspection.id.desc())
    )
    names = _user_names(session)
    return [_value(row, names) for row in session.scalars(query.offset(offset).limit(limit))]


def _user_names(session: Session) -> dict[int, str]:
    return {key: name for key, name in session.execute(select(tables.User.id, tables.User.name))}


def _value(row: tables.Inspection, names: Mapping[int, str]) -> Inspection:
    return Inspection(
        id=row.id,
        key=row.key,
        dataset_id=row.dataset_id,
        checklist_id=row.checklist_id,
        checklist=row.checklist,
        place=row.place,
        practice=row.practice,
        run_id=row.run_id,
        model=row.model,
        started_by=names[row.started_by],
        started_at=row.started_at,
        finished_by=names[row.finished_by] if row.finished_by else None,
        finished_at=row.finished_at,
        note=row.note,
        ticks=row.ticks,
        overturned=row.overturned,
        lines=[line_of(line, finished=row.finished_at is not None) for line in row.lines],
        amendments=[Step(names[s.user_id], s.at, s.what, s.reason) for s in row.steps if s.reason],
    )


def _photo(row: tables.InspectionPhoto, twice: Mapping[int, int]) -> Photo:
    objects = [
        SeenObject(
            number=each.number,
            mask=Rle(row.width, row.height, each.mask) if each.mask else None,
            tapped=each.tapped,
            guess=each.guess,
            verdict=each.verdict,
            reliability=each.reliability,
            reason=each.reason,
            likeliest=each.likeliest,
            ticked=is_tick(each),
            identity=each.identity,
            name=name_of(each),
            another=each.another,
            repeats=twice.get(each.number),
        )
        for each in row.objects
    ]
    return Photo(
        row.id,
        row.key,
        row.picture_digest,
        row.width,
        row.height,
        row.searched,
        row.image_id,
        objects,
    )
