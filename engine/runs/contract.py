"""What a recipe is given, and what it must hand back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from db.words import FINAL, Kind, Verdict
from db.workspace import Workspace
from engine.arrays import Floats, Ints
from engine.curation.snapshots import Example
from engine.progress import Progress
from engine.runs.recipes import Settings

RecipeSettings = TypeVar("RecipeSettings", bound=Settings)

NEVER_TEACHES = -1  # in place of a fold, for a test object


@dataclass(frozen=True)
class LearningCurve:
    method: str
    fold: int
    training_loss: list[float] = field(default_factory=list)
    held_out_loss: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Training(Generic[RecipeSettings]):
    """`labels` and `folds` run parallel to `examples`. A recipe picks rows with the methods."""

    workspace: Workspace
    kind: Kind
    examples: list[Example]
    labels: Ints
    folds: Ints
    n_classes: int
    settings: RecipeSettings
    seed: int
    progress: Progress
    show_curve: Callable[[LearningCurve], None]

    @property
    def models(self) -> list[int]:
        """A model for each fold, and then the final one."""
        return [*range(1, self.settings.folds + 1), FINAL]

    def taught(self, model: int) -> Ints:
        """The only rows from which this model may learn, scale or choose anything."""
        return np.flatnonzero((self.folds != NEVER_TEACHES) & (self.folds != model))

    def held_out(self, model: int) -> Ints:
        return np.flatnonzero(self.folds == model)

    def judged(self, model: int) -> Ints:
        """Its held-out rows, and every test row."""
        return np.flatnonzero((self.folds == NEVER_TEACHES) | (self.folds == model))


@dataclass(frozen=True)
class Answers:
    """One model's answers for its `Training.judged` rows, in their order."""

    method: str
    model: int
    scores: Floats  # (rows, classes); the highest is the prediction
    reliability: Floats
    verdicts: list[Verdict]


@dataclass(frozen=True)
class Trained:
    main_method: str
    answers: list[Answers]
    tensors: dict[str, Floats]  # the final model
    description: dict[str, Any]  # what else it takes to use those tensors
    features_extracted: int
