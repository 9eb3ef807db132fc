"""The top of a page: its title, and the dataset that it is about."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.widgets import address, navigation, text
from dashboard.widgets.visit import Visit
from engine.datasets.curation.datasets import Dataset, list_datasets
from engine.datasets.curation.gallery import ImageFilter, find_images

# Streamlit empties the address on the way to another page, so the choice is also kept here.
LAST_DATASET = "last dataset"
# All else in an address belongs to one dataset.
INDEPENDENT = ("dataset", "view", "part")


def remembered_dataset() -> str | None:
    return st.query_params.get("dataset") or st.session_state.get(LAST_DATASET)


def remember_dataset(dataset: Dataset) -> None:
    st.session_state[LAST_DATASET] = str(dataset.id)
    address.put("dataset", dataset.id)


def page_header(title: str) -> DeltaGenerator:
    """The row that holds the title."""
    row = st.container(horizontal=True, vertical_alignment="center", key="header")
    row.title(title, anchor=False, width="content")
    return row


def dataset_header(visit: Visit, title: str) -> tuple[Dataset, DeltaGenerator]:
    """The dataset, and a place beside the title. Without a dataset, it ends the page."""
    datasets = {str(dataset.id): dataset for dataset in list_datasets(visit.workspace)}
    with page_header(title):
        bar = st.container(horizontal=True, vertical_alignment="center", width="content")
        if datasets:
            remember_dataset(
                datasets.get(remembered_dataset() or "") or next(iter(datasets.values()))
            )
            st.space("stretch")
            with st.container(horizontal=True, vertical_alignment="center", wrap=False, width=440):
                st.caption("Dataset", width="content")
                names = {key: dataset.name for key, dataset in datasets.items()}
                clears = [key for key in st.query_params if key not in INDEPENDENT]
                dataset = datasets[address.select("dataset", "Dataset", names, clears, bare=True)]
                synthetic_badge(dataset)
            return dataset, bar
    text.note("There is no dataset yet. Start by importing some images.")
    navigation.button(visit, "Import images", "import", primary=True)
    st.stop()


def require_images(visit: Visit, dataset: Dataset) -> None:
    """Without any, it ends the page."""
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
