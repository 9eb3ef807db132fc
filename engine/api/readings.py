"""A shared reading, and the size that a study needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from db.workspace import Workspace as Store
from engine.analysis.results.sections import Section
from engine.analysis.study import planning, readings
from engine.api.arguments import PathLike, write_private
from engine.api.frames import frame
from engine.api.outcome import Outcome, Receipt
from engine.datasets.readings import managing, truth
from engine.datasets.readings.rounds import RoundState, load_round
from engine.platform.people.events import note_export

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Sized(Receipt):
    positives: int
    patients: int | None


def sample_size(
    sensitivity: float = planning.USUAL_SENSITIVITY,
    margin: float = planning.USUAL_MARGIN,
    prevalence: float | None = None,
) -> Sized:
    """Count the positive patients that give a sensitivity's 95% interval to within a margin."""
    size = planning.sample_size(sensitivity, margin, prevalence)
    return Sized(size.positives, size.patients, sentences=[size.sentence])


class SharedReading(Outcome):
    """Some of a dataset's objects, shared among readers. It always says how things stand now."""

    def __init__(self, store: Store, reading_id: int) -> None:
        self.id, self.store = reading_id, store

    @property
    def state(self) -> RoundState:
        return load_round(self.store, self.id)

    def sections(self) -> Iterator[Section]:
        return readings.reading_sections(self.state)

    def to_dict(self) -> dict[str, Any]:
        return readings.reading_json(self.state)

    def answers(self) -> "pd.DataFrame":
        """Give a row for each answer, and for each ruling of an adjudicator."""
        return frame(readings.answer_rows(self.state))

    def write_answers(self, file: PathLike) -> None:
        """Write the same as CSV."""
        state = self.state
        write_private(file, readings.answers_csv(state))
        note_export(self.store, self.store.owner_id, f"Reading {self.id}", state.info.dataset.id)

    def set_labels(self) -> str:
        """Make what was agreed or adjudicated the labels. The history can undo it."""
        return truth.set_labels(self.store, self.id, self.store.owner_id).sentence

    def hand_over(self, giver: str, taker: str) -> str:
        """Give one reader's unread turns to another."""
        return managing.hand_over(self.store, self.id, giver, taker, self.store.owner_id)

    def close(self) -> str:
        """Drop the turns that are unread. What then lacks an answer goes to the adjudicator."""
        return managing.close_round(self.store, self.id, self.store.owner_id)
