"""The record as a sheet."""

from collections.abc import Sequence

from engine.basics.spreadsheets import sheet_of
from engine.basics.wording import exactly
from engine.inference.inspections.records import Inspection, Line

COLUMNS = (
    *("inspection", "checklist", "place", "started", "finished", "by", "model", "item", "critical"),
    *("quantity", "found", "ticked_by_model", "ticked_by_person", "state", "note", "amendments"),
)


def record_csv(inspections: Sequence[Inspection]) -> bytes:
    """Write a row for each line of each inspection."""
    return sheet_of([COLUMNS, *(_row(each, line) for each in inspections for line in each.lines)])


def _row(inspection: Inspection, line: Line) -> list[str]:
    amendments = (f"{exactly(a.at)}, {a.who}: {a.what} ({a.reason})" for a in inspection.amendments)
    return [
        str(inspection.id),
        inspection.checklist,
        inspection.place,
        exactly(inspection.started_at),
        exactly(inspection.finished_at) if inspection.finished_at else "",
        inspection.who,
        inspection.model or "",
        line.name,
        "yes" if line.critical else "no",
        *map(str, (line.quantity, line.found, line.by_model, line.by_person, line.state)),
        inspection.note or "",
        "; ".join(amendments),
    ]
