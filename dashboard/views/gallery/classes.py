"""The classes: add, rename, give a key, merge and delete, each with its count in sight."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard import palette
from dashboard.widgets import text, writes
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.basics.wording import counted
from engine.datasets.curation import classes
from engine.datasets.curation.classes import CountedClass
from engine.datasets.curation.datasets import Dataset, choose_labelling, count_contents
from engine.datasets.curation.history import Done
from engine.datasets.curation.labels import finding_rows


def show(visit: Visit, dataset: Dataset) -> None:
    known = classes.count_classes(visit.workspace, dataset.id)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Findings" if dataset.has_findings else "Classes", anchor=False)
        if known and dataset.has_findings:
            text.table(finding_rows(visit.workspace, dataset.id))
        elif known:
            text.chips((f"{c.name} · {c.objects:,}", palette.class_colour(c.colour)) for c in known)
        else:
            text.note("There is no class yet. Add one here, or type one while you label.")
        if not visit.may(UserRole.ANNOTATOR):
            return
        with writes.form("add class", border=False):
            name = st.text_input("A new class")
            add = partial(classes.add_class, visit.workspace, dataset.id, name, visit.user_id)
            writes.button(visit, "Add", add, shown=dataset.id)
        _offer_other_labelling(visit, dataset)
    if known:
        with right:
            st.subheader("Change a class", anchor=False)
            if chosen := _choose("Class", known):
                _change(visit, dataset, chosen, [row for row in known if row.id != chosen.id])


def _offer_other_labelling(visit: Visit, dataset: Dataset) -> None:
    """Offer to change between one class and several findings, until there is a label."""
    if dataset.traits.has_positive_class and not count_contents(visit.workspace, dataset).labelled:
        writes.button(
            visit,
            f"Give each film {'one class' if dataset.has_findings else 'several findings'}",
            partial(choose_labelling, visit.workspace, dataset.id, not dataset.has_findings),
            shown=(dataset.id, dataset.has_findings),
            help="With findings, each class is present, absent, uncertain or not read on a film.",
        )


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
    def button(label: str, change: Callable[..., Done], *to: object, shown: object = row) -> None:
        act = partial(change, visit.workspace, dataset.id, row.id, *to, visit.user_id)
        writes.button(visit, label, act, shown=shown, type="primary")

    labels = counted(row.objects, "label")
    rename, key, merge, delete = st.tabs(["Rename", "Key", "Merge", "Delete"])
    with rename, writes.form(f"rename {row.id}", border=False):
        name = st.text_input("New name", row.name)
        text.small(f"Its {labels} will follow. Finished runs keep the old name.")
        button("Rename the class", classes.rename_class, name)
    with key, writes.form(f"key {row.id}", border=False):
        digit = st.selectbox("Its key in the editor", classes.DIGITS, (row.digit or 1) - 1)
        text.small(f"It has {row.digit or 'none'} now. If another class has the key, they swap.")
        button("Give it this key", classes.set_digit, digit)
    with merge:
        if into := _choose("Merge it into", others):
            text.small(
                f'"{into.name}" will be present where either is, and absent where both are.'
                if dataset.has_findings
                else f'Its {labels} will become "{into.name}", which will then have '
                f"{row.objects + into.objects:,}."
            )
            button("Merge the classes", classes.merge_classes, into.id, shown=(row, into))
    with delete:
        text.small(
            f"Its {labels} will be taken away, and the images will stay. The class waits in the "
            "bin."
        )
        button("Delete the class", classes.delete_class)
