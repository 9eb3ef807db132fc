"""A dataset's objects as arrays, by which pages count and filter without a scan of the database.

Every change to an image or an object is an edit. So a catalogue knows the last edit that it holds,
and catches up by reading again only the images that were edited since.
"""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import IntFlag, auto
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from sqlalchemy import ColumnElement, CompoundSelect, Select, String, case, cast, func, select
from sqlalchemy.orm import Session

from db.tables import Dataset, Edit, Image, Object
from db.words import Layout, Origin, Role, Status
from db.workspace import Workspace
from engine.basics.batches import IDS_A_QUERY
from engine.basics.columns import coded
from engine.datasets.curation.findings import State, States, states_of
from engine.datasets.curation.objects import HAS_LABEL, MASK_IS_SUGGESTED
from engine.platform.derived import FEW, Array, DerivedStore

Value = TypeVar("Value")

READ_AFRESH = 200  # rows, which are as quick to read as to keep


class Flag(IntFlag):
    OBJECT = auto()
    LABELLED = auto()
    FROM_SUGGESTION = auto()
    NO_MASK = auto()
    SUGGESTED_MASK = auto()
    UNSURE = auto()
    EXCLUDED = auto()
    TEST = auto()
    SINGLE = auto()
    TABLE = auto()
    FILM = auto()
    HAS_VIEW = auto()
    HAS_DEVICE = auto()


LAYOUTS = {Layout.SINGLE: Flag.SINGLE, Layout.TABLE: Flag.TABLE, Layout.FILM: Flag.FILM}
# Each may only ask for columns whose changes are edits: none of `history.NOT_STATE`.
MEANINGS: dict[Flag, ColumnElement[bool]] = {
    Flag.OBJECT: Object.id.is_not(None),
    Flag.LABELLED: HAS_LABEL,
    Flag.FROM_SUGGESTION: Object.label_origin == Origin.ACCEPTED,
    Flag.NO_MASK: Object.mask_digest.is_(None),
    Flag.SUGGESTED_MASK: MASK_IS_SUGGESTED,
    Flag.UNSURE: Object.status == Status.UNSURE,
    Flag.EXCLUDED: Object.status == Status.EXCLUDED,
    Flag.TEST: Image.role == Role.TEST,
    Flag.HAS_VIEW: Image.view != "",
    Flag.HAS_DEVICE: Image.device != "",
    **{flag: Image.layout == layout for layout, flag in LAYOUTS.items()},
}


@dataclass(frozen=True)
class Rows:
    """A row for each live object, and for each live image without one, in the images' order."""

    image_id: Array
    class_id: Array  # or 0
    flags: Array
    source: Array  # these three are places in the catalogue's lists
    findings: Array
    columns: Array


@dataclass(frozen=True)
class Catalogue:
    last_edit: int
    rows: Rows
    sources: list[str | None]
    findings: list[str | None]  # as JSON
    columns: list[tuple[str, ...]]  # the names of a sheet's further columns

    def has(self, flags: Flag) -> np.ndarray:
        """Mark the rows that have any of these flags."""
        return np.asarray(self.rows.flags & flags.value > 0)

    def has_source(self, source: str) -> np.ndarray:
        return np.array([each == source for each in self.sources], bool).take(self.rows.source)

    def has_findings(self, are_so: Callable[[States], bool]) -> np.ndarray:
        each = [are_so(_states(stored)) for stored in self.findings]
        return np.array(each, bool).take(self.rows.findings)

    def images(self, marked: np.ndarray | None = None) -> np.ndarray:
        """List the ids of all images, or of those that have a marked row, in order."""
        ids = self.rows.image_id if marked is None else self.rows.image_id[marked]
        return np.asarray(ids[np.diff(ids, prepend=np.int32(0)) > 0])

    def count(self, flags: Flag) -> int:
        return int(np.count_nonzero(self.has(flags)))

    def count_labels(self) -> dict[int, int]:
        """Count the objects of each class, by its id."""
        return dict(enumerate(np.bincount(self.rows.class_id).tolist()))

    def count_states(self) -> Counter[tuple[int, State]]:
        """Count the films in each state of each finding."""
        counts: Counter[tuple[int, State]] = Counter()
        for stored, films in _counted(self.findings, self.rows.findings).items():
            counts.update(dict.fromkeys(_states(stored).items(), films))
        return counts

    def count_sources(self, marked: np.ndarray | slice = slice(None)) -> dict[str, int]:
        """Count the rows of each source that is recorded."""
        counts = _counted(self.sources, self.rows.source[marked])
        return {source: count for source, count in counts.items() if source}

    def column_names(self) -> set[str]:
        return {name for names in _counted(self.columns, self.rows.columns) for name in names}


