"""Labelling a sample blind, and settling where two people differ."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.server.picture_routes import picture_url
from dashboard.widgets import text, writes
from dashboard.widgets.glossary import explain
from dashboard.widgets.visit import Visit
from db.errors import UserError
from engine.analysis.review import second_reading as reading
from engine.analysis.review.agreement import agreements, describe_agreement
from engine.analysis.review.second_reading import MOST_IN_A_SAMPLE, SampledObject
from engine.basics.wording import counted
from engine.datasets.curation.classes import ClassInfo, list_classes
from engine.datasets.curation.datasets import Dataset


def show_second_reading(visit: Visit, dataset: Dataset) -> None:
    workspace, user_id = visit.workspace, visit.user_id
    items = reading.readings(workspace, dataset.id)
    classes = list_classes(workspace, dataset.id)
    # Nothing else is shown until the sample is done, or it would sway the rest.
    if unread := [item for item in items if item.reader_id == user_id and item.second is None]:
        with _beside_picture(item := unread[0]):
            text.lead(f"What is this? {len(unread):,} to go.")
            _classes(visit, dataset, item, classes, is_last=len(unread) == 1)
            stop = partial(reading.stop_reading, workspace, dataset.id, user_id)
            writes.button(visit, "Stop here", stop, shown=dataset.id, type="tertiary")
        return
    st.subheader("How far do two people agree?", anchor=False, help=explain("Kappa"))
    for agreement in agreements(items):
        text.lead(describe_agreement(agreement))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input(
            "Label a sample of other people's work, blind", 1, MOST_IN_A_SAMPLE, 50, width=340
        )
        draw = partial(reading.draw_sample, workspace, dataset.id, size, user_id)
        kind = "secondary" if items else "primary"
        writes.button(visit, "Draw the sample", draw, shown=dataset.id, type=kind)
    if waiting := reading.disagreements(items):
        with _beside_picture(item := waiting[0]):
            assert item.second
            text.lead(f"{counted(len(waiting), 'disagreement')} to settle. Which is right?")
            names = {row.id: row.name for row in classes}
            settle = partial(reading.settle_reading, workspace, dataset.id, item, user_id=user_id)
            sides = {item.first: "as labelled", item.second: f"as {item.reader} read it"}
            for key, (class_id, whose) in enumerate(sides.items(), start=1):
                _choice(visit, item, f"{names[class_id]}, {whose}", key, partial(settle, class_id))


def _beside_picture(item: SampledObject) -> DeltaGenerator:
    left, right = st.columns([5, 4], gap="large")
    with left:
        text.picture(
            picture_url(item.picture_digest, "screen", item.box, item.mask_digest), "The image"
        )
    return right


def _classes(
    visit: Visit, dataset: Dataset, item: SampledObject, classes: list[ClassInfo], *, is_last: bool
) -> None:
    """Offer each class under its key in the editor if that is one digit, or else in a list."""

    def read(row: ClassInfo | None) -> str | None:
        if row is None:
            raise UserError("Choose a class first.")
        reading.read_as(visit.workspace, dataset.id, item.object_id, row.id, visit.user_id)
        # After the last one the labels are shown, so an undo would not be blind.
        return None if is_last else f'Read the last one as "{row.name}".'

    keyed = {row.digit: row for row in classes if row.digit and row.digit <= 9}
    for key, row in sorted(keyed.items()):
        _choice(visit, item, row.name, key, partial(read, row))
    if others := [row for row in classes if row.digit not in keyed]:
        with writes.form(f"read {item.object_id}", border=False):
            chosen = st.selectbox("Another class", others, None, lambda row: row.name)
            _choose(visit, item, partial(read, chosen), None)


def _choice(visit: Visit, item: SampledObject, name: str, key: int, act: writes.Act) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        _choose(visit, item, act, name, str(key))
        text.plain(name)


def _choose(
    visit: Visit, item: SampledObject, act: writes.Act, name: str | None, key: str | None = None
) -> None:
    undo = partial(reading.reopen_reading, visit.workspace, item)
    writes.button(visit, "Choose", act, shown=(item, name, key), undo=undo, shortcut=key)
