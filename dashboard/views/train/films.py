"""The settings that only runs on radiographs have."""

from typing import Any

import streamlit as st

from dashboard.widgets import navigation, text
from dashboard.widgets.visit import Visit
from engine.datasets.curation.datasets import Dataset, count_contents
from engine.training.settings import (
    HOLDOUT_PARTS,
    TREATMENTS,
    FilmSettings,
    Scheme,
    TwinPaperSettings,
)

SCHEMES = {
    Scheme.FOLDS: "On each fold of the patients in turn",
    Scheme.SOURCES: "On each source, having learned from the others",
    Scheme.HOLDOUT: "On 20% of each source, as in the paper",
}


def how_to_test(visit: Visit, dataset: Dataset, defaults: FilmSettings) -> dict[str, Any]:
    scheme = st.selectbox(
        "How should it be tested?",
        list(SCHEMES),
        list(SCHEMES).index(defaults.split),
        SCHEMES.__getitem__,
    )
    settings: dict[str, Any] = {"split": scheme}
    if scheme is Scheme.HOLDOUT:
        settings["repeats"] = st.number_input("Repeats", 1, HOLDOUT_PARTS, defaults.repeats)
    settings["balance_sources"] = st.checkbox(
        "Balance the sources",
        help=(
            "Uses only as many films as give every source the same mix of classes, so that the "
            "source says nothing of the label. A source that lacks a class is left out."
        ),
    )
    if not count_contents(visit.workspace, dataset).test_images:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.small("The hardest test is films from elsewhere. Import them as test images.")
            navigation.button(visit, "Import", "import", dataset=dataset.id)
    return settings


def paper_settings(defaults: TwinPaperSettings) -> dict[str, Any]:
    patience = "It stops after so many epochs without a better validation loss."
    return {
        "treatment": st.selectbox(
            "Against imbalance", list(TREATMENTS), format_func=TREATMENTS.__getitem__
        ),
        "epochs": st.number_input("Epochs, at most", 1, 1000, defaults.epochs),
        "patience": st.number_input("Patience", 1, 1000, defaults.patience, help=patience),
        "layers": st.number_input("Twin's hidden layers", 0, 8, defaults.layers),
        "planes": st.number_input("Twin's planes", 1, 32, defaults.planes),
    }
