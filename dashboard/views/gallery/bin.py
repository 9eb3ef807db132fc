"""The bin: bring things back, or erase them for good."""

from functools import partial

import streamlit as st

from dashboard.server.picture_routes import picture_url
from dashboard.views.gallery.erasing import confirm_bin
from dashboard.widgets import address, text, writes
from dashboard.widgets.tiles import Tile, image_tile, ticks_for, tile_grid
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.datasets.curation.bin import look_in_bin, restore, restore_class
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.gallery import image_cards

PER_PAGE = 27


def show(visit: Visit, dataset: Dataset) -> None:
    workspace, user_id = visit.workspace, visit.user_id
    binned = look_in_bin(workspace, dataset.id)
    if not binned.size:
        text.note(
            "The bin is empty. Deleted images, objects and classes wait here until you empty it."
        )
        return
    images, objects = (
        ticks_for(name, (dataset.id, binned)) for name in ("binned images", "binned objects")
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        text.plain(f"The bin holds {binned.description}.")
        writes.button(
            visit,
            "Restore the ticked ones",
            lambda: restore(
                workspace, dataset.id, user_id, image_ids=images.ids, object_ids=objects.ids
            ),
            shown=binned,
            disabled=not (images.ids or objects.ids),
        )
        if visit.may(UserRole.ADMINISTRATOR) and st.button(
            "Empty the bin", icon=":material/delete_forever:"
        ):
            confirm_bin(visit, dataset, binned)

    for class_id, name in binned.classes.items():
        with st.container(horizontal=True, vertical_alignment="center", width=600):
            text.plain(f'The class "{name}"')
            bring_back = partial(restore_class, workspace, dataset.id, class_id, user_id)
            writes.button(visit, "Restore the class", bring_back, shown=class_id)
    may_tick = visit.may(UserRole.ANNOTATOR)
    if binned.image_ids:
        st.subheader("Images", anchor=False)
        offset = address.pager("page", len(binned.image_ids), PER_PAGE)
        cards = image_cards(workspace, binned.image_ids[offset : offset + PER_PAGE])
        tiles = [image_tile(card) for card in cards]
        tile_grid(tiles, "binned-images", images if may_tick else None, opens=False)
    if binned.objects:
        st.subheader("Objects", anchor=False)
        offset = address.pager("objects_page", len(binned.objects), PER_PAGE)
        tiles = [
            Tile(
                item.id,
                picture_url(item.picture_digest, "thumbnail", item.box, item.mask_digest),
                "a deleted object",
            )
            for item in binned.objects[offset : offset + PER_PAGE]
        ]
        tile_grid(tiles, "binned-objects", objects if may_tick else None, opens=False)
