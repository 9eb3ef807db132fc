"""The last question before an erasure."""

from collections.abc import Callable

import streamlit as st

from dashboard.widgets import text
from dashboard.widgets.outcome import announce
from dashboard.widgets.visit import Visit
from engine.datasets.curation.bin import Bin
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.history import Done
from engine.datasets.curation.patients import Patient
from engine.operations.erasure import empty_bin, erase_patient


def confirm_bin(visit: Visit, dataset: Dataset, binned: Bin) -> None:
    _confirm(
        visit,
        dataset,
        binned.description,
        lambda: empty_bin(visit.workspace, dataset.id, binned, visit.user_id),
    )


def confirm_patient(visit: Visit, dataset: Dataset, patient: Patient) -> None:
    _confirm(
        visit,
        dataset,
        patient.description,
        lambda: erase_patient(visit.workspace, patient, visit.user_id),
    )


@st.dialog("Erase for good?")
def _confirm(visit: Visit, dataset: Dataset, what: str, erase: Callable[[], list[str]]) -> None:
    with visit.guard():
        text.plain(
            f"This erases {what}, with their pixels, masks, file names and history. It cannot be "
            "undone. Finished runs keep their figures."
        )
        if st.button("Erase for good", type="primary"):
            report = erase()
            visit.assistant.close()  # it holds the latest photos in memory
            announce(dataset, Done(" ".join(report), None))
