"""What an import would do."""

from dashboard.views.importing.remarks import show_remarks
from dashboard.widgets import text
from engine.basics.wording import counted
from engine.datasets.intake.plan import Plan
from engine.datasets.intake.updates import Updates


def preview(plan: Plan, updates: Updates) -> None:
    if classes := plan.class_counts:
        text.plain(f"Labels found, in {counted(len(classes), 'class', 'classes')}:")
        text.chips((f"{name} · {count:,}", None) for name, count in sorted(classes.items()))
    elif plan.entries:
        text.plain("No labels came with these files. You can label them afterwards.")
    if updates.rows:
        text.plain(
            f"The sheet is about {counted(len(updates.rows), 'image')} in the dataset, and changes "
            f"{updates.changing:,}. You can undo it as a whole."
        )
    if updates.drawings:
        text.plain(f"Masks or boxes for {counted(len(updates.drawings), 'image')} in the dataset.")
    for note in (*plan.notes, *updates.notes):
        text.note(note, "warning")
    show_remarks(
        {
            "Conflicts": updates.conflicts,
            "Will be skipped": [*plan.skipped, *updates.skipped],
            "Rows without a file": updates.missing,
        },
        [*plan.unlisted, *updates.unlisted],
    )
