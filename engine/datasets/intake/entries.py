"""What folders, sheets, masks and COCO files say about an image, in one form."""

from dataclasses import dataclass, field
from typing import Any

from db.words import Role, Status
from engine.datasets.decoding.details import Details
from engine.datasets.intake.said_findings import Findings
from engine.datasets.intake.sources.files import InputFile


@dataclass(frozen=True)
class Annotation:
    """One object of a COCO file, in that file's coordinates."""

    label: str | None
    box: tuple[float, ...] | None
    segmentation: Any
    # Only an export says these. With a confidence, the segmentation is only a suggestion.
    status: Status | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class Drawing:
    """An image's objects, from a COCO file or as a mask file that is still to be read."""

    annotations: tuple[Annotation, ...] = ()
    size: tuple[int, int] | None = None  # width and height, as the COCO file has them
    mask: InputFile | None = None


@dataclass(frozen=True)
class Entry:
    file: InputFile
    label: str | None = None
    label_is_from_sheet: bool = False  # only a sheet changes a label that is there
    findings: Findings | None = None  # in place of a label
    details: Details = field(default_factory=Details)
    drawing: Drawing = Drawing()
    is_table: bool = False
    role: Role | None = None  # where its folder or its listing says

    @property
    def labels(self) -> list[str]:
        if self.findings:
            return self.findings.present
        labels = [item.label or self.label for item in self.drawing.annotations] or [self.label]
        return [label for label in labels if label]


@dataclass(frozen=True)
class Remark:
    """Why a file was skipped, or what else the user should know of it."""

    file: str
    reason: str
