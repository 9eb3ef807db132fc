"""The classes: add, rename, merge and delete, each with its count in sight."""

import streamlit as st

from dashboard import palette
from dashboard.widgets import text
from dashboard.widgets.outcome import announce
from dashboard.widgets.visit import Visit
from engine.basics.wording import counted
from engine.datasets.curation import classes
from engine.datasets.curation.classes import CountedClass
from engine.datasets.curation.datasets import Dataset


def show(visit: Visit, dataset: Dataset) -> None:
    known = classes.count_classes(visit.workspace, dataset.id)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Classes", anchor=False)
        if known:
            text.chips((f"{c.name} · {c.objects:,}", palette.class_colour(c.colour)) for c in known)
        else:
            text.note("There is no class yet. Add one here, or type one while you label.")
        with visit.guard(), st.form("add class", clear_on_submit=True, border=False):
            name = st.text_input("A new class")
            if st.form_submit_button("Add"):
                announce(
                    dataset, classes.add_class(visit.workspace, dataset.id, name, visit.user_id)
                )
    if known:
        with right, visit.guard():
            st.subheader("Change a class", anchor=False)
            chosen = _choose("Class", known)
            if chosen:
                _change(visit, dataset, chosen, [row for row in known if row.id != chosen.id])


def _choose(label: str, among: list[CountedClass]) -> CountedClass | None:
    rows = {row.id: row for row in among}
    key = st.selectbox(
        label,
        list(rows),
        index=None,
        format_func=lambda key: f"{rows[key].name} ({rows[key].objects:,})",
        placeholder="Choose a class",
    )
    return rows.get(key) if key else None


def _change(visit: Visit, dataset: Dataset, row: CountedClass, others: list[CountedClass]) -> None:
    target = (visit.workspace, dataset.id, row.id)
    labels = counted(row.objects, "label")
    rename, merge, delete = st.tabs(["Rename", "Merge", "Delete"])
    with rename, st.form(f"rename {row.id}", border=False):
        name = st.text_input("New name", row.name)
        text.small(f"Its {labels} will follow. Finished runs keep the old name.")
        if st.form_submit_button("Rename the class", type="primary"):
            announce(dataset, classes.rename_class(*target, name, visit.user_id))
    with merge:
        if into := _choose("Merge it into", others):
            text.small(
                f'Its {labels} will become "{into.name}", which will then have '
                f"{row.objects + into.objects:,}."
            )
            if st.button("Merge the classes", type="primary"):
                announce(dataset, classes.merge_classes(*target, into.id, visit.user_id))
    with delete:
        text.small(
            f"Its {labels} will be taken away, and the images will stay. The class waits in the "
            "bin."
        )
        if st.button("Delete the class", type="primary"):
            announce(dataset, classes.delete_class(*target, visit.user_id))
