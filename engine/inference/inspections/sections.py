"""The record in words and rows, for its page, its print and the command."""

from collections.abc import Sequence
from datetime import date

from db.workspace import Workspace
from engine.analysis.results.sections import Section
from engine.basics.wording import counted, moment
from engine.inference.inspections import overview
from engine.inference.inspections.records import Inspection, InspectionFilter, Line
from engine.inference.recognition.checklists import Checklist

UNNOTICED = "A wrong tick that nobody noticed is not counted, so the true share can be higher."


def due_section(workspace: Workspace, lists: Sequence[Checklist]) -> Section:
    rows = [
        {
            "Checklist": due.title,
            "Due since": f"{due.since:%d %b %Y}" if due.since else "the start",
            "Last done": moment(due.last) if due.last else "never",
        }
        for due in overview.due_and_not_done(workspace, lists, date.today())
    ]
    is_scheduled = any(each.every_days for each in lists)
    none = "Nothing is due." if is_scheduled else "No checklist says how often it is due."
    return Section("Due and not done", [] if rows else [none], rows=rows)


def lapse_section(
    workspace: Workspace, lists: Sequence[Checklist], wanted: InspectionFilter
) -> Section:
    rows = [
        {
            "Checklist": lapse.title,
            "From": f"{lapse.first:%d %b %Y}",
            "To": f"{lapse.last:%d %b %Y}",
        }
        for lapse in overview.past_lapses(workspace, lists, wanted)
    ]
    said = "Each list is held to how often it is due now." if rows else "There are none."
    return Section("Earlier days that were left out", [said], rows=rows)


def missing_section(workspace: Workspace, wanted: InspectionFilter) -> Section:
    rows = [
        {
            "Item": item.name,
            "Not in order": f"{item.total:,} of {item.inspections:,}",
            "Missing": f"{item.missing:,}",
            "Replaced": f"{item.replaced:,}",
            "Damaged": f"{item.damaged:,}",
            "Expired": f"{item.expired:,}",
        }
        for item in overview.most_often_missing(workspace, wanted)
    ]
    none = ["No finished inspection lacked anything."]
    return Section("Most often missing", [] if rows else none, rows=rows)


def model_section(workspace: Workspace, wanted: InspectionFilter) -> Section:
    said = [record.sentence for record in overview.model_records(workspace, wanted)]
    none = ["No finished inspection has used a model."]
    return Section("The model in use", [*said, UNNOTICED] if said else none)


def describe(inspection: Inspection) -> str:
    """Say how an inspection ended, with what was not in order, its note and its amendments."""
    if inspection.finished_at is None:
        return "Not finished."
    faults = [_fault(line) for line in inspection.lines if line.state != "present"]
    parts = (
        "Complete." if inspection.complete else "Not complete.",
        faults and f"{'; '.join(faults)}.",
        inspection.note and f"Note: {inspection.note}",
        inspection.amendments and f"({counted(len(inspection.amendments), 'amendment')})",
    )
    return " ".join(part for part in parts if part)


def listing_section(inspections: Sequence[Inspection]) -> Section:
    rows = [
        {
            "Inspection": str(each.id),
            "When": moment(each.at),
            "Checklist": each.title,
            "By": each.who,
            "Result": describe(each),
        }
        for each in inspections
    ]
    return Section("Inspections", [] if rows else ["There are none."], rows=rows)


def amendments_section(inspections: Sequence[Inspection]) -> Section:
    rows = [
        {
            "Inspection": str(each.id),
            "When": moment(step.at),
            "By": step.who,
            "Change": step.what,
            "Reason": step.reason or "",
        }
        for each in inspections
        for step in each.amendments
    ]
    return Section("Amendments", [] if rows else ["There are none."], rows=rows)


def _fault(line: Line) -> str:
    found = f", {line.found} of {line.quantity}" if 0 < line.found < line.quantity else ""
    return f"{line.name}{' (critical)' if line.critical else ''}: {line.state}{found}"
