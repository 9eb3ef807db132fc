"""How long work tells its caller where it is."""

from collections.abc import Callable
from typing import TypeAlias

# Called with what is happening, in plain words, and the share done from 0 to 1. A share that
# falls begins a new phase, as when a download ends and the real work starts.
Progress: TypeAlias = Callable[[str, float], None]


def silent(stage: str, done: float) -> None:
    """Ignore progress."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Progress for one step that makes up the stretch from `start` to `end` of the whole."""
    return lambda stage, done: progress(stage, start + done * (end - start))
