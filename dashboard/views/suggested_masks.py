"""Accepting good masks a screenful at a time, and the search that suggests them."""

import streamlit as st

from dashboard.server.picture_routes import picture_url
from dashboard.widgets import navigation, text
from dashboard.widgets.jobs import REFRESH_SECONDS, job_progress
from dashboard.widgets.outcome import announce, show_outcome
from dashboard.widgets.tiles import Tile, ticks_for, tile_grid
from dashboard.widgets.visit import Visit
from db.words import JobKind
from engine.basics.wording import counted
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.mask_jobs import queue_search
from engine.datasets.curation.mask_review import (
    MaskCounts,
    SuggestedMask,
    accept_masks,
    count_masks,
    suggested_masks,
)
from engine.ml.segmenters.registry import SEGMENTERS
from engine.platform.jobs import queue

SCREENFUL = 24
SHOWN = "masks on screen"


def review_masks(visit: Visit, dataset: Dataset) -> None:
    show_outcome(visit, dataset)
    counts = count_masks(visit.workspace, dataset.id)
    with st.container():
        _search(visit, dataset, counts)
        if counts.doubtful or counts.not_found:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                text.note(
                    f"For a closer look, first in the editor's queue: {counts.needing_work}.",
                    "warning",
                )
                navigation.button(visit, "Correct them", "annotate", dataset=dataset.id)
    # What is accepted is what was on the screen, however many masks have arrived since.
    shown: list[SuggestedMask] = st.session_state.get(SHOWN, [])
    if st.session_state.get("accept masks"):
        _accept(visit, dataset, shown)
    masks = st.session_state[SHOWN] = suggested_masks(visit.workspace, dataset.id, SCREENFUL)
    if not masks:
        text.note("No mask is waiting to be accepted here.")
        navigation.button(visit, "Go on to labelling", "annotate", primary=True, dataset=dataset.id)
        return

    ticks = ticks_for("masks", dataset.id)
    if new := [mask.object_id for mask in masks if mask not in shown]:
        ticks.set({*ticks.ids, *new})
    with st.container(horizontal=True, vertical_alignment="center"):
        text.plain(
            f"{len(masks)} of {counted(counts.good, 'likely mask')}. Click any that is wrong to "
            "untick it: it goes to the editor."
        )
        ticked = sum(mask.object_id in ticks.ids for mask in masks)
        st.button(f"Accept {counted(ticked, 'mask')}", type="primary", key="accept masks")
    tiles = [
        Tile(
            m.object_id,
            picture_url(m.picture_digest, "thumbnail", None, m.mask_digest),
            "this mask",
        )
        for m in masks
    ]
    tile_grid(tiles, "masks", ticks, opens=False, large=True)


def _accept(visit: Visit, dataset: Dataset, shown: list[SuggestedMask]) -> None:
    ticked = ticks_for("masks", dataset.id).ids
    good, bad = ([m for m in shown if (m.object_id in ticked) == keep] for keep in (True, False))
    st.session_state[SHOWN] = []
    announce(dataset, accept_masks(visit.workspace, dataset.id, good, bad, visit.user_id))


def _search(visit: Visit, dataset: Dataset, counts: MaskCounts) -> None:
    job = queue.latest(visit.workspace, JobKind.SEGMENT, dataset.id)
    if job and job.active:
        _watch(visit, dataset, counts.good)
        return
    if job and job.error:
        text.note(f"The search for masks failed. {job.error}", "error")
    if counts.lacking:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.small(
                f"Without all their masks: {counted(counts.lacking, 'photo')}. A new search "
                "learns from the masks that you have accepted."
            )
            segmenter = st.selectbox(
                "Method",
                list(SEGMENTERS),
                format_func=lambda name: SEGMENTERS[name].title,
                label_visibility="collapsed",
                width=280,
            )
            if st.button("Search for masks"):
                queue_search(visit.workspace, dataset, segmenter, visit.user_id)
                st.rerun()


@st.fragment(run_every=REFRESH_SECONDS)
def _watch(visit: Visit, dataset: Dataset, good: int) -> None:
    with visit.guard():
        job = queue.latest(visit.workspace, JobKind.SEGMENT, dataset.id)
        more = min(count_masks(visit.workspace, dataset.id).good, SCREENFUL) - good
        # An empty screen fills by itself. One that is being checked stays still.
        if job is None or not job.active or (more > 0 and not good):
            st.rerun()
        job_progress(visit, job)
        if more > 0 and st.button(f"Show {more} more", key="show more masks"):
            st.rerun()
