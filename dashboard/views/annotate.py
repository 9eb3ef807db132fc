"""Annotate: the editor, and suggested masks by the screenful."""

from urllib.parse import parse_qsl

import streamlit as st

from dashboard.editor.component import editor
from dashboard.views.suggested_masks import review_masks
from dashboard.widgets import address, navigation, text
from dashboard.widgets.header import dataset_header, require_images
from dashboard.widgets.visit import Visit
from db.words import Kind, UserRole
from engine.datasets.curation.datasets import Dataset, set_label_suggestions

VIEWS = {"editor": "One by one", "masks": "Suggested masks"}


def show(visit: Visit) -> None:
    dataset, bar = dataset_header(visit, "Annotate")
    visit.user.require(UserRole.ANNOTATOR)
    require_images(visit, dataset)
    with bar:
        if (back := st.query_params.get("back")) and st.button(
            "Back to the review", type="primary"
        ):
            st.switch_page(navigation.page(visit, "review"), query_params=dict(parse_qsl(back)))
        view = "editor"
        if dataset.kind is Kind.EQUIPMENT:
            view = address.switch("view", "View", VIEWS, ["queue", "image"])
        with st.popover("Options"):
            _label_suggestions(visit, dataset)
    if view == "masks":
        review_masks(visit, dataset)
    else:
        editor(visit.workspace, dataset, visit.user_id)


def _label_suggestions(visit: Visit, dataset: Dataset) -> None:
    on, on_tests = "suggest labels", "suggest labels on test images"

    def save() -> None:
        with visit.guard():
            state = st.session_state
            set_label_suggestions(
                visit.workspace, dataset.id, on=state[on], on_test_images=state[on_tests]
            )

    st.session_state.update({on: dataset.suggest_labels, on_tests: dataset.suggest_on_test_images})
    st.toggle("Suggest labels", key=on, on_change=save)
    st.toggle(
        "Also on test images", key=on_tests, on_change=save, disabled=not dataset.suggest_labels
    )
    text.small(
        "Suggestions start once two classes have two labelled examples each. They sway whoever "
        "labels, and so write the model's bias into the truth. That is why they start off for "
        "radiographs and for test images."
    )
