"""Checklists: what a table should hold."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from db import tables
from db.errors import UserError
from db.words import Kind
from db.workspace import Workspace
from engine.basics.wording import listed, tidy
from engine.datasets.curation.classes import live_classes
from engine.datasets.curation.datasets import MAX_NAME_LENGTH, Dataset

MAX_QUANTITY = 99


@dataclass(frozen=True)
class ChecklistItem:
    name: str
    quantity: int = 1
    critical: bool = False
    class_id: int | None = None  # known once it is stored


@dataclass(frozen=True)
class Checklist:
    id: int
    name: str
    items: list[ChecklistItem]  # the critical ones first


def list_checklists(workspace: Workspace, dataset: Dataset) -> list[Checklist]:
    with workspace.db.read() as session:
        return [_value(session, row) for row in _rows(session, dataset).values()]


def find_checklist(workspace: Workspace, dataset: Dataset, name: str) -> Checklist:
    with workspace.db.read() as session:
        rows = _rows(session, dataset)
        if (row := rows.get(tidy(name).casefold())) is None:
            there = (
                f"there is {listed([r.name for r in rows.values()])}"
                if rows
                else "define one first"
            )
            raise UserError(f'No checklist is called "{name}": {there}.')
        return _value(session, row)


def save_checklist(
    workspace: Workspace,
    dataset: Dataset,
    name: str,
    items: Sequence[ChecklistItem],
    *,
    replace: bool,
) -> Checklist:
    name = tidy(name)
    if dataset.kind is not Kind.EQUIPMENT:
        raise UserError("A checklist is for equipment photos only.")
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UserError(f"Give the checklist a name of 1 to {MAX_NAME_LENGTH} characters.")
    if not items or not all(0 < item.quantity <= MAX_QUANTITY for item in items):
        raise UserError(
            f"A checklist needs at least one item, each in a quantity of 1 to {MAX_QUANTITY}."
        )
    with workspace.db.write() as session:
        classes = {row.name.casefold(): row.id for row in live_classes(session, dataset.id)}
        stored = {}
        for item in items:
            if (class_id := classes.get(tidy(item.name).casefold())) is None:
                raise UserError(f'The dataset has no class "{item.name}".')
            if str(class_id) in stored:
                raise UserError(f'"{item.name}" is listed twice: list it once, with its quantity.')
            stored[str(class_id)] = {"quantity": item.quantity, "critical": item.critical}
        row = _rows(session, dataset).get(name.casefold())
        if row and not replace:
            raise UserError(f'There is a checklist called "{row.name}" already.')
        row = row or tables.Checklist(dataset_id=dataset.id)
        row.name, row.items = name, stored
        session.add(row)
        session.flush()
        return _value(session, row)


def delete_checklist(workspace: Workspace, checklist: Checklist) -> None:
    with workspace.db.write() as session:
        session.execute(delete(tables.Checklist).filter_by(id=checklist.id))


def _rows(session: Session, dataset: Dataset) -> dict[str, tables.Checklist]:
    query = select(tables.Checklist).filter_by(dataset_id=dataset.id).order_by(tables.Checklist.id)
    return {row.name.casefold(): row for row in session.scalars(query)}


def _value(session: Session, row: tables.Checklist) -> Checklist:
    # An item stays on the list when its class is deleted, or nobody would see it missing.
    items = [
        ChecklistItem(
            session.get_one(tables.Class, int(key)).name or "An erased class",
            class_id=int(key),
            **wanted,
        )
        for key, wanted in row.items.items()
    ]
    return Checklist(row.id, row.name, sorted(items, key=lambda item: not item.critical))
