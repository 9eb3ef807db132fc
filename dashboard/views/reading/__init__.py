"""Read: a reader's own queue, how each shared reading stands, and setting a new one up."""

from functools import partial

import streamlit as st

from dashboard.reading.component import viewer
from dashboard.views.reading.overview import show_readings
from dashboard.views.reading.setting_up import show_set_up
from dashboard.widgets import address, navigation, text, writes
from dashboard.widgets.header import dataset_header, page_header, remembered_dataset, require_images
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.basics.wording import counted
from engine.datasets.curation.datasets import list_datasets
from engine.datasets.readings.rounds import dataset_last_read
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
        _show_dataset(visit, {key: views[key] for key in views if duties or key != "mine"})


def remind_reader(visit: Visit) -> None:
    """Say, on any other page, why a dataset is hidden from a reader."""
    for duty in duties_of(visit.workspace, visit.user_id)[:1]:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.note(
                f'You have {counted(duty.left, "image")} of "{duty.dataset_name}" to read. Until '
                "you are done it is hidden from you, so that nothing sways your answers."
            )
            navigation.button(visit, "Read them", "read", primary=True)


def _switch(views: dict[str, str], *clears: str) -> str | None:
    cleared = ["reading", "part", *clears]
    return address.switch("view", "View", views, cleared) if len(views) > 1 else None


def _show_dataset(visit: Visit, views: dict[str, str]) -> None:
    if st.query_params.get("view") == "mine":  # the queue that this address was about is done
        address.put("view", None)
    if not remembered_dataset():
        address.put("dataset", dataset_last_read(visit.workspace))
    dataset, bar = dataset_header(visit, "Read")
    with bar:
        view = _switch(views)
    require_images(visit, dataset)
    if view == "new":
        show_set_up(visit, dataset)
    else:
        show_readings(visit, dataset, bar)


def _show_queue(visit: Visit, duties: list[Duty], views: dict[str, str]) -> None:
    by_id = {str(duty.round_id): duty for duty in duties}
    titles = {key: f"Reading {key} · {duty.dataset_name}" for key, duty in by_id.items()}
    # The address names the reading and its dataset, which is where a reader lands when done.
    chosen = named if (named := st.query_params.get("reading", "")) in by_id else next(iter(by_id))
    address.put("reading", chosen)
    address.put("dataset", by_id[chosen].dataset_id)
    with page_header("Read"):
        _switch(views, "dataset")
        if len(duties) == 1:
            text.small(titles[chosen])
        else:
            address.select("reading", "Reading", titles, bare=True)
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
