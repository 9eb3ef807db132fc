"""The images, filtered or ranked by similarity, in pages."""

from collections.abc import Callable

import streamlit as st

from dashboard.server.picture_routes import picture_url
from dashboard.views.gallery.filters import choose_filter
from dashboard.views.gallery.selection import selection_bar
from dashboard.widgets import address, text
from dashboard.widgets.header import require_images
from dashboard.widgets.image_dialog import image_dialog
from dashboard.widgets.jobs import REFRESH_SECONDS
from dashboard.widgets.tiles import image_tile, ticks_for, tile_grid
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.basics.wording import counted
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.gallery import count_images, find_images, image_cards

PER_PAGE = 54
MOST_ALIKE = 54


def show(visit: Visit, dataset: Dataset) -> None:
    workspace = visit.workspace
    require_images(visit, dataset)
    if (like := address.number("like")) is not None:
        _similar(visit, dataset, like)
        return
    wanted = choose_filter(visit, dataset)
    total = count_images(workspace, dataset.id, wanted)
    _grid(
        visit,
        dataset,
        wanted,
        total,
        lambda offset, limit: find_images(workspace, dataset.id, wanted, offset, limit),
    )


def _grid(
    visit: Visit, dataset: Dataset, scope: object, total: int, find: Callable[[int, int], list[int]]
) -> None:
    bar = st.container(horizontal=True, vertical_alignment="center")
    tools = bar.container(horizontal=True, vertical_alignment="center")
    with bar:
        offset = address.pager("page", total, PER_PAGE)
    tiles = [image_tile(image) for image in image_cards(visit.workspace, find(offset, PER_PAGE))]
    ticks = ticks_for("gallery", (dataset.id, scope)) if visit.may(UserRole.ANNOTATOR) else None
    with tools:
        if ticks:
            ticks.follow(find(0, total) if ticks.ids else (), tiles)
        if ticks and ticks.ids:
            selection_bar(visit, dataset, ticks)
        else:
            several = ", or tick several to change them together" if ticks else ""
            text.small(f"{counted(total, dataset.image_noun)}. Click one to open it{several}.")
        if ticks and len(ticks.ids) < total and st.button(f"Select all {total:,}", type="tertiary"):
            ticks.set(find(0, total))
            st.rerun()
    if not tiles:
        text.note(f"No {dataset.image_noun} fits this filter.")
    elif (opened := tile_grid(tiles, "gallery", ticks)) is not None:
        image_dialog(visit, dataset, opened)


def _similar(visit: Visit, dataset: Dataset, image_id: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        text.plain(
            f"The first {dataset.image_noun} is the one that you chose. The most alike follow."
        )
        st.button("Back to all", on_click=address.put, args=("like", None))
    similar = visit.assistant.similar(dataset.id, image_id)
    alike = similar.image_ids[:MOST_ALIKE]
    if similar.problem:
        text.note(similar.problem, "error")
    elif similar.compared < 1:
        _wait_for_comparison(visit, dataset, image_id)
    elif not alike:
        text.note("That image has no object to compare: mark one in Annotate first.")
    else:
        _grid(
            visit,
            dataset,
            image_id,
            len(alike),
            lambda offset, limit: alike[offset : offset + limit],
        )


@st.fragment(run_every=REFRESH_SECONDS)
def _wait_for_comparison(visit: Visit, dataset: Dataset, image_id: int) -> None:
    with visit.guard():
        similar = visit.assistant.similar(dataset.id, image_id)
        if similar.compared == 1 or similar.problem:
            st.rerun()
        text.small(
            similar.activity
            or (
                f"Looking at each image, which is needed only once: {similar.compared:.0%}. The "
                "most alike so far:"
            )
        )
        st.progress(similar.compared)
        cards = image_cards(visit.workspace, similar.image_ids[:12])
        text.picture_strip(picture_url(card.picture_digest, "thumbnail") for card in cards)
