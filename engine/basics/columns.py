"""Long lists that are held as arrays, and give their items a few at a time."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Self, TypeVar, overload

import numpy as np

from engine.basics.batches import IDS_A_QUERY

Item = TypeVar("Item")


class LazyList(Sequence[Item]):
    """A list whose items are made only when they are asked for. A slice makes none."""

    @abstractmethod
    def take(self, rows: np.ndarray | slice) -> Self:
        """Pick rows by a slice, by their numbers or by a mask."""

    @abstractmethod
    def load(self) -> list[Item]:
        """Make the items of a list that is no longer than one query can ask for."""

    @overload
    def __getitem__(self, rows: int) -> Item: ...
    @overload
    def __getitem__(self, rows: np.ndarray | slice) -> Self: ...
    def __getitem__(self, rows: int | np.ndarray | slice) -> Item | Self:
        if isinstance(rows, np.ndarray | slice):
            return self.take(rows)
        row = range(len(self))[rows]
        return self.take(slice(row, row + 1)).load()[0]

    def __iter__(self) -> Iterator[Item]:
        for start in range(0, len(self), IDS_A_QUERY):
            yield from self.take(slice(start, start + IDS_A_QUERY)).load()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


def as_ranges(ids: Sequence[int]) -> list[list[int]]:
    """Shorten a list of positive ids to the first id and the length of each unbroken range."""
    every = np.array(ids, int)
    starts = np.flatnonzero(np.diff(every, prepend=-1) != 1)
    lengths = np.diff(starts, append=len(every))
    ranges: list[list[int]] = np.column_stack([every[starts], lengths]).tolist()
    return ranges


def coded(values: Iterable[Item], codes: dict[Item, int]) -> np.ndarray:
    """Give each value's number in `codes`, to which a new value is added."""
    return np.array([codes.setdefault(value, len(codes)) for value in values], np.int32)
