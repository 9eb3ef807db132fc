"""The last question before an erasure."""

from collections.abc import Callable

import streamlit as st

from dashboard.widgets import text, writes
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.datasets.curation.bin import Bin
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.patients import Patient
from engine.operations.erasure import empty_bin, erase_patient


def confirm_bin(visit: Visit, dataset: Dataset, binned: Bin) -> None:
    _confirm(
        visit,
        binned.description,
        lambda: empty_bin(visit.workspace, dataset.id, binned, visit.user_id),
    )


def confirm_patient(visit: Visit, patient: Patient) -> None:
    _confirm(
        visit, patient.description, lambda: erase_patient(visit.workspace, patient, visit.user_id)
    )


@st.dialog("Erase for good?")
def _confirm(visit: Visit, what: str, erase: Callable[[], list[str]]) -> None:
    def erase_and_forget() -> str:
        report = erase()
        visit.assistant.forget()  # it holds the latest photos in memory
        return " ".join(report)

    with visit.guard():
        text.plain(
            f"This erases {what}, with their pixels, masks, file names and history. It cannot be "
            "undone. Imports that are waiting or under way, and could bring them back, are "
            "stopped. Finished runs keep their figures."
        )
        role = UserRole.ADMINISTRATOR
        writes.button(
            visit, "Erase for good", erase_and_forget, shown=what, role=role, type="primary"
        )
