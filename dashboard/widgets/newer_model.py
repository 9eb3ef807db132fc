"""Says that a newer model waits to be put in use."""

import streamlit as st

from dashboard.widgets import navigation, text
from dashboard.widgets.visit import Visit
from engine.datasets.curation.datasets import Dataset
from engine.inference.learning.retraining import describe_waiting_model
from engine.training.records import RunInfo, model_in_use, newer_model


def newer_model_notice(visit: Visit, dataset: Dataset) -> None:
    newer = newer_model(visit.workspace, dataset)
    if newer and (present := model_in_use(visit.workspace, dataset)):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.note(describe_waiting_model(present, newer))
            compare_button(visit, "Compare the two", present, newer)


def compare_button(visit: Visit, label: str, present: RunInfo, other: RunInfo) -> None:
    """Lead to where two models stand side by side: on inspections, or else on their results."""
    dataset = other.dataset
    if dataset.traits.has_tables:
        navigation.button(
            visit, label, "inspections", dataset=dataset.id, view="learning", model=other.id
        )
    elif present.has_results and other.has_results:
        runs = f"{present.id},{other.id}"
        navigation.button(visit, label, "compare", dataset=dataset.id, view="runs", runs=runs)
