"""Read: a reader's own queue, how each shared reading stands, and setting a new one up."""

from functools import partial

import streamlit as st

from dashboard.reading.component import viewer
from dashboard.views.reading.overview import show_readings
from dashboard.views.reading.setting_up import show_set_up
from dashboard.widgets import address, navigation, text, writes
from dashboard.widgets.header import dataset_header, page_header, require_images
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.basics.wording import counted
from engine.datasets.curation.datasets import list_datasets
from engine.datasets.readings.turns import Duty, duties_of, give_back

VIEWS = {"mine": "My queue", "readings": "Readings", "new": "New reading"}


def show(visit: Visit) -> None:
    views = visit.views(VIEWS, {"new": UserRole.ADMINISTRATOR})
    duties = duties_of(visit.workspace, visit.user_id)
    if duties and not list_datasets(visit.workspace):
        _show_queue(visit, duties, {})
    elif duties and st.query_params.get("view") not in views.keys() - {"mine"}:
        _show_queue(visit, duties, views)
    else:
        if not duties:
            del views["mine"]
        if st.query_params.get("view") == "mine":
            address.put("view", None, ["reading"])
        dataset, bar = dataset_header(visit, "Read")
        with bar:
            view = _switch(views) or "readings"
        require_images(visit, dataset)
        (show_set_up if view == "new" else show_readings)(visit, dataset)


def remind_reader(visit: Visit) -> None:
    """Say, on any other page, why a dataset is hidden from a reader."""
    for duty in duties_of(visit.workspace, visit.user_id)[:1]:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.note(
                f'You have {counted(duty.left, "image")} of "{duty.dataset_name}" to read. Until '
                "you are done it is hidden from you, so that nothing sways your answers."
            )
            navigation.button(visit, "Read them", "read", primary=True)


def _switch(views: dict[str, str]) -> str | None:
    return address.switch("view", "View", views, ["reading", "part"]) if len(views) > 1 else None


def _show_queue(visit: Visit, duties: list[Duty], views: dict[str, str]) -> None:
    titles = {str(d.round_id): f"Reading {d.round_id} · {d.dataset_name}" for d in duties}
    with page_header("Read"):
        _switch(views)
        if len(duties) == 1:
            text.small(titles[chosen := str(duties[0].round_id)])
        else:
            if st.query_params.get("reading") not in titles:
                address.put("reading", None)
            chosen = address.select("reading", "Reading", titles, bare=True)
        writes.button(
            visit,
            "Stop reading",
            partial(give_back, visit.workspace, int(chosen), visit.user_id),
            shown=chosen,
            confirm=(
                "Your answers stay. The rest of your queue goes back to the administrator, and you "
                "cannot take it up again. For a pause, just leave this page."
            ),
        )
    viewer(int(chosen))
