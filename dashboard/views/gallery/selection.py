"""What can be done with the ticked images."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard.widgets import address, text, writes
from dashboard.widgets.findings import choose_state
from dashboard.widgets.tiles import Ticks
from dashboard.widgets.visit import Visit
from db.errors import UserError
from db.words import Role
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.gallery import list_sources
from engine.datasets.curation.history import Done


def selection_bar(visit: Visit, dataset: Dataset, ticks: Ticks) -> None:
    selection = Selection(visit.workspace, dataset.id, ticks.ids, visit.user_id)

    def button(label: str, change: Callable[..., Done], *to: object, **looks: Any) -> None:
        def act() -> Done:
            done = change(*to)
            ticks.set()
            return done

        writes.button(visit, label, act, shown=(dataset.id, ticks.epoch), **looks)

    def ask(title: str, noun: str, known: list[str], change: Callable[..., Done]) -> None:
        def apply(answer: str | None) -> Done:
            if not answer:
                raise UserError(f"Choose a {noun.lower()} first, or type a new one.")
            return change(answer, *state)

        with st.popover(title), writes.form(f"bulk {title}", border=False, width=300):
            hint = "Choose one, or type a new one"
            answer = st.selectbox(
                noun, known, None, accept_new_options=True, placeholder=hint, key=f"bulk {noun}"
            )
            state = [choose_state("bulk state")] if noun == "Finding" else []
            button("Apply", apply, answer, type="primary")

    with st.container(width=100):
        text.plain(f"{len(ticks.ids):,} selected")
    classes = [row.name for row in list_classes(visit.workspace, dataset.id)]
    ask("Label", "Finding" if dataset.has_findings else "Class", classes, selection.label)
    ask("Set source", "Source", list_sources(visit.workspace, dataset.id), selection.set_source)
    button("Exclude", selection.exclude, help="They stay here, but neither train nor test.")
    button("Delete", selection.delete, help="They wait in the bin.")
    with st.popover("More"):
        button("Include again", selection.include, width="stretch")
        button("Use for teaching", selection.set_role, Role.TEACH, width="stretch")
        button("Use for testing only", selection.set_role, Role.TEST, width="stretch")
        button("Mark as having burned-in text", selection.mark_burned_in, True, width="stretch")
        button("Mark as free of text", selection.mark_burned_in, False, width="stretch")
        st.button(
            "Find similar",
            width="stretch",
            disabled=len(ticks.ids) != 1,
            on_click=address.put,
            args=("like", min(ticks.ids), ["page"]),
        )
    st.space("stretch")
    st.button("Select none", type="tertiary", on_click=ticks.set)
