"""Accepting good masks a screenful at a time, and the search that suggests them."""

from functools import partial

import streamlit as st

from dashboard.server.picture_routes import picture_url
from dashboard.widgets import navigation, text, writes
from dashboard.widgets.jobs import REFRESH_SECONDS, job_progress
from dashboard.widgets.tiles import Tile, ticks_for, tile_grid
from dashboard.widgets.visit import Visit
from db.words import JobKind
from engine.basics.wording import counted
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.history import Done
from engine.datasets.curation.mask_jobs import queue_search
from engine.datasets.curation.mask_review import (
    MaskCounts,
    SuggestedMask,
    accept_masks,
    count_masks,
    judge_mask,
    suggested_masks,
)
from engine.ml.segmenters.registry import SEGMENTERS
from engine.platform.jobs import queue

SCREENFUL = 24


def review_masks(visit: Visit, dataset: Dataset) -> None:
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
    _screenful(visit, dataset, counts.good)


def _screenful(visit: Visit, dataset: Dataset, likely: int) -> None:
    workspace, name = visit.workspace, f"masks {dataset.id}"
    ticks = ticks_for(name, None)
    # What is accepted is what was on the screen, however many masks have arrived since.
    before: list[SuggestedMask] = st.session_state.get(f"{name} on screen", [])
    good, bad = ([m for m in before if (m.object_id in ticks.ids) == on] for on in (True, False))
    masks = before
    if not writes.press_is_waiting():
        masks = suggested_masks(workspace, dataset.id, SCREENFUL, also=[m.object_id for m in bad])
    if not masks:
        text.note("No mask is waiting to be accepted here.")
        navigation.button(visit, "Go on to labelling", "annotate", primary=True, dataset=dataset.id)
        return
    ticked = {mask.object_id for mask in masks if not mask.doubtful}

    def accept() -> Done:
        done = accept_masks(workspace, dataset.id, good, bad, visit.user_id)
        before.clear()
        return done

    def decide(changed: dict[int, bool]) -> None:
        """Save the decision at once, so that it holds in other tabs and after a reload."""
        for mask in masks:
            if (on := changed.get(mask.object_id)) is not None:
                judge_mask(workspace, dataset.id, mask, visit.user_id, likely=on)

    with st.container(horizontal=True, vertical_alignment="center"):
        text.plain(
            f"{len(ticked)} of {counted(likely, 'likely mask')}. Click any that is wrong to "
            "untick it: it goes to the editor."
        )
        label = f"Accept {counted(len(ticked), 'mask')}"
        shown = [(mask.object_id, mask.mask_digest) for mask in masks]
        writes.button(visit, label, accept, shown=shown, key="accept", type="primary")
    st.session_state[f"{name} on screen"] = masks
    if ticks.ids != ticked and not writes.press_is_waiting():
        ticks.set(ticked)
    tiles = [
        Tile(
            m.object_id,
            picture_url(m.picture_digest, "thumbnail", None, m.mask_digest),
            "this mask",
        )
        for m in masks
    ]
    tile_grid(tiles, name, ticks, opens=False, large=True, on_ticks=writes.callback(decide))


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
            search = partial(queue_search, visit.workspace, dataset, segmenter, visit.user_id)
            writes.button(visit, "Search for masks", search, shown=(dataset.id, job and job.id))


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
