"""What an import would do."""

import base64

import streamlit as st

from dashboard.views.importing.remarks import show_remarks
from dashboard.widgets import text
from engine.basics.wording import counted
from engine.datasets.intake.plan import ImportOptions, Plan
from engine.datasets.intake.samples import Sample
from engine.datasets.intake.summary import summarise
from engine.datasets.intake.updates import Updates

SAMPLE_WIDTH = 140


def preview(plan: Plan, updates: Updates, options: ImportOptions, samples: list[Sample]) -> None:
    if plan.question:
        text.note(plan.question, "error")
        return
    if plan.entries:
        layout, *counts = summarise(plan, options).sentences()
        text.name(layout)
        for sentence in counts:
            text.plain(sentence)
    if classes := plan.class_counts:
        text.chips((f"{name} · {count:,}", None) for name, count in sorted(classes.items()))
    elif plan.entries:
        text.plain("No labels came with these files. You can label them afterwards.")
    _show_samples(samples)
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


def _show_samples(samples: list[Sample]) -> None:
    with st.container(horizontal=True, gap="small"):
        for sample in samples:
            with st.container(width=SAMPLE_WIDTH, gap=None):
                address = f"data:image/jpeg;base64,{base64.b64encode(sample.jpeg).decode()}"
                text.picture(address, sample.caption)
                text.small(sample.caption)
