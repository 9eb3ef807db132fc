"""Adapting a model to a hospital, one step for each call."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from db.workspace import Workspace
from engine.analysis.results.sections import Section
from engine.api.console import Console
from engine.api.outcome import Outcome
from engine.datasets.curation.file_names import file_names
from engine.inference.adapting import Adaptation, adaptation_of, choose_films, scores_of
from engine.training.features import FeatureStore
from engine.training.records import RunInfo

HOW_TO_READ = (
    "Label them: open Use the model, Adapt to this hospital, Read them. Or import a sheet with "
    "their labels. Then ask again."
)
MORE = "Ask for more films, and those most likely to show what is lacking are chosen."


class Trained(Protocol):
    id: int

    def summary(self) -> list[str]: ...


AnyRun = TypeVar("AnyRun", bound=Trained)


@dataclass(frozen=True, repr=False)
class Adapted(Outcome, Generic[AnyRun]):
    """Either the films that are still to be read, or the adapted run."""

    source: str
    chosen: list[str]  # file names, as are those to read
    to_read: list[str]
    sentences: list[str]
    run: AnyRun | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "chosen": self.chosen,
            "to_read": self.to_read,
            "run": self.run and self.run.id,
            "summary": self.sentences,
        }

    def sections(self) -> list[Section]:
        films = [Section("To read", self.to_read)] if self.to_read else []
        return [*films, Section("", self.sentences)]


def with_films_chosen(
    features: FeatureStore, console: Console, run: RunInfo, source: str, films: int
) -> Adaptation:
    """Choose as many more patients as it takes to have `films`."""
    workspace = features.workspace
    now = adaptation_of(workspace, run, source)
    if (more := films - len(now.local.chosen)) <= 0 and now.local.chosen:
        return now
    with console.working() as progress:
        score = partial(scores_of, features, now.first.id)
        done = choose_films(workspace, now, more, score, workspace.owner_id, progress)
    console.caution(done.sentence)
    return adaptation_of(workspace, run, source)


def outcome_of(workspace: Workspace, now: Adaptation, run: AnyRun | None) -> Adapted[AnyRun]:
    chosen, to_read = [each.image_id for each in now.local.chosen], now.local.to_read
    names = file_names(workspace, {*chosen, *to_read})
    if run:
        said = [*run.summary(), f"This is run {run.id}, adapted from run {now.first.id}."]
    else:
        said = [now.sentence, *([*now.problems, MORE] if now.problems else [HOW_TO_READ])]
    return Adapted(now.source, [names[k] for k in chosen], [names[k] for k in to_read], said, run)
