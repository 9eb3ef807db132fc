"""Labelling a sample blind, and settling where two people differ."""

from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.server.picture_routes import picture_url
from dashboard.widgets import text
from dashboard.widgets.glossary import explain
from dashboard.widgets.visit import Visit
from engine.analysis.review import second_reading as reading
from engine.analysis.review.second_reading import MOST_IN_A_SAMPLE, SampledObject
from engine.basics.wording import counted
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset

DIGITS = 9


def show_second_reading(visit: Visit, dataset: Dataset) -> None:
    workspace, user_id = visit.workspace, visit.user_id
    items = reading.readings(workspace, dataset.id)
    names = {row.id: row.name for row in list_classes(workspace, dataset.id)}
    # Nothing else is shown until the sample is done, or it would sway the rest.
    if unread := [item for item in items if item.reader_id == user_id and item.second is None]:
        with _beside_picture(item := unread[0]):
            text.lead(f"What is this? {len(unread):,} to go.")
            _choices(
                visit,
                f"read {item.object_id}",
                names,
                partial(reading.read_as, workspace, dataset.id, item.object_id, user_id=user_id),
            )
            if st.button("Stop here", type="tertiary"):
                reading.stop_reading(workspace, dataset.id, user_id)
                st.rerun()
        return
    st.subheader("How far do two people agree?", anchor=False, help=explain("Kappa"))
    for agreement in reading.agreements(items):
        text.lead(agreement.sentence)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input(
            "Label a sample of other people's work, blind", 1, MOST_IN_A_SAMPLE, 50, width=340
        )
        if st.button("Draw the sample", type="secondary" if items else "primary"):
            reading.draw_sample(workspace, dataset.id, size, user_id)
            st.rerun()
    if waiting := reading.disagreements(items):
        with _beside_picture(item := waiting[0]):
            assert item.second
            text.lead(f"{counted(len(waiting), 'disagreement')} to settle. Which is right?")
            both = {
                item.first: f"{names[item.first]}, as labelled",
                item.second: f"{names[item.second]}, as {item.reader} read it",
            }
            _choices(
                visit,
                f"settle {item.object_id} {item.reader_id}",
                both,
                partial(reading.settle_reading, workspace, dataset.id, item, user_id=user_id),
            )


def _beside_picture(item: SampledObject) -> DeltaGenerator:
    left, right = st.columns([5, 4], gap="large")
    with left:
        text.picture(
            picture_url(item.picture_digest, "screen", item.box, item.mask_digest), "The image"
        )
    return right


def _choices(
    visit: Visit, key: str, names: Mapping[int, str], choose: Callable[[int], None]
) -> None:
    def chosen(class_id: int | None) -> None:
        with visit.guard():
            choose(class_id or st.session_state[key])

    if len(names) > DIGITS:
        st.selectbox(
            "Class",
            list(names),
            None,
            names.__getitem__,
            key,
            on_change=chosen,
            args=(None,),
            placeholder="Type its name",
        )
        return
    for digit, (class_id, name) in enumerate(names.items(), start=1):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.button(
                "Choose",
                key=f"{key} {class_id}",
                shortcut=str(digit),
                on_click=chosen,
                args=(class_id,),
            )
            text.plain(name)
