"""Dataset check: what could make a score untrue, each with its images and what to do."""

from collections.abc import Sequence

import streamlit as st

from dashboard.charts.image_map import image_map
from dashboard.widgets import address, navigation, text, writes
from dashboard.widgets.chart import lasso_chart
from dashboard.widgets.glossary import explain
from dashboard.widgets.header import dataset_header, require_images
from dashboard.widgets.image_dialog import image_dialog
from dashboard.widgets.jobs import watch_job
from dashboard.widgets.tiles import image_tile, tile_grid
from dashboard.widgets.visit import Visit
from db.words import JobKind, UserRole
from engine.analysis.audit.checks import latest_check, map_points, measurement_rows, start_check
from engine.analysis.audit.concerns import Check, Concern, Severity
from engine.basics.wording import counted, moment
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.gallery import image_cards
from engine.platform.jobs import queue

TONES: dict[Severity, text.Tone] = {
    Severity.SERIOUS: "error",
    Severity.WARNING: "warning",
    Severity.NOTE: "info",
}


def show(visit: Visit) -> None:
    dataset, _ = dataset_header(visit, "Dataset check")
    require_images(visit, dataset)
    checked = latest_check(visit.workspace, dataset)
    text.lead(
        checked.check.sentence
        if checked
        else "Before you train, look for what could make a score untrue."
    )
    job = queue.latest(visit.workspace, JobKind.AUDIT, dataset.id)
    with st.container(horizontal=True, vertical_alignment="center"):
        if job and job.active:
            watch_job(visit, job.id)
        elif checked and not checked.outdated:
            text.small(f"Checked on {moment(checked.at)}. Nothing has changed since.")
            navigation.button(visit, "Train a model", "train", dataset=dataset.id)
        else:
            text.small(
                f"The dataset has changed since this check, of {moment(checked.at)}."
                if checked
                else (
                    "It looks for copies, doubtful labels, and whatever gives a label away. A "
                    "thousand images take about a minute."
                )
            )
            writes.button(
                visit,
                "Check the dataset",
                lambda: start_check(visit.workspace, dataset),
                shown=(dataset.id, job and job.id),
                role=UserRole.VIEWER,
                type="primary",
            )
    if job and job.error:
        text.note(job.error, "error")
    if checked:
        for concern in checked.check.concerns:
            _concern(visit, dataset, concern)
        _map(visit, dataset, checked.check)
        if rows := measurement_rows(checked.check):
            st.header("What gives the label away", anchor=False, help=explain("AUROC", "Interval"))
            text.table(rows)


def _concern(visit: Visit, dataset: Dataset, concern: Concern) -> None:
    with st.container(border=True):
        left, right = st.columns(2, gap="large")
        with left:
            text.note(
                f"{concern.severity.capitalize()}. {concern.message}", TONES[concern.severity]
            )
            text.plain(concern.advice)
        with right:
            if len(concern.sets) > 1:
                chosen = address.pager(f"{concern.kind}_set", len(concern.sets), 1)
                _images(visit, dataset, concern.sets[chosen], concern.kind, 4)
            else:
                _images(visit, dataset, concern.image_ids, concern.kind, 4)
            if concern.unlisted:
                text.small(f"Another {concern.unlisted:,} are not listed here.")


def _map(visit: Visit, dataset: Dataset, check: Check) -> None:
    if not (points := map_points(visit.workspace, dataset, check)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("The map", anchor=False, help=explain("Map"))
        colours = address.switch(
            "colour", "Colour by", {"class": "By class", "source": "By source"}
        )
    left, right = st.columns([3, 2], gap="large")
    with left:
        figure = image_map(points, by_source=colours == "source")
        ids = lasso_chart(figure, "map", {point.image_id for point in points})
    with right:
        text.small(
            f"{counted(len(ids), dataset.image_noun)} in your loop."
            if ids
            else "Images that look alike lie close together. Draw a loop around some to see them."
        )
        _images(visit, dataset, ids, "map", 9)


def _images(visit: Visit, dataset: Dataset, ids: Sequence[int], key: str, per_page: int) -> None:
    offset = address.pager(f"{key}_page", len(ids), per_page)
    cards = image_cards(visit.workspace, ids[offset : offset + per_page])
    if (opened := tile_grid([image_tile(card) for card in cards], f"{key}-tiles")) is not None:
        image_dialog(visit, dataset, opened)
