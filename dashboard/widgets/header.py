"""The top of a page: its title, and the dataset that it is about."""

from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.widgets import address, navigation, text
from dashboard.widgets.visit import Visit
from db.errors import UserError
from engine.datasets.curation.datasets import Dataset, list_datasets
from engine.datasets.curation.gallery import ImageFilter, find_images
from engine.training.records import get_run

# All else in an address belongs to one dataset.
INDEPENDENT = ("dataset", "view", "part")


def remembered_dataset() -> str | None:
    return st.query_params.get("dataset") or address.carried().get("dataset")


def remember_dataset(dataset: Dataset) -> None:
    address.carried()["dataset"] = str(dataset.id)


def page_header(title: str) -> DeltaGenerator:
    """Draw the title, and return its row."""
    row = st.container(horizontal=True, vertical_alignment="center", key="header")
    row.title(title, anchor=False, width="content")
    return row


def dataset_header(visit: Visit, title: str) -> tuple[Dataset, DeltaGenerator]:
    """Choose the dataset, and return it with a place beside the title. Or end the page."""
    datasets = {str(dataset.id): dataset for dataset in list_datasets(visit.workspace)}
    row = page_header(title)
    if not datasets:
        text.note("There is no dataset yet. Start by importing some images.")
        navigation.button(visit, "Import images", "import", primary=True)
        st.stop()
    if "dataset" not in st.query_params and (run_id := address.number("run")):
        with suppress(UserError):  # the page says so where it chooses the run
            address.put("dataset", get_run(visit.workspace, run_id).dataset.id)
    bar = row.container(horizontal=True, vertical_alignment="center", width="content")
    row.space("stretch")
    with row.container(horizontal=True, vertical_alignment="center", wrap=False, width=440):
        st.caption("Dataset", width="content")
        names = {key: dataset.name for key, dataset in datasets.items()}
        clears = [key for key in st.query_params if key not in INDEPENDENT]
        if not (chosen := address.pinned("dataset", "Dataset", names, clears, bare=True)):
            raise UserError("This address names a dataset that is not here. Choose one above.")
        synthetic_badge(datasets[chosen])
    return datasets[chosen], bar


def require_images(visit: Visit, dataset: Dataset) -> None:
    """End the page if the dataset has no images."""
    if not find_images(visit.workspace, dataset.id, ImageFilter(), limit=1):
        text.note(f"This dataset has no {dataset.image_noun}s yet.")
        navigation.button(visit, "Import images", "import", primary=True, dataset=dataset.id)
        st.stop()


def synthetic_badge(dataset: Dataset) -> None:
    if dataset.synthetic:
        st.badge(
            "Synthetic",
            icon=":material/draw:",
            color="orange",
            help="Drawn by a program, to try Wardlens on.",
        )
