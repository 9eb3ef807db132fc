"""Says what the last action did, with a way to undo it."""

from typing import NoReturn

import streamlit as st

from dashboard.widgets import text
from dashboard.widgets.visit import Visit
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.history import Done
from engine.datasets.curation.undo import undo_action

LAST = "last outcome"


def announce(dataset: Dataset, done: Done) -> NoReturn:
    st.session_state[LAST] = (_place(dataset), done)
    st.rerun()


def show_outcome(visit: Visit, dataset: Dataset) -> None:
    """It stays until the user goes elsewhere."""
    place, done = st.session_state.get(LAST, (None, None))
    if place != _place(dataset):
        st.session_state.pop(LAST, None)
    # The container is always there, because a component below it would otherwise start afresh.
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="outcome"):
        if place == _place(dataset):
            text.note(done.sentence, "success")
            if done.action_id and st.button(
                "Undo", icon=":material/undo:", key=f"undo last {done.action_id}"
            ):
                announce(
                    dataset, undo_action(visit.workspace, dataset.id, done.action_id, visit.user_id)
                )


def _place(dataset: Dataset) -> object:
    return dataset.id, st.context.url, st.query_params.get("view")
