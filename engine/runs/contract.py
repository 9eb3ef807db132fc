"""What a recipe's method is given, and what it must hand back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from db.words import FINAL
from db.workspace import Workspace
from engine.arrays import Floats, Ints, Pixels
from engine.curation.objects import Region
from engine.curation.snapshots import Example
from engine.heads.opinions import Opinions
from engine.masks.rle import Rle
from engine.progress import Progress, part
from engine.runs.recipes import Settings

RecipeSettings = TypeVar("RecipeSettings", bound=Settings)

NEVER_TEACHES = -1  # in place of a fold, for a test object


@dataclass(frozen=True)
class LearningCurve:
    method: str
    fold: int
    unit: str  # what the steps count
    steps: list[int] = field(default_factory=list)
    training_loss: list[float] = field(default_factory=list)
    held_out_loss: list[float] = field(default_factory=list)
    episode_accuracies: list[float] = field(default_factory=list)  # at the last step

    def add(self, step: int, training_loss: float, held_out_loss: float) -> None:
        self.steps.append(step)
        self.training_loss.append(training_loss)
        self.held_out_loss.append(held_out_loss)


@dataclass(frozen=True)
class Training(Generic[RecipeSettings]):
    """A row for each example, and then one for each mask that was found on a raw table photo.

    `regions` and `folds` have all rows. `examples` and `labels` have only the first kind, among
    which are all that teach. A method picks rows with the functions here.
    """

    workspace: Workspace
    examples: list[Example]
    labels: Ints
    regions: list[Region]
    folds: Ints
    n_classes: int
    settings: RecipeSettings
    seed: int
    progress: Progress
    show_curve: Callable[[LearningCurve], None]

    def each_model(self, start: float) -> Iterator[tuple[int, Callable[[float], None]]]:
        """A model for each fold and then the final one, each with a way to say how far it is.

        `start` is the share of the whole that is done before them.
        """
        models = [*range(1, self.settings.folds + 1), FINAL]
        ends = np.linspace(start, 1, len(models) + 1).tolist()
        for place, model in enumerate(models):
            name = "the final model" if model == FINAL else f"fold {model} of {self.settings.folds}"
            report = partial(part(self.progress, *ends[place : place + 2]), f"Training {name}")
            report(0)
            yield model, report

    def taught(self, model: int) -> Ints:
        """The only rows from which this model may learn, scale or choose anything."""
        return np.flatnonzero((self.folds != NEVER_TEACHES) & (self.folds != model))

    def held_out(self, model: int) -> Ints:
        return np.flatnonzero(self.folds == model)

    def judged(self, model: int) -> Ints:
        """Its held-out rows, and every test row."""
        return np.flatnonzero((self.folds == NEVER_TEACHES) | (self.folds == model))


@dataclass(frozen=True)
class Saved:
    """The final model. It holds nothing of any one image, so that an erasure need not touch it."""

    tensors: dict[str, Any]
    description: dict[str, Any]  # as JSON: what else it takes to use them


@dataclass(frozen=True)
class Trained:
    method: str
    answers: dict[int, Opinions]  # of each model, on its `Training.judged` rows in their order
    saved: Saved
    features_extracted: int


class Classifier(Protocol):
    """A final model, ready for new images."""

    known: Floats  # (teaching examples, features): where it places what it was taught

    def judge(self, pixels: Pixels, masks: Sequence[Rle | None]) -> tuple[Opinions, Floats]:
        """What it makes of each mask, or of the whole picture, and where it places them."""


class Method(Protocol):
    def train(self, training: Training[Any]) -> Trained: ...

    def load(
        self, workspace: Workspace, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> Classifier:
        """`taught` are the run's teaching examples, without those that have been erased."""
