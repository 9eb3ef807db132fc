"""A place where long work leaves its state, to go on from there after an interruption."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Shelf:
    read: Callable[[], bytes | None]
    write: Callable[[bytes], None]  # whole or not at all


NO_SHELF = Shelf(lambda: None, lambda data: None)
