"""What a recipe's method is given, and what it must hand back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import numpy as np

from db.words import Layout
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.regions import Region
from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.checkpoints.store import CheckpointStore
from engine.ml.evaluation.folds import validation_rows
from engine.ml.evaluation.ticks import Rehearsal
from engine.ml.heads.predictions import Predictions
from engine.ml.imbalance.epochs import Epoch
from engine.ml.masks.rle import Rle
from engine.training.features import FeatureStore
from engine.training.schemes import content_key
from engine.training.settings import Settings

RecipeSettings = TypeVar("RecipeSettings", bound=Settings)
Report: TypeAlias = Callable[[float], None]  # the share of one model that is done

TABLE_WEIGHT = 3  # an example from the place of use counts as so many singles
NEVER_TEACHES = -1  # in place of a fold, for a test object
VALIDATION_PARTS = 8  # an eighth of four fifths is the tenth of a 70/10/20 split


@dataclass(frozen=True)
class LearningCurve:
    method: str
    fold: int
    unit: str  # what the steps count
    steps: list[int] = field(default_factory=list)
    training_loss: list[float] = field(default_factory=list)
    held_out_loss: list[float] = field(default_factory=list)
    episode_accuracies: list[float] = field(default_factory=list)  # at the last step
    seconds: list[float] = field(default_factory=list)  # of each step, where those are epochs

    def add(self, step: int, training_loss: float, held_out_loss: float) -> None:
        self.steps.append(step)
        self.training_loss.append(training_loss)
        self.held_out_loss.append(held_out_loss)

    def add_epoch(self, epoch: Epoch) -> None:
        self.add(epoch.number, epoch.training_loss, epoch.validation_loss)
        self.seconds.append(epoch.seconds)


@dataclass(frozen=True)
class Training(Generic[RecipeSettings]):
    """A row for each example, and then one for each mask that was found on a raw table photo.

    `regions` and `folds` have all rows. `examples` and `labels` have only the first kind, among
    which are all that teach. A model is numbered by the fold that it holds out, or is FINAL, and
    picks its rows with the functions here.
    """

    workspace: Workspace
    dataset_id: int
    examples: list[Example]
    labels: Ints
    regions: list[Region]
    folds: Ints
    n_classes: int
    positive: int | None
    settings: RecipeSettings
    seed: int
    show_curve: Callable[[LearningCurve], None]
    checkpoints: Callable[[int], CheckpointStore]  # for each model's last epoch
    starts_from: "Saved | None" = None  # another run's model, if this run adapts it
    lacks_source: str | None = None  # if the films were divided anew to hold it out

    @cached_property
    def groups(self) -> Ints:
        return np.array([example.group_id for example in self.examples])

    @cached_property
    def sources(self) -> np.ndarray:
        return np.array([example.detail("source") for example in self.examples])

    @cached_property
    def _content_ranks(self) -> Ints:
        keys = [content_key(example) for example in self.examples]
        return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))

    @cached_property
    def on_tables(self) -> np.ndarray:
        return np.array([example.layout is Layout.TABLE for example in self.examples])

    def train_rows(self, model: int) -> Ints:
        """List the only rows from which this model may learn, scale or choose anything."""
        return self.by_content(np.flatnonzero(~np.isin(self.folds, (NEVER_TEACHES, model))))

    def weighted_rows(self, model: int) -> Ints:
        """List its training rows, with those from real tables several times over."""
        rows = self.train_rows(model)
        return np.repeat(rows, np.where(self.on_tables[rows], TABLE_WEIGHT, 1))

    def by_content(self, rows: Ints) -> Ints:
        """Sort rows of examples into an order that is the same however they were imported."""
        return rows[np.argsort(self._content_ranks[rows])]

    def train_val_split(self, model: int) -> tuple[Ints, Ints]:
        """Split a model's training rows to fit and to validate, alike in source and class."""
        rows = self.train_rows(model)
        sources = self.sources[rows].tolist()
        validating = validation_rows(
            self.labels[rows], sources, self.groups[rows], VALIDATION_PARTS, self.seed
        )
        return rows[~validating], rows[validating]

    def held_out(self, model: int) -> Ints:
        return np.flatnonzero(self.folds == model)

    def eval_rows(self, model: int) -> Ints:
        """List a model's held-out rows, and every test row."""
        return np.flatnonzero((self.folds == NEVER_TEACHES) | (self.folds == model))

    def seed_of(self, model: int) -> int:
        return int(np.random.default_rng([self.seed, model]).integers(2**31))


@dataclass(frozen=True)
class Saved:
    """A model. It holds nothing of any one image, so that an erasure need not touch it."""

    tensors: dict[str, Any]
    description: dict[str, Any]  # as JSON: what else it takes to use them

    @classmethod
    def of(cls, description: dict[str, Any], **parts: Mapping[str, Any]) -> "Saved":
        tensors = {
            f"{part}.{name}": np.asarray(tensor)
            for part, named in parts.items()
            for name, tensor in named.items()
        }
        return cls(tensors, description)

    def part(self, part: str) -> dict[str, Any]:
        return {
            name.removeprefix(f"{part}."): tensor
            for name, tensor in self.tensors.items()
            if name.startswith(f"{part}.")
        }


@dataclass(frozen=True)
class Validation:
    """The main method's answers on taught rows that it had not learned from when it gave them."""

    rows: Ints
    predictions: Predictions


@dataclass(frozen=True)
class Fitted:
    answers: dict[
        str, Predictions
    ]  # on the `judged` rows, of each method. The first is the main one
    saved: Saved  # the main method
    validation: Validation | None = None  # for films
    rehearsal: Rehearsal | None = None  # for a fold of equipment
    # The rows that it judged whose source is, as a group, unlike its teaching films.
    unlike: Ints = field(default_factory=lambda: np.zeros(0, int))

    @property
    def main(self) -> Predictions:
        return next(iter(self.answers.values()))


@dataclass(frozen=True)
class PreparedMethod:
    fit: Callable[[int, Report], Fitted]  # one model, which depends on no other
    features_extracted: int = 0
    # Where that is cheap: fits the main method alone, to the same rows in other folds.
    refit: Callable[[Training[Any], int], Fitted] | None = None
    # Fits one model's further methods, which are there to be compared, and gives their answers.
    rivals: Callable[[int, Report], dict[str, Predictions]] | None = None
    is_brisk: bool = False  # a model takes about as long to fit as to hand to another worker


class Classifier(Protocol):
    """A final model, ready for new images."""

    known: Floats  # (teaching examples, features): where it places what it was taught

    def predict(self, pixels: Pixels, masks: Sequence[Rle | None]) -> tuple[Predictions, Floats]:
        """Classify each mask, or the whole picture, and give its place in feature space."""


class Method(Protocol):
    def prepare(self, training: Training[Any], progress: Progress) -> PreparedMethod:
        """Do the work that all models share."""

    def load(
        self, store: FeatureStore, saved: Saved, taught: Sequence[Example], progress: Progress
    ) -> Classifier:
        """Load a model. `taught` are its teaching examples that are at hand, which may be none."""

    def standalone(self, workspace: Workspace, saved: Saved, taught: Sequence[Example]) -> Saved:
        """Add to a model all that it takes to use it without its teaching images."""
        return saved
