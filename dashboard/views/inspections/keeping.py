"""For an administrator: how long photos of inspections are kept, and erasing an inspection."""

from functools import partial

import streamlit as st

from dashboard.widgets import text, writes
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.basics.wording import counted, moment
from engine.datasets.curation.datasets import Dataset
from engine.inference.inspections.deleting import MAX_PHOTO_DAYS, photo_days, set_photo_days
from engine.inference.inspections.records import numbered_inspection
from engine.inference.inspections.sections import describe
from engine.operations.inspection_erasure import erase_inspection

button = partial(writes.button, role=UserRole.ADMINISTRATOR)


def show(visit: Visit, dataset: Dataset) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _days(visit)
    with right:
        _erasing(visit, dataset)


def _days(visit: Visit) -> None:
    st.subheader("How long photos are kept", anchor=False)
    now = photo_days(visit.workspace)
    text.plain(
        f"In every dataset they are kept for {counted(now, 'day') if now else 'ever'}. The rest of "
        "each record stays, and so does a photo that has been added to a dataset."
    )
    days = st.number_input("Days, or 0 for ever", 0, MAX_PHOTO_DAYS, now or 0)
    if days != (now or 0):
        warning = f"Photos older than {counted(days, 'day')} are deleted for good, from now on."
        save = partial(set_photo_days, visit.workspace, days or None, visit.user_id)
        button(visit, "Save", save, shown=(now, days), confirm=warning if days else None)


def _erasing(visit: Visit, dataset: Dataset) -> None:
    st.subheader("Erase an inspection", anchor=False)
    text.plain("This is for a photo or a note that should never have been stored.")
    if not (number := st.number_input("The inspection's number", 1, 2**31 - 1, None)):
        return
    found = numbered_inspection(visit.workspace, dataset.id, number)
    text.name(f"{found.title}, {moment(found.at)}, by {found.who}")
    text.plain(describe(found))

    def erase(photos_only: bool) -> str:
        said = erase_inspection(visit.workspace, found.key, visit.user_id, photos_only=photos_only)
        visit.assistant.forget()  # it holds the latest photos in memory
        return " ".join(said)

    with st.container(horizontal=True):
        for label, photos_only in (("Erase its photos", True), ("Erase all of it", False)):
            act = partial(erase, photos_only)
            button(visit, label, act, shown=found.key, confirm="This cannot be undone.")
