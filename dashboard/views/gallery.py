"""Gallery: a dataset's images with their classes, in pages."""

import streamlit as st

from dashboard import palette
from dashboard.server.picture_routes import picture_url
from dashboard.widgets import address, navigation, text
from dashboard.widgets.header import dataset_header
from dashboard.widgets.image_dialog import image_dialog
from dashboard.widgets.tiles import Chip, Tile, tile_grid
from dashboard.widgets.visit import Visit
from db.words import Kind, Layout, Role
from engine.curation.classes import list_classes
from engine.curation.datasets import Dataset
from engine.curation.gallery import ImageCard, ImageFilter, count_images, list_images
from engine.wording import counted

PER_PAGE = 48
CLASSES_A_TILE = 2


def show(visit: Visit) -> None:
    dataset = dataset_header(visit, "Gallery")
    if not count_images(visit.workspace, dataset.id, ImageFilter()):
        text.note(f"This dataset has no {dataset.image_noun}s yet.")
        navigation.button(visit, "Import images", "import", primary=True, dataset=dataset.id)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = _filters(visit, dataset)
        total = count_images(visit.workspace, dataset.id, wanted)
        text.small(
            f"{counted(total, dataset.image_noun)}. Click one to see it large or to change its "
            "label."
        )
        offset = address.pager("page", total, PER_PAGE)
    images = list_images(visit.workspace, dataset.id, wanted, offset, PER_PAGE)
    if not images:
        text.note(f"No {dataset.image_noun} fits this filter.")
    elif (opened := tile_grid([_tile(image) for image in images], "gallery")) is not None:
        image_dialog(visit, dataset, opened)


def _filters(visit: Visit, dataset: Dataset) -> ImageFilter:
    classes = {
        str(c.id): f"{c.name} ({c.objects:,})" for c in list_classes(visit.workspace, dataset.id)
    }
    with st.container(width=260):
        options = {"": "All classes", "none": "Not labelled yet"} | classes
        chosen = address.select("class", "Class", options, ["page"], bare=True)
    layout = ""
    if dataset.kind is Kind.EQUIPMENT:
        layouts = {"all": "All", Layout.SINGLE.value: "Singles", Layout.TABLE.value: "Tables"}
        layout = address.switch("layout", "Photos", layouts, ["page"])
    return ImageFilter(
        class_id=int(chosen) if chosen in classes else None,
        unlabelled=chosen == "none",
        layout=None if layout in ("", "all") else Layout(layout),
    )


def _tile(image: ImageCard) -> Tile:
    labels = {item.label or "No label": palette.class_colour(item.colour) for item in image.objects}
    chips = [Chip(*label) for label in labels.items()]
    if len(chips) > CLASSES_A_TILE or not chips:
        chips = [Chip(counted(len(image.objects), "object"), palette.class_colour(None))]
    use = "Test · " if image.role is Role.TEST else ""
    short_name = image.name.rpartition("/")[2]
    return Tile(
        image.id,
        picture_url(image.picture_digest, "thumbnail"),
        short_name,
        chips,
        use + short_name,
    )
