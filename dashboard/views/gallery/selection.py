"""What can be done with the ticked images."""

import streamlit as st

from dashboard.widgets import address, text
from dashboard.widgets.outcome import announce
from dashboard.widgets.tiles import Ticks
from dashboard.widgets.visit import Visit
from db.words import Role
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.gallery import list_sources
from engine.datasets.curation.history import Done


def selection_bar(visit: Visit, dataset: Dataset, ticks: Ticks) -> None:
    selection = Selection(visit.workspace, dataset.id, ticks.ids, visit.user_id)

    def finish(done: Done) -> None:
        ticks.set()
        announce(dataset, done)

    with st.container(width=100):
        text.plain(f"{len(ticks.ids):,} selected")
    classes = [row.name for row in list_classes(visit.workspace, dataset.id)]
    if label := _ask("Label", "Class", classes):
        finish(selection.label(label))
    if source := _ask("Set source", "Source", list_sources(visit.workspace, dataset.id)):
        finish(selection.set_source(source))
    if st.button("Exclude", help="They stay here, but neither train nor test."):
        finish(selection.exclude())
    if st.button("Delete", help="They wait in the bin."):
        finish(selection.delete())
    with st.popover("More"):
        if st.button("Include again", width="stretch"):
            finish(selection.include())
        if st.button("Use for teaching", width="stretch"):
            finish(selection.set_role(Role.TEACH))
        if st.button("Use for testing only", width="stretch"):
            finish(selection.set_role(Role.TEST))
        if st.button("Mark as having burned-in text", width="stretch"):
            finish(selection.mark_burned_in(True))
        if st.button("Mark as free of text", width="stretch"):
            finish(selection.mark_burned_in(False))
        st.button(
            "Find similar",
            width="stretch",
            disabled=len(ticks.ids) != 1,
            on_click=address.put,
            args=("like", min(ticks.ids), ["page"]),
        )
    st.space("stretch")
    st.button("Select none", type="tertiary", on_click=ticks.set)


def _ask(title: str, noun: str, known: list[str]) -> str | None:
    with st.popover(title), st.form(f"bulk {title}", border=False, width=300):
        answer = st.selectbox(
            noun,
            known,
            index=None,
            accept_new_options=True,
            placeholder="Choose one, or type a new one",
        )
        return answer if st.form_submit_button("Apply", type="primary") else None
