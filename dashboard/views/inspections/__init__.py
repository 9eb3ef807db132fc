"""Inspections: their record, the checklists, learning, practice, and how long photos are kept."""

from collections.abc import Callable
from functools import partial

from dashboard.server.addresses import INSPECT_PATH
from dashboard.views.inspections import checklists, keeping, learning, record
from dashboard.widgets import address, text
from dashboard.widgets.header import dataset_header, page_header
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.datasets.curation.datasets import Dataset, list_datasets

VIEWS: dict[str, tuple[str, Callable[[Visit, Dataset], None]]] = {
    "record": ("Record", record.show),
    "checklists": ("Checklists", checklists.show),
    "learning": ("Learning", learning.show),
    "practice": ("Practice", partial(record.show, practice=True)),
    "keeping": ("Photos and erasure", keeping.show),
}


def show(visit: Visit) -> None:
    if not any(dataset.traits.has_tables for dataset in list_datasets(visit.workspace)):
        page_header("Inspections")
        text.note("An inspection holds a trolley or a table against a checklist. Write one first.")
        checklists.offer_new(visit, None)
        return
    dataset, bar = dataset_header(visit, "Inspections")
    if not dataset.traits.has_tables:
        text.note("Inspections are for equipment. Choose such a dataset above.")
        return
    with bar:
        titles = {key: title for key, (title, _) in VIEWS.items()}
        offered = visit.views(titles, {"keeping": UserRole.ADMINISTRATOR})
        view = address.switch("view", "View", offered, clears=["page"])
        text.link("Start an inspection", INSPECT_PATH, primary=True)
    VIEWS[view][1](visit, dataset)
