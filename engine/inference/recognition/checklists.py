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
from engine.datasets.curation.classes import class_ids_by_name, follow_merges
from engine.datasets.curation.datasets import MAX_NAME_LENGTH, Dataset
from engine.datasets.curation.history import Done, Recorder

MAX_QUANTITY = 99


@dataclass(frozen=True)
class ChecklistItem:
    name: str
    quantity: int = 1
    critical: bool = False
    class_id: int | None = None  # without it, the class is found by its name


@dataclass(frozen=True)
class Checklist:
    id: int
    name: str
    items: list[ChecklistItem]  # the critical ones first
    version: int


def list_checklists(workspace: Workspace, dataset: Dataset) -> list[Checklist]:
    with workspace.db.read() as session:
        return [_value(session, row) for row in _rows(session, dataset)]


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
) -> Done:
    """Define a checklist, or change one that is still as the user saw it."""
    name = tidy(name)
    if not dataset.traits.has_tables:
        raise UserError("A checklist is for equipment photos only.")
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UserError(f"Give the checklist a name of 1 to {MAX_NAME_LENGTH} characters.")
    if not items or not all(0 < item.quantity <= MAX_QUANTITY for item in items):
        raise UserError(
            f"A checklist needs at least one item, each in a quantity of 1 to {MAX_QUANTITY}."
        )
    with workspace.db.write() as session:
        row = _as_seen(session, replacing) if replacing else None
        for other in _rows(session, dataset):
            if other is not row and other.name.casefold() == name.casefold():
                raise UserError(f'There is a checklist called "{other.name}" already.')
        recorder = Recorder(session, dataset.id, user_id, "save checklist")
        stored = _stored(session, dataset, items, row)
        if row:
            recorder.change(row, name=name, items=stored)
        else:
            recorder.create(tables.Checklist(dataset_id=dataset.id, name=name, items=stored))
        return recorder.done(f'Saved the checklist "{name}".')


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
    row = session.get_one(tables.Checklist, seen.id)
    if row.deleted:
        raise UserError(f'"{seen.name}" has been deleted meanwhile, so nothing was changed.')
    if _value(session, row) != seen:
        raise UserError(
            f'"{seen.name}" has been changed since you opened it, so nothing was done. Open it '
            "again to see it as it is now."
        )
    return row


def _stored(
    session: Session, dataset: Dataset, items: Sequence[ChecklistItem], row: tables.Checklist | None
) -> dict[str, Any]:
    """Turn items into the column's entries.

    An unchanged item keeps the entries that it was added up from, so a merge can still be undone.
    """
    heirs, ids = follow_merges(session, dataset.id), class_ids_by_name(session, dataset.id)
    entries, unchanged = (row.items, _value(session, row).items) if row else ({}, [])
    stored: dict[str, Any] = {}
    for item in items:
        heir = heirs.get(class_id := item.class_id or ids.get(tidy(item.name).casefold(), 0))
        parts = {key: entry for key, entry in entries.items() if heirs[int(key)] is heir}
        if heir is None or (heir.deleted and not parts):
            raise UserError(f'The dataset has no class "{item.name}".')
        if str(class_id) in stored:
            raise UserError(f'"{heir.name}" is listed twice: list it once, with its quantity.')
        entry = {"quantity": item.quantity, "critical": item.critical}
        stored |= parts if item in unchanged else {str(class_id): entry}
    return stored


def _value(session: Session, row: tables.Checklist) -> Checklist:
    """Read a checklist. Items whose classes were merged add up, and are critical if either was.

    An item whose class is deleted stays on the list, or nobody would see it missing.
    """
    heirs = follow_merges(session, row.dataset_id)
    parts = defaultdict(list)
    for key, entry in row.items.items():
        parts[heirs[int(key)]].append(entry)
    items = [
        ChecklistItem(
            heir.name or "An erased class",
            min(sum(entry["quantity"] for entry in entries), MAX_QUANTITY),
            any(entry["critical"] for entry in entries),
            heir.id,
        )
        for heir, entries in parts.items()
    ]
    return Checklist(row.id, row.name, sorted(items, key=lambda i: not i.critical), row.version)
