"""What folders, sheets, masks and labelling tools say about an image, in one form."""

from dataclasses import dataclass, field
from typing import Any

from db.words import Role, Status
from engine.datasets.decoding.details import Details
from engine.datasets.intake.said_findings import Findings
from engine.datasets.intake.sources.files import InputFile


@dataclass(frozen=True)
class Annotation:
    """One object as its listing has it: a box, and polygons or run lengths in COCO's form."""

    label: str | None
    box: tuple[float, ...] | None
    segmentation: Any
    # Only an export says these. With a confidence, the segmentation is only a suggestion.
    status: Status | None = None
    confidence: float | None = None
    in_shares: bool = False  # of the image's sides, and not in pixels


@dataclass(frozen=True)
class Drawing:
    """An image's objects, from a listing or as a mask file that is still to be read."""

    annotations: tuple[Annotation, ...] = ()
    size: tuple[int, int] | None = None  # width and height, as the listing has them
    mask: InputFile | None = None

    @property
    def has_shapes(self) -> bool:
        return bool(self.mask) or any(item.box or item.segmentation for item in self.annotations)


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
    # An id in its path stands in for one in its tags, and its site's folder for the id's issuer.
    named_patient: str | None = field(default=None, repr=False)
    issuer: str = ""
    ignores_tagged_patient: bool = False  # it is an anonymiser's
    kin: str | None = field(default=None, repr=False)  # the same for all images of its group

    @property
    def tagged_patient(self) -> str | None:
        tags = self.file.tags
        return tags.patient if tags and not self.ignores_tagged_patient else None

    @property
    def patient(self) -> str | None:
        return self.details.patient or self.tagged_patient or self.named_patient

    @property
    def person(self) -> tuple[str, str, str]:
        """The name, birth date and issuer that go with its own id."""
        tags = self.file.tags
        return tags.person if tags and self.tagged_patient else ("", "", self.issuer)

    def role_as(self, chosen: Role | None, *, is_table: bool) -> Role:
        return chosen or self.role or (Role.TEST if is_table else Role.TEACH)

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
