"""A dataset's checklists. They are written on a page of their own, which a phone can use too."""

import streamlit as st

from dashboard.report.inspections import inspection_address
from dashboard.server.addresses import INSPECT_PATH
from dashboard.widgets import text
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.basics.wording import counted, listed
from engine.datasets.curation.datasets import Dataset
from engine.inference.recognition.checklists import Checklist, list_checklists

FORM = f"{INSPECT_PATH}?screen=checklist"


def show(visit: Visit, dataset: Dataset) -> None:
    if not (lists := list_checklists(visit.workspace, dataset)):
        text.note("This dataset has no checklist yet.")
    offer_new(visit, dataset)
    for each in lists:
        with st.container(border=True, gap="xsmall"):
            text.name(each.name)
            text.small(_about(each))
            with st.container(horizontal=True):
                text.link("Inspect", inspection_address(each))
                text.link("Print", f"{INSPECT_PATH}/checklist/print?checklist={each.id}")
                if visit.may(UserRole.ANNOTATOR):
                    text.link("Change", f"{FORM}&checklist={each.id}")


def offer_new(visit: Visit, dataset: Dataset | None) -> None:
    if visit.may(UserRole.ANNOTATOR):
        text.link("New checklist", f"{FORM}&dataset={dataset.id}" if dataset else FORM)


def _about(checklist: Checklist) -> str:
    critical = sum(item.critical for item in checklist.items)
    untaught = [item.name for item in checklist.items if item.class_id is None]
    parts = (
        f"{counted(len(checklist.items), 'item')}, {critical} critical.",
        untaught and f"Never taught, and so ticked by hand: {listed(untaught)}.",
        checklist.places and f"For {listed(checklist.places)}.",
        checklist.every_days and f"Due after {counted(checklist.every_days, 'day')}.",
    )
    return " ".join(part for part in parts if part)
