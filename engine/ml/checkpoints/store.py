"""A place where long work leaves its state, to go on from there after an interruption."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class CheckpointStore:
    read: Callable[[], bytes | None]
    write: Callable[[bytes], None]  # whole or not at all


NO_CHECKPOINTS = CheckpointStore(lambda: None, lambda data: None)
