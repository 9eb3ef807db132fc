"""What many inspections add up to: what is due, what goes missing, and how the model does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise

from sqlalchemy import func, select

from db.tables import Inspection, InspectionLine
from db.words import LineRemark
from db.workspace import Workspace
from engine.basics.days import day_of
from engine.basics.wording import counted, percent
from engine.inference.inspections.records import InspectionFilter, title_of
from engine.inference.recognition.checklists import Checklist

FINISHED = Inspection.finished_at.is_not(None)


@dataclass(frozen=True)
class Due:
    checklist: Checklist
    place: str
    last: datetime | None  # when it was last inspected
    since: date | None  # None if it never was

    @property
    def title(self) -> str:
        return title_of(self.checklist.name, self.place)


@dataclass(frozen=True)
class Lapse:
    """Days on which a list was due at a place, and was not done."""

    title: str
    first: date
    last: date


@dataclass(frozen=True)
class Shortfall:
    """How often one item was not as it should be."""

    name: str
    inspections: int  # that listed it
    missing: int
    replaced: int
    damaged: int
    expired: int

    @property
    def total(self) -> int:
        return self.missing + self.replaced + self.damaged + self.expired


@dataclass(frozen=True)
class ModelRecord:
    """How a model did in finished inspections."""

    run_id: int
    inspections: int
    ticks: int
    overturned: int
    by_person: int  # items that a person had to tick

    @property
    def sentence(self) -> str:
        start = f"In {counted(self.inspections, 'inspection')}, run {self.run_id}"
        others = f"People ticked {counted(self.by_person, 'item')} themselves."
        if not self.ticks:
            return f"{start} ticked nothing. {others}"
        share = percent(self.overturned / self.ticks)
        return (
            f"{start} made {counted(self.ticks, 'tick')}, and people overturned "
            f"{self.overturned:,} of them ({share}). {others}"
        )


def count_inspections(workspace: Workspace, wanted: InspectionFilter) -> tuple[int, int]:
    """Count the inspections, and those of them that are finished."""
    query = select(func.count(Inspection.id), func.count(Inspection.finished_at))
    with workspace.db.read() as session:
        every, finished = session.execute(query.where(*wanted.conditions)).one()
    return every, finished


def lists_and_places(workspace: Workspace, dataset_id: int) -> tuple[dict[int, str], list[str]]:
    """Name the checklists, deleted ones too, and the places that have been inspected."""
    columns = (Inspection.checklist_id, Inspection.checklist, Inspection.place)
    query = select(*columns).filter_by(dataset_id=dataset_id).distinct()
    with workspace.db.read() as session:
        rows = session.execute(query).all()
    places = {place for _, _, place in rows if place}
    return {key: name for key, name, _ in rows}, sorted(places, key=str.casefold)


def due_and_not_done(workspace: Workspace, lists: Sequence[Checklist], today: date) -> list[Due]:
    """Find each list and place whose last finished inspection is too old, the longest due first."""
    due = []
    for checklist, place, interval, times in _rounds(workspace, lists):
        last = max(times, default=None)
        since = day_of(last) + interval if last else None
        if since is None or since <= today:
            due.append(Due(checklist, place, last, since))
    return sorted(due, key=lambda each: each.since or date.min)


def past_lapses(
    workspace: Workspace, lists: Sequence[Checklist], wanted: InspectionFilter
) -> list[Lapse]:
    """Find the gaps between inspections longer than their lists now allow, the latest first."""
    lapses = [
        Lapse(title_of(checklist.name, place), before + interval, after - timedelta(days=1))
        for checklist, place, interval, times in _rounds(workspace, lists)
        if wanted.checklist_id in (None, 0, checklist.id)
        and (wanted.place or place).casefold() == place.casefold()
        for before, after in pairwise(sorted(map(day_of, times)))
        if after > before + interval
    ]
    since, until = wanted.since or date.min, wanted.until or date.max
    within = (lapse for lapse in lapses if lapse.last >= since and lapse.first <= until)
    return sorted(within, key=lambda lapse: lapse.last, reverse=True)


def _rounds(
    workspace: Workspace, lists: Sequence[Checklist]
) -> Iterator[tuple[Checklist, str, timedelta, list[datetime]]]:
    """Give each list that falls due at each of its places, with when it was finished there."""
    scheduled = {each.id: each for each in lists if each.every_days}
    query = select(Inspection.checklist_id, Inspection.place, Inspection.finished_at)
    query = query.where(FINISHED, ~Inspection.practice, Inspection.checklist_id.in_(scheduled))
    times = defaultdict(list)
    with workspace.db.read() as session:
        for key, place, at in session.execute(query):
            if at:
                times[key, place.casefold() if scheduled[key].places else ""].append(at)
    for key, checklist in scheduled.items():
        for place in checklist.places or [""]:
            interval = timedelta(days=checklist.every_days or 0)
            yield checklist, place, interval, times[key, place.casefold()]


def most_often_missing(workspace: Workspace, wanted: InspectionFilter) -> list[Shortfall]:
    """List the items that finished inspections did not find in order, the most often first."""
    line = InspectionLine
    short = line.remark.is_(None) & (line.by_model + line.by_person < line.quantity)
    noted = (LineRemark.REPLACED, LineRemark.DAMAGED, LineRemark.EXPIRED)
    query = select(
        line.name,
        func.count(),
        func.count().filter(short | (line.remark == LineRemark.MISSING)),
        *(func.count().filter(line.remark == remark) for remark in noted),
    )
    query = query.join(Inspection).where(FINISHED, *wanted.conditions).group_by(line.name)
    with workspace.db.read() as session:
        items = [Shortfall(name, *counts) for name, *counts in session.execute(query)]
    return sorted((item for item in items if item.total), key=lambda i: (-i.total, i.name))


def model_records(workspace: Workspace, wanted: InspectionFilter) -> list[ModelRecord]:
    """Add up each model's ticks and how many of them people overturned, the newest model first."""
    used = (FINISHED, Inspection.run_id.is_not(None), Inspection.photos.any(), *wanted.conditions)
    totals = (func.count(), func.sum(Inspection.ticks), func.sum(Inspection.overturned))
    ticks = select(Inspection.run_id, *totals).where(*used).group_by(Inspection.run_id)
    others = select(Inspection.run_id, func.sum(InspectionLine.by_person)).join(InspectionLine)
    others = others.where(*used).group_by(Inspection.run_id)
    with workspace.db.read() as session:
        by_person = {run_id: count for run_id, count in session.execute(others)}
        rows = session.execute(ticks.order_by(Inspection.run_id.desc()))
        return [
            ModelRecord(run_id, count, made, overturned, by_person[run_id])
            for run_id, count, made, overturned in rows
            if run_id
        ]
