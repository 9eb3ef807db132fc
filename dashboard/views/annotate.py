"""Annotate: the editor, and suggested masks by the screenful."""

from urllib.parse import parse_qsl

import streamlit as st

from dashboard.editor.component import editor
from dashboard.views.suggested_masks import review_masks
from dashboard.widgets import address, navigation, text, writes
from dashboard.widgets.header import dataset_header, require_images
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.datasets.curation.datasets import Dataset, find_dataset, set_label_suggestions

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
        if dataset.traits.has_masks:
            view = address.switch("view", "View", VIEWS, ["queue", "image"])
        if not dataset.has_findings:  # for which nothing is suggested
            with st.popover("Options"):
                _label_suggestions(visit, dataset)
    if view == "masks":
        review_masks(visit, dataset)
    else:
        editor(visit.workspace, dataset, visit.user)


def _label_suggestions(visit: Visit, dataset: Dataset) -> None:
    def switches(now: Dataset) -> dict[str, bool]:
        return {"on": now.suggest_labels, "on_test_images": now.suggest_on_test_images}

    @writes.callback
    def save(name: str) -> None:
        """Save one switch. The other is read afresh, since another tab may have moved it."""
        chosen = switches(find_dataset(visit.workspace, dataset.name))
        chosen[name] = st.session_state[f"suggest {name}"]
        set_label_suggestions(visit.workspace, dataset.id, **chosen)

    labels = {"on": "Suggest labels", "on_test_images": "Also on test images"}
    for name, value in switches(dataset).items():
        st.session_state[key := f"suggest {name}"] = value
        idle = name != "on" and not dataset.suggest_labels
        st.toggle(labels[name], key=key, on_change=save, args=(name,), disabled=idle)
    text.small(
        "Suggestions start once two classes have two labelled examples each. They sway whoever "
        "labels, and so write the model's bias into the truth. That is why they start off for "
        "radiographs and for test images."
    )
