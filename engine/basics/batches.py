"""Long lists in pieces, and the next piece made while one is used."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

IDS_A_QUERY = 5000  # both databases limit the number of a query's parameters


def in_batches(items: Iterable[Item], size: int = IDS_A_QUERY) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def one_ahead(batches: Iterator[list[Item]]) -> Iterator[list[Item]]:
    """Yield each batch, while another thread makes the next."""
    with ThreadPoolExecutor(1) as ahead:
        coming = ahead.submit(next, batches, None)
        while batch := coming.result():
            coming = ahead.submit(next, batches, None)
            yield batch
