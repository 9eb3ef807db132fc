"""Reading a checklist's sheet, and storing, listing and erasing inspections."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

from db.errors import UserError
from db.store import write_whole
from db.workspace import Workspace
from engine.analysis.results.sections import Section
from engine.api.arguments import PathLike, as_path
from engine.api.console import user_errors
from engine.api.outcome import Erased, Outcome, Receipt
from engine.basics.wording import moment
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.inference.inspections.downloads import record_csv
from engine.inference.inspections.photos import add_detections, add_photo
from engine.inference.inspections.records import (
    Inspection,
    InspectionFilter,
    list_inspections,
    numbered_inspection,
    read_inspection,
)
from engine.inference.inspections.sections import listing_section
from engine.inference.inspections.steps import start_inspection
from engine.inference.recognition.checklist_sheets import read_items
from engine.inference.recognition.checklists import Checklist, ChecklistItem
from engine.inference.recognition.recogniser import Detection
from engine.operations.inspection_erasure import erase_inspection
from engine.platform.people.events import note_export
from engine.training.records import RunInfo


@dataclass(frozen=True, repr=False)
class InspectionRecord(Outcome):
    """One inspection. Its times are in ISO 8601, with their time zone."""

    id: int
    checklist: str
    place: str | None
    practice: bool
    started: str
    finished: str | None
    by: str
    run: int | None
    complete: bool
    note: str | None
    items: list[dict[str, Any]]  # one for each line of the list
    amendments: list[dict[str, Any]]
    info: Inspection = field(kw_only=True)

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "info"}

    def sections(self) -> list[Section]:
        return [listing_section([self.info])]


@dataclass(frozen=True, repr=False)
class PhotosKept(Receipt):
    days: int | None


def sheet_items(workspace: Workspace, dataset: Dataset, sheet: PathLike) -> list[ChecklistItem]:
    with user_errors():
        data = as_path(sheet).read_bytes()
    return read_items(data, [each.name for each in list_classes(workspace, dataset.id)])


def record_inspection(
    workspace: Workspace,
    checklist: Checklist,
    run: RunInfo,
    place: str,
    photo: bytes,
    found: list[Detection],
) -> int:
    """Store a photo and the model's answers as an unfinished inspection, and give its number."""
    owner = workspace.owner_id
    key = start_inspection(workspace, checklist, run, owner, place=place)
    add_detections(workspace, key, add_photo(workspace, key, photo, owner), found, owner)
    return read_inspection(workspace, key).id


def find_inspections(
    workspace: Workspace, wanted: InspectionFilter, csv: PathLike | None
) -> list[InspectionRecord]:
    found = list_inspections(workspace, wanted)
    if csv:
        with user_errors():
            write_whole(as_path(csv), record_csv(found))
        note_export(workspace, workspace.owner_id, "The record of inspections", wanted.dataset_id)
    return [_record_of(each) for each in found]


def as_day(day: date | str | None) -> date | None:
    try:
        return date.fromisoformat(day) if isinstance(day, str) else day
    except ValueError:
        raise UserError(f'"{day}" is no day: write one as 2026-03-31.') from None


def erase_numbered(
    workspace: Workspace,
    dataset_id: int,
    number: int,
    *,
    photos_only: bool,
    confirm: bool | Callable[[str], bool],
) -> Erased:
    found = numbered_inspection(workspace, dataset_id, number)
    asked = f"Inspection {number} is of {found.title}, by {found.who} on {moment(found.at)}."
    if not (confirm(asked) if callable(confirm) else confirm):
        raise UserError(f"{asked} Nothing was erased: to do so, give confirm=True.")
    said = erase_inspection(workspace, found.key, workspace.owner_id, photos_only=photos_only)
    return Erased(1, said[1:], sentences=said)


def _record_of(inspection: Inspection) -> InspectionRecord:
    finished = inspection.finished_at
    return InspectionRecord(
        id=inspection.id,
        checklist=inspection.checklist,
        place=inspection.place or None,
        practice=inspection.practice,
        started=inspection.started_at.isoformat(timespec="seconds"),
        finished=finished.isoformat(timespec="seconds") if finished else None,
        by=inspection.who,
        run=inspection.run_id,
        complete=inspection.complete,
        note=inspection.note,
        items=[
            {
                "item": line.name,
                "quantity": line.quantity,
                "critical": line.critical,
                "found": line.found,
                "by_model": line.by_model,
                "by_person": line.by_person,
                "state": line.state.value,
            }
            for line in inspection.lines
        ],
        amendments=[
            asdict(step) | {"at": step.at.isoformat(timespec="seconds")}
            for step in inspection.amendments
        ],
        info=inspection,
    )
