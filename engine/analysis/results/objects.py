"""The objects of a run's snapshot, as arrays that are stored with its figures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
from sqlalchemy import select

from db.tables import Run, Snapshot, SnapshotObject
from db.words import Role
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.columns import LazyList, coded
from engine.datasets.curation.snapshots import NOT_RECORDED, RECORDED, Example, thaw
from engine.platform.derived import Array, DerivedStore
from engine.training.records import RunInfo

MOST_OF_A_CLASS = 1000  # teaching objects among which the nearest are sought
# Reads the examples with these ids, or else all of them, in the order of their ids.
ExampleReader: TypeAlias = Callable[[Sequence[int] | None], Iterable[Example]]


@dataclass(frozen=True)
class ObjectColumns:
    """A row for each object, in the order of their ids."""

    object_id: Array
    image_id: Array
    class_id: Array
    group_id: Array
    is_test: Array
    mask: Array  # the start of its digest, or 0
    erased: Array


@dataclass(frozen=True)
class Detail:
    """The source of each object, or its view, its device or its value in a sheet's column."""

    values: list[str]
    codes: Array  # places in `values`


class RunObjects:
    """A run's objects, and the store of all that is worked out from the run."""

    def __init__(self, store: DerivedStore, read: ExampleReader) -> None:
        self.store, self.read = store, read

    @cached_property
    def columns(self) -> ObjectColumns:
        return self.store.get(ObjectColumns, "objects", self._read_columns)

    @cached_property
    def details(self) -> dict[str, Detail]:
        return self.store.get(dict[str, Detail], "details", self._read_details)

    def examples(self, rows: np.ndarray | slice = slice(None)) -> "Examples":
        return Examples(self.read, self.columns.object_id[rows])

    def rows_of(self, object_ids: np.ndarray) -> np.ndarray:
        """Find each id's row, or -1 where the snapshot lacks it."""
        own = self.columns.object_id
        rows = np.full(own.max(initial=0) + 2, -1, np.int32)
        rows[own] = np.arange(len(own))
        return rows.take(object_ids, mode="clip")

    def some_taught(self) -> np.ndarray:
        """Pick the rows of the teaching objects at hand, spread evenly over a very large class."""
        rows = np.flatnonzero(~self.columns.is_test & ~self.columns.erased)
        class_of = self.columns.class_id[rows]
        classes = (rows[class_of == key] for key in np.unique(class_of))
        spread = np.linspace(0, 1, MOST_OF_A_CLASS, endpoint=False) + 0.5 / MOST_OF_A_CLASS
        return np.unique([own[(spread * len(own)).astype(int)] for own in classes]).astype(int)

    def _read_columns(self) -> ObjectColumns:
        def numbers(e: Example) -> tuple[int, ...]:
            ids, mask = (e.object_id, e.image_id, e.class_id, e.group_id), e.mask_digest or "0"
            return *ids, e.role is Role.TEST, int(mask[:15], 16), not e.picture_digest

        kinds = ("i4", "i4", "i4", "i4", "?", "i8", "?")
        layout = [(f.name, kind) for f, kind in zip(fields(ObjectColumns), kinds, strict=True)]
        table = np.fromiter(map(numbers, self.read(None)), layout)
        return ObjectColumns(*(table[name].copy() for name, _ in layout))

    def _read_details(self) -> dict[str, Detail]:
        count, start = len(self.columns.object_id), 0
        values: dict[str, dict[str, int]] = defaultdict(lambda: {NOT_RECORDED: 0})
        codes: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(count, np.int32))
        for some in in_batches(self.read(None)):
            for name in {*RECORDED, *(name for each in some for name in each.columns or ())}:
                own = coded((example.detail(name) for example in some), values[name])
                codes[name][start : start + len(some)] = own
            start += len(some)
        return {name: Detail(list(values[name]), codes[name]) for name in codes}


class Examples(LazyList[Example]):
    def __init__(self, read: ExampleReader, object_ids: np.ndarray) -> None:
        self._read, self.object_ids = read, object_ids

    def __len__(self) -> int:
        return len(self.object_ids)

    def take(self, rows: np.ndarray | slice) -> "Examples":
        return Examples(self._read, self.object_ids[rows])

    def load(self) -> list[Example]:
        ids = self.object_ids.tolist()
        found = {example.object_id: example for example in self._read(ids)}
        return [found[key] for key in ids]


def load_objects(workspace: Workspace, run: RunInfo) -> RunObjects:
    """Open a run's objects. They are read without the user's view, so that users can share them."""
    with workspace.db.read() as session:
        snapshot_id = session.get_one(Run, run.id).snapshot_id
    everything = workspace.unrestricted()
    store = DerivedStore(everything, f"run-{run.id}-{run.job.key}")
    return RunObjects(store, partial(_read_examples, everything, snapshot_id))


def _read_examples(
    workspace: Workspace, snapshot_id: int, ids: Sequence[int] | None
) -> Iterator[Example]:
    key = SnapshotObject.object_id
    with workspace.db.read() as session:
        snapshot = session.get_one(Snapshot, snapshot_id)
        if ids is not None:
            yield from thaw(session, snapshot, key.in_(ids))
            return
        every = select(key).filter_by(snapshot_id=snapshot_id).order_by(key)
        for some in in_batches(session.scalars(every).all()):
            yield from thaw(session, snapshot, key.between(some[0], some[-1]))
