"""What a dataset check comes back with."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from engine.basics.wording import counted, listed
from engine.ml.arrays import Ints
from engine.ml.evaluation.intervals import Estimate

MOST_LISTED = 10_000  # of a concern's images, so that a check is quick to show at any size


class Severity(StrEnum):
    SERIOUS = "serious"
    WARNING = "warning"
    NOTE = "note"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Concern(Frozen):
    kind: str
    severity: Severity
    message: str  # one sentence, with its evidence
    advice: str
    sets: list[list[int]]  # of images, the worst first. Copies have a set each
    unlisted: int = 0  # further images that it is about

    @classmethod
    def about(
        cls,
        image_ids: Sequence[int] | Ints,
        *,
        kind: str,
        severity: Severity,
        message: str,
        advice: str,
    ) -> Self:
        """Make a concern with one set of images, of which the first are listed."""
        return cls(
            kind=kind,
            severity=severity,
            message=message,
            advice=advice,
            sets=[list(map(int, image_ids[:MOST_LISTED]))],
            unlisted=max(len(image_ids) - MOST_LISTED, 0),
        )

    @property
    def image_ids(self) -> list[int]:
        return list(dict.fromkeys(image_id for each in self.sets for image_id in each))


class Measurement(Frozen):
    """How far one thing about an image gives the label away, whether or not that is a concern."""

    of: str
    label: str | None = None  # the class that it tells best, if it can be measured
    tells_label: Estimate = Estimate()
    told_by_images: Estimate = Estimate()


class Check(Frozen):
    """A dataset check. It is stored as its job's result, so it holds ids and no file names."""

    last_change: tuple[int, int]  # the dataset's, when the check began
    objects: int
    concerns: list[Concern] = Field(alias="findings")  # as it is stored
    measurements: list[Measurement]
    points: list[tuple[int, float, float]]  # objects on the map
    doubted: list[tuple[int, int]]  # objects, each with the class that it had

    @property
    def sentence(self) -> str:
        if not self.objects:
            return "Nothing is labelled yet, so only copies and patient ids could be checked."
        counts = Counter(concern.severity for concern in self.concerns)
        nouns = {
            Severity.SERIOUS: "serious concern",
            Severity.WARNING: "warning",
            Severity.NOTE: "note",
        }
        found = [counted(counts[each], noun) for each, noun in nouns.items() if counts[each]]
        raised = listed(found or ["no concerns"])
        return f"The check of {counted(self.objects, 'label')} has {raised}."
