"""What people have done to a dataset, each action with its undo."""

from functools import partial

import streamlit as st

from dashboard.widgets import address, text, writes
from dashboard.widgets.visit import Visit
from engine.basics.wording import counted, moment
from engine.datasets.curation.activity import count_actions, recent_actions
from engine.datasets.curation.datasets import Dataset

PER_PAGE = 20


def show(visit: Visit, dataset: Dataset) -> None:
    total = count_actions(visit.workspace, dataset.id)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.small(
            f"{counted(total, 'action')}, the newest first. An undo leaves alone whatever has "
            "been changed again since."
        )
        offset = address.pager("page", total, PER_PAGE)
    with st.container(gap="xsmall", width=760):
        for action in recent_actions(visit.workspace, dataset.id, offset, PER_PAGE):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                with st.container(gap=None):
                    text.plain(" · ".join(filter(None, [action.verb.capitalize(), action.about])))
                    text.small(f"{action.who}, {moment(action.at)}")
                writes.button(
                    visit,
                    "Undone" if action.undone else "Undo",
                    partial(writes.undo_action, visit, dataset.id, action.id),
                    shown=action.id,
                    width=90,
                    disabled=action.undone or not action.about,
                )
