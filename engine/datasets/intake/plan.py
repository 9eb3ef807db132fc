"""What a user asks of an import, and what it would then bring in."""

from collections import Counter
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict

from db.words import Kind, Role
from db.workspace import Workspace
from engine.datasets.curation.datasets import Dataset, holds_labels
from engine.datasets.intake.entries import Drawing, Entry, Remark
from engine.datasets.intake.labels.sheets import Row, Sheet, SheetChoices
from engine.datasets.intake.paths.folders import Level, Meaning
from engine.datasets.kinds import TRAITS, Traits

LEFT_OUT = "Its label is one that you chose to leave out."
PLAIN = "plain"
LAYOUTS = {
    "coco": "COCO",
    "voc": "Pascal VOC",
    "yolo": "YOLO",
    "cvat": "CVAT",
    "labelme": "LabelMe",
    "label-studio": "Label Studio",
    PLAIN: "Images, folders and sheets only",
}
ONLY_TAGS, NO_PATIENTS = "tags", "none"


class ImportOptions(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Kind | None = None  # of the dataset, where that is known
    has_findings: bool | None = None  # of the dataset, once it has findings or labels
    layout: str | None = None  # one of LAYOUTS. By default, whichever is found
    tables: bool = False
    singles: bool = False  # even where most photos hold several objects
    role: Role | None = None  # by default tables test, and the rest teach
    label: str | None = None  # for images that get none from a listing
    folder_classes: bool | None = None  # by default, unless they look like patients
    folders: tuple[Meaning, ...] = ()  # what each level is, from the outside in
    patient_from: str | None = None  # a part of the file's name, ONLY_TAGS or NO_PATIENTS
    suggest_masks: bool = True
    overwrite: bool = False  # a sheet also replaces details, and labels that people gave
    sheet: SheetChoices = SheetChoices()

    @property
    def traits(self) -> Traits | None:
        return TRAITS[self.kind] if self.kind else None

    @property
    def of_patients(self) -> bool:
        return self.traits is None or self.traits.has_patients

    @property
    def may_have_findings(self) -> bool:
        is_ruled_out = False in (self.has_findings, self.sheet.findings)
        return bool(self.traits and self.traits.has_positive_class and not is_ruled_out)

    def for_dataset(self, workspace: Workspace, dataset: Dataset | None) -> "ImportOptions":
        """Add what is settled about the dataset, if it exists."""
        if dataset is None:
            return self
        with workspace.db.read() as session:
            is_settled = dataset.has_findings or holds_labels(session, dataset.id)
        is_possible = dataset.traits.has_positive_class
        has_findings = dataset.has_findings if is_settled and is_possible else None
        return self.model_copy(update={"kind": dataset.kind, "has_findings": has_findings})


@dataclass(frozen=True)
class LooseDrawing:
    """Objects that came without their image."""

    file: str  # what to call it
    names: list[str]  # what its image may be called, the likeliest first
    drawing: Drawing


@dataclass
class Plan:
    entries: list[Entry] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)  # images that no listing is about
    sheets: list[Sheet] = field(default_factory=list)
    labels: Counter[str] = field(default_factory=Counter)  # the rows of each, before any mapping
    classes: dict[str, int | None] = field(default_factory=dict)  # an export's, with their keys
    layouts: list[str] = field(default_factory=list)  # the titles of those that were read
    layouts_found: list[str] = field(default_factory=list)  # as keys of LAYOUTS
    is_own_export: bool = False  # as folders or YOLO, with its sheet
    levels: list[Level] = field(default_factory=list)  # of folders
    question: str | None = None  # what is ambiguous. Until it is answered, nothing is imported
    brings_images: bool = True
    # These found no file. If no image came at all, they are about the dataset's.
    rows: list[Row] = field(default_factory=list)
    drawings: list[LooseDrawing] = field(default_factory=list)

    @property
    def image_count(self) -> int:
        return len({entry.file for entry in self.entries})

    @property
    def has_findings(self) -> bool:
        return any(each.findings for each in self.entries) or any(r.findings for r in self.rows)

    @property
    def class_counts(self) -> Counter[str]:
        labels = [label for entry in self.entries for label in entry.labels]
        first = {label.casefold(): label for label in reversed(labels)}  # as classes are made
        counts = Counter(first[label.casefold()] for label in labels)
        if any(entry.findings for entry in self.entries):  # also those that no film has
            counts.update({name: 0 for name in self.classes if name.casefold() not in first})
        return counts
