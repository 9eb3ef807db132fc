"""Checklists: what a table should hold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from db import tables
from db.errors import UserError
from db.workspace import Workspace
from engine.basics.wording import listed, tidy
from engine.datasets.curation.classes import checked_name, class_ids_by_name, follow_merges
from engine.datasets.curation.datasets import MAX_NAME_LENGTH, Dataset
from engine.datasets.curation.history import Done, Recorder

MAX_QUANTITY = 99
MAX_ITEMS = 500
MAX_PLACES = 200
MAX_DAYS = 366


@dataclass(frozen=True)
class ChecklistItem:
    name: str
    quantity: int = 1
    critical: bool = False
    class_id: int | None = None  # None for an item that was never taught, or to find by its name


@dataclass(frozen=True)
class Checklist:
    id: int
    name: str
    items: list[ChecklistItem]  # the critical ones first
    version: int
    dataset_id: int
    places: list[str]  # the trolleys or rooms that must each hold it
    every_days: int | None  # how often it is due

    def spelling_of(self, place: str) -> str:
        """Spell a place as the list does, so that "trolley 1" is its "Trolley 1"."""
        place = _checked_place(place)
        return next((own for own in self.places if own.casefold() == place.casefold()), place)


def list_checklists(workspace: Workspace, dataset: Dataset) -> list[Checklist]:
    with workspace.db.read() as session:
        return [_value(session, row) for row in _rows(session, dataset)]


def get_checklist(session: Session, checklist_id: int) -> Checklist:
    """Read a checklist, even one that has been deleted."""
    return _value(session, session.get_one(tables.Checklist, checklist_id))


def live_checklist(workspace: Workspace, checklist_id: int) -> Checklist:
    with workspace.db.read() as session:
        if (row := session.get(tables.Checklist, checklist_id)) is None or row.deleted:
            raise UserError("There is no such checklist. It may have been deleted.")
        return _value(session, row)


def checklist_named(workspace: Workspace, dataset: Dataset, name: str) -> Checklist | None:
    lists = list_checklists(workspace, dataset)
    return next((each for each in lists if each.name.casefold() == tidy(name).casefold()), None)


def find_checklist(workspace: Workspace, dataset: Dataset, name: str) -> Checklist:
    if checklist := checklist_named(workspace, dataset, name):
        return checklist
    names = [each.name for each in list_checklists(workspace, dataset)]
    there = f"there is {listed(names)}" if names else "define one first"
    raise UserError(f'No checklist is called "{name}": {there}.')


def save_checklist(
    workspace: Workspace,
    dataset: Dataset,
    name: str,
    items: Sequence[ChecklistItem],
    user_id: int,
    replacing: Checklist | None = None,
    *,
    places: Sequence[str] | None = None,
    every_days: int | None = None,
) -> Done:
    """Define a checklist, or change one that is still as the user saw it.

    `places` and `every_days` stay as they are unless given. With 0 days it is never due.
    """
    if not dataset.traits.has_tables:
        raise UserError("A checklist is for equipment photos only.")
    name = check_checklist(name, items)
    schedule = _schedule(places, every_days)
    with workspace.db.write() as session:
        row = _as_seen(session, replacing) if replacing else None
        if row and row.dataset_id != dataset.id:
            raise UserError("A checklist stays with its dataset.")
        for other in _rows(session, dataset):
            if other is not row and other.name.casefold() == name.casefold():
                raise UserError(f'There is a checklist called "{other.name}" already.')
        recorder = Recorder(session, dataset.id, user_id, "save checklist")
        columns = _stored(session, dataset, items, row) | schedule
        if row:
            recorder.change(row, name=name, **columns)
        else:
            recorder.create(tables.Checklist(dataset_id=dataset.id, name=name, **columns))
        return recorder.done(f'Saved the checklist "{name}".')


def check_checklist(name: str, items: Sequence[ChecklistItem]) -> str:
    """Refuse what can be no checklist, and return its name as it is stored."""
    if not 0 < len(name := tidy(name)) <= MAX_NAME_LENGTH:
        raise UserError(f"Give the checklist a name of 1 to {MAX_NAME_LENGTH} characters.")
    if not 0 < len(items) <= MAX_ITEMS or not all(0 < i.quantity <= MAX_QUANTITY for i in items):
        raise UserError(
            f"A checklist needs at least one item and at most {MAX_ITEMS}, each in a quantity of "
            f"1 to {MAX_QUANTITY}."
        )
    return name


def delete_checklist(workspace: Workspace, checklist: Checklist, user_id: int) -> Done:
    with workspace.db.write() as session:
        row = _as_seen(session, checklist)
        recorder = Recorder(session, row.dataset_id, user_id, "delete checklist")
        recorder.change(row, deleted=True)
        return recorder.done(f'Deleted the checklist "{row.name}".')


def _rows(session: Session, dataset: Dataset) -> Sequence[tables.Checklist]:
    query = select(tables.Checklist).filter_by(dataset_id=dataset.id, deleted=False)
    return session.scalars(query.order_by(tables.Checklist.id)).all()


def _as_seen(session: Session, seen: Checklist) -> tables.Checklist:
    row = session.get(tables.Checklist, seen.id)
    if row is None or row.deleted:
        raise UserError(f'"{seen.name}" has been deleted meanwhile, so nothing was changed.')
    if _value(session, row) != seen:
        raise UserError(
            f'"{seen.name}" has been changed since you opened it, so nothing was done. Open it '
            "again to see it as it is now."
        )
    return row


def _schedule(places: Sequence[str] | None, every_days: int | None) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    if places is not None:
        named = {place.casefold(): place for place in map(_checked_place, places) if place}
        if len(named) > MAX_PLACES:
            raise UserError(f"A checklist takes {MAX_PLACES} places at most.")
        columns["places"] = list(named.values()) or None
    if every_days is not None:
        if not 0 <= every_days <= MAX_DAYS:
            raise UserError(f"A checklist can be due every 1 to {MAX_DAYS} days, or with 0 never.")
        columns["every_days"] = every_days or None
    return columns


def _checked_place(place: str) -> str:
    if len(place := tidy(place)) > MAX_NAME_LENGTH:
        raise UserError(f"A place's name takes {MAX_NAME_LENGTH} characters at most.")
    return place


def _stored(
    session: Session, dataset: Dataset, items: Sequence[ChecklistItem], row: tables.Checklist | None
) -> dict[str, Any]:
    """Turn items into the columns' entries: by class, or by name where there is none.

    An unchanged item keeps the entries that it was added up from, so a merge can still be undone.
    """
    heirs, ids = follow_merges(session, dataset.id), class_ids_by_name(session, dataset.id)
    entries, before = (row.items, _value(session, row).items) if row else ({}, [])
    taught: dict[str, Any] = {}
    untaught: dict[str, Any] = {}
    seen = set()
    for item in items:
        entry = {"quantity": item.quantity, "critical": item.critical}
        heir = heirs.get(item.class_id or ids.get(tidy(item.name).casefold(), 0))
        parts = {key: entry for key, entry in entries.items() if heirs[int(key)] is heir}
        if heir is None or (heir.deleted and not parts):
            name = checked_name(item.name)
            untaught[name] = entry
        else:
            name = heir.name or str(heir.id)
            whole = sum(part["quantity"] for part in parts.values()) == item.quantity
            taught |= parts if whole and item in before else {str(heir.id): entry}
        if name.casefold() in seen:
            raise UserError(f'"{name}" is listed twice: list it once, with its quantity.')
        seen.add(name.casefold())
    return {"items": taught, "untaught": untaught or None}


def _value(session: Session, row: tables.Checklist) -> Checklist:
    """Read a checklist. Items whose classes were merged add up, and are critical if either was.

    An item whose class is deleted stays on the list, or nobody would see it missing. One that was
    never taught joins the class of its name as soon as there is one.
    """
    heirs = follow_merges(session, row.dataset_id)
    ids = class_ids_by_name(session, row.dataset_id) if row.untaught else {}
    parts: dict[int | str, list[Any]] = defaultdict(list)
    for key, entry in row.items.items():
        parts[heirs[int(key)].id].append(entry)
    for name, entry in (row.untaught or {}).items():
        parts[ids.get(name.casefold(), name)].append(entry)
    items = [
        ChecklistItem(
            which if isinstance(which, str) else heirs[which].name or "An erased class",
            min(sum(entry["quantity"] for entry in entries), MAX_QUANTITY),
            any(entry["critical"] for entry in entries),
            None if isinstance(which, str) else which,
        )
        for which, entries in parts.items()
    ]
    items.sort(key=lambda item: not item.critical)
    return Checklist(
        row.id, row.name, items, row.version, row.dataset_id, row.places or [], row.every_days
    )
