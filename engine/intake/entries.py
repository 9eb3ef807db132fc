"""What folders, sheets and COCO files say about an image, in one form."""

from dataclasses import dataclass, field
from typing import Any

from engine.intake.files import InputFile


@dataclass(frozen=True)
class Annotation:
    """One object of a COCO file, in that file's coordinates."""

    label: str | None
    box: tuple[float, ...] | None
    segmentation: Any


@dataclass(frozen=True)
class Entry:
    file: InputFile
    label: str | None = None
    patient: str | None = field(default=None, repr=False)
    source: str | None = None
    view: str | None = None
    annotations: tuple[Annotation, ...] = ()
    annotated_size: tuple[int, int] | None = None  # width and height, as the COCO file has them
    is_table: bool = False
    is_test: bool = False
    refusal: str | None = None  # why it cannot go in, where that is known before it is opened

    @property
    def labels(self) -> list[str]:
        return [label for label in (self.label, *(a.label for a in self.annotations)) if label]


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str
