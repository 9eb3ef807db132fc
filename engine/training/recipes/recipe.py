"""What a recipe consists of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from engine.training.contract import Method
from engine.training.settings import Settings


@dataclass(frozen=True)
class Recipe:
    summary: str
    method_in_words: str
    settings: type[Settings]
    # It imports the method when called, because the server reads recipes and must not load torch.
    method: Callable[[], Method]
    # The settings that its paper compares. A grid is a run for every combination.
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    episodic: bool = False  # trained and validated in few-shot episodes
    offered: bool = True  # among those to train with. Otherwise another step starts it
