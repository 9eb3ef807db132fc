"""Choosing a checklist, and defining one."""

import streamlit as st

from dashboard.widgets import address, text
from dashboard.widgets.visit import Visit
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.inference.recognition.checklists import (
    MAX_QUANTITY,
    Checklist,
    ChecklistItem,
    delete_checklist,
    list_checklists,
    save_checklist,
)


def choose_checklist(visit: Visit, dataset: Dataset) -> Checklist | None:
    lists = {str(each.id): each for each in list_checklists(visit.workspace, dataset)}
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        options = {key: each.name for key, each in lists.items()} | {"none": "No checklist"}
        chosen = lists.get(address.select("checklist", "Checklist", options))
        if chosen and st.button("Change"):
            _define(visit, dataset, chosen)
        if st.button("New checklist"):
            _define(visit, dataset, None)
    return chosen


@st.dialog("What should be on the table?", width="medium")
def _define(visit: Visit, dataset: Dataset, checklist: Checklist | None) -> None:
    listed = {item.class_id: item for item in checklist.items} if checklist else {}
    with visit.guard(), st.form("checklist", border=False):
        name = checklist.name if checklist else st.text_input("Name", placeholder="Delivery room")
        text.small(
            "Give each item's quantity, or 0 to leave it off. Critical items are listed first."
        )
        items = []
        with st.container(gap="xsmall"):
            for row in list_classes(visit.workspace, dataset.id):
                item = listed.get(row.id, ChecklistItem(row.name, 0 if checklist else 1))
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    text.plain(row.name)
                    quantity = st.number_input(
                        "Quantity",
                        0,
                        MAX_QUANTITY,
                        item.quantity,
                        key=f"quantity {row.id}",
                        label_visibility="collapsed",
                        width=130,
                    )
                    critical = st.checkbox("Critical", item.critical, key=f"critical {row.id}")
                items.append(ChecklistItem(row.name, quantity, critical))
        with st.container(horizontal=True):
            if st.form_submit_button("Save the checklist", type="primary"):
                saved = save_checklist(
                    visit.workspace,
                    dataset,
                    name,
                    [item for item in items if item.quantity],
                    replace=checklist is not None,
                )
                address.put("checklist", saved.id)
                st.rerun()
            if checklist and st.form_submit_button("Delete the checklist"):
                delete_checklist(visit.workspace, checklist)
                st.rerun()
