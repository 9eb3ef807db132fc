"""Choosing a checklist, and defining one."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.widgets import address, text, writes
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.history import Done
from engine.inference.recognition.checklists import (
    MAX_QUANTITY,
    Checklist,
    ChecklistItem,
    delete_checklist,
    find_checklist,
    list_checklists,
    save_checklist,
)


def choose_checklist(visit: Visit, dataset: Dataset) -> Checklist | None:
    lists = {str(each.id): each for each in list_checklists(visit.workspace, dataset)}
    options = {key: each.name for key, each in lists.items()} | {"none": "No checklist"}
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        key = address.pinned("checklist", "Checklist", options)
        chosen = lists.get(key or "")
        if visit.may(UserRole.ANNOTATOR):
            if chosen and st.button("Change", key=f"change checklist {chosen.id}"):
                _define(visit, dataset, chosen, _choices(visit, dataset, chosen))
            if st.button("New checklist"):
                _define(visit, dataset, None, _choices(visit, dataset, None))
    if key is None:
        text.note("That checklist has been deleted. Choose another.", "warning")
    return chosen


def _choices(visit: Visit, dataset: Dataset, checklist: Checklist | None) -> list[ChecklistItem]:
    """List every class, and whatever else the checklist has, so that saving drops nothing."""
    items = [
        ChecklistItem(row.name, 0 if checklist else 1, class_id=row.id)
        for row in list_classes(visit.workspace, dataset.id)
    ]
    items += checklist.items if checklist else []
    return list({item.class_id: item for item in items}.values())


@st.dialog("What should be on the table?", width="medium", on_dismiss="rerun")
def _define(
    visit: Visit, dataset: Dataset, checklist: Checklist | None, choices: list[ChecklistItem]
) -> None:
    """Edit the checklist as it was when the dialog opened. The engine refuses a stale one."""
    workspace = visit.workspace

    def save() -> Done:
        wanted = [item for item in items if item.quantity]
        done = save_checklist(workspace, dataset, name, wanted, visit.user_id, checklist)
        address.put("checklist", find_checklist(workspace, dataset, name).id)
        return done

    with writes.watch(visit, "fragment"), writes.form("checklist", border=False):
        name = st.text_input(
            "Name", checklist.name if checklist else "", placeholder="Delivery room"
        )
        text.small(
            "Give each item's quantity, or 0 to leave it off. Critical items are listed first."
        )
        with st.container(gap="xsmall"):
            items = [_ask(item) for item in choices]
        with st.container(horizontal=True):
            writes.button(visit, "Save the checklist", save, shown=checklist, type="primary")
            if checklist:
                delete = partial(delete_checklist, workspace, checklist, visit.user_id)
                writes.button(visit, "Delete the checklist", delete, shown=checklist)


def _ask(item: ChecklistItem) -> ChecklistItem:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.plain(item.name)
        quantity = st.number_input(
            "Quantity",
            0,
            MAX_QUANTITY,
            item.quantity,
            key=f"quantity of {item}",
            label_visibility="collapsed",
            width=130,
        )
        critical = st.checkbox("Critical", item.critical, key=f"critical {item}")
    return replace(item, quantity=quantity, critical=critical)
