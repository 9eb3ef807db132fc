"""Long lists in pieces."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

IDS_A_QUERY = 5000  # both databases limit the number of a query's parameters


def in_batches(items: Iterable[Item], size: int = IDS_A_QUERY) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