_NO_ROWS = Catalogue(0, Rows(*(np.zeros(0, np.int32) for _ in fields(Rows))), [], [], [])
_held: dict[tuple[Path, int], tuple[Path, Catalogue]] = {}  # with its store's generation
_catching_up = Lock()


def catalogue_of(workspace: Workspace, dataset_id: int) -> Catalogue:
    """Give a dataset's catalogue as of now. That of a hidden dataset is empty."""
    with workspace.db.read() as session:
        if session.get(Dataset, dataset_id) is None:
            return _NO_ROWS
    workspace, key = workspace.unrestricted(), (workspace.root, dataset_id)
    with _catching_up:
        store = DerivedStore(workspace, f"dataset-{dataset_id}")
        generation, known = _held.pop(key, (None, None))
        if generation != store.generation:
            known = store.read(Catalogue, "catalogue")
        with workspace.db.read() as session:
            now, rows_read = _caught_up(session, dataset_id, known)
        if rows_read > FEW:
            store.write(Catalogue, "catalogue", now)
        if len(now.rows.image_id) > READ_AFRESH:
            _held[key] = store.generation, now
    return now


def edited_since(table: type[Object | Image], last_edit: int) -> Select[int]:
    """Select the ids of a table's rows that have a later edit."""
    # The sum keeps the database from going through all edits by the index on their subject.
    of_table = Edit.subject + "" == table.__tablename__
    return select(Edit.subject_id).where(Edit.id > last_edit, of_table)


def _caught_up(session: Session, dataset_id: int, known: Catalogue | None) -> tuple[Catalogue, int]:
    """Bring a catalogue up to date, and say how many rows that took."""
    last_edit = session.scalar(select(func.max(Edit.id))) or 0
    if known and known.last_edit == last_edit:
        return known, 0
    query, parts = _query(dataset_id), []
    if known and known.last_edit < last_edit:
        edited = _images_edited_since(known.last_edit)
        query = query.where(Image.id.in_(edited))
        stays = ~np.isin(known.rows.image_id, session.scalars(edited).all())
        parts.append([getattr(known.rows, field.name)[stays] for field in fields(Rows)])
    else:
        known = _NO_ROWS
        parts.append([getattr(known.rows, field.name) for field in fields(Rows)])
    lists: list[dict[Any, int]] = [
        {value: place for place, value in enumerate(values)}
        for values in (known.sources, known.findings, known.columns)
    ]
    for batch in session.connection().execute(query).partitions():
        *numbers, sources, findings, columns = zip(*batch, strict=True)
        values = sources, findings, [tuple(each or ()) for each in columns]
        parts.append([*np.array(numbers, np.int32), *map(coded, values, lists)])
    joined = [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    rows = Rows(*(column[order] for column in joined))
    return Catalogue(last_edit, rows, *map(list, lists)), len(order) - len(parts[0][0])


def _query(dataset_id: int) -> Select[*tuple[Any, ...]]:
    first, *others = (case((is_so, flag.value), else_=0) for flag, is_so in MEANINGS.items())
    return (
        select(Image.id, func.coalesce(Object.class_id, 0), sum(others, first))
        .add_columns(Image.source, cast(Object.findings, String), Image.columns)
        .outerjoin(Object, (Object.image_id == Image.id) & ~Object.deleted)
        .where(Image.dataset_id == dataset_id, ~Image.deleted)
        .execution_options(yield_per=IDS_A_QUERY)
    )


def _images_edited_since(last_edit: int) -> CompoundSelect[int]:
    of_objects = select(Object.image_id).where(Object.id.in_(edited_since(Object, last_edit)))
    return of_objects.union(edited_since(Image, last_edit))


def _states(stored: str | None) -> States:
    return states_of(json.loads(stored or "null"))


def _counted(values: list[Value], codes: np.ndarray) -> dict[Value, int]:
    counts = np.bincount(codes, minlength=len(values)).tolist()
    return {value: count for value, count in zip(values, counts, strict=True) if count}
