"""The controls that start, change or load a run."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from dashboard.uploads.component import mark_used, upload_box
from dashboard.widgets import address, navigation, writes
from dashboard.widgets.newer_model import compare_button
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.datasets.intake.sources.uploaded import files_of
from engine.datasets.uploads import Purpose, Uploads
from engine.inference.learning.lessons import has_inspections
from engine.inference.portable import import_model
from engine.operations.starting import start_from_page
from engine.training.launch import start_run
from engine.training.managing import MAX_NAME_LENGTH, annotate_run, delete_run, put_in_use
from engine.training.outside.launch import score_again
from engine.training.records import RunInfo, list_runs, model_in_use, request_of


def start_button(
    visit: Visit, label: str, start: Callable[[], str], runs: Sequence[RunInfo], **looks: Any
) -> None:
    """Offer to `start` a run. A tab that has not seen the newest of its dataset's `runs` cannot."""

    def act() -> str:
        address.carried().pop("run", None)  # so that the top bar leads to the new run's results
        with st.spinner("Looking for copies, which must share a fold"):
            return start()

    writes.button(visit, label, act, shown=[run.id for run in runs[:1]], **looks)


def train_again(
    visit: Visit, label: str, run: RunInfo, settings: Mapping[str, Any], **looks: Any
) -> None:
    """Offer to repeat a run on the labels as they are now, with these settings changed."""

    def start() -> str:
        if run.is_outside:
            again = score_again(visit.workspace, run, visit.user_id)
            navigation.go(visit, "results", dataset=run.dataset.id, run=again.id)
        request = request_of(visit.workspace, run, **settings)
        start_from_page(start_run, visit.workspace, run.dataset, request, visit.user_id)
        navigation.go(visit, "train", dataset=run.dataset.id)

    start_button(visit, label, start, list_runs(visit.workspace, run.dataset), **looks)


def run_menu(visit: Visit, run: RunInfo) -> None:
    """Offer to name, use or delete a run."""
    if visit.may(UserRole.ANNOTATOR):
        with st.popover("Manage", icon=":material/edit:", key=f"manage {run.id}"):
            _describe(visit, run)
            if not run.is_outside:
                _offer_to_use(visit, run)
            _delete(visit, run)


def _describe(visit: Visit, run: RunInfo) -> None:
    def save(name: str, remark: str) -> str:
        annotate_run(visit.workspace, run, name, remark)
        return f"Saved the name and note of run {run.id}."

    before = run.name or "", run.remark or ""
    with writes.form(f"about {run.id}", border=False):
        name = st.text_input("Name", before[0], max_chars=MAX_NAME_LENGTH)
        remark = st.text_area("Note", before[1])
        writes.button(
            visit, "Save", partial(save, name, remark), shown=before, undo=partial(save, *before)
        )


def _offer_to_use(visit: Visit, run: RunInfo) -> None:
    """Where there are inspections, a model is shown beside the present one before it is used."""
    present = model_in_use(visit.workspace, run.dataset)
    waits = present and present.id != run.id and run.is_finished
    if present and waits and has_inspections(visit.workspace, run.dataset):
        compare_button(visit, "Try it beside the model in use", present, run)
    else:
        use_button(visit, run)


def use_button(visit: Visit, run: RunInfo, **looks: Any) -> None:
    """Offer to make a run's model the one in use, with an Undo that brings the present one back."""

    def use(chosen: RunInfo) -> str:
        put_in_use(visit.workspace, chosen, visit.user_id)
        return f"Run {chosen.id} is the model in use."

    present = model_in_use(visit.workspace, run.dataset) or run
    writes.button(
        visit,
        "Make it the model in use",
        partial(use, run),
        shown=(run.id, present.id),
        undo=partial(use, present),
        disabled=run.id == present.id or not run.is_finished,
        **looks,
    )


def _delete(visit: Visit, run: RunInfo) -> None:
    def delete() -> str:
        delete_run(visit.workspace, run, visit.user_id)
        address.put("run", None, ["split"])
        return f"Deleted run {run.id}."

    instead = " It is in use, so the newest other model takes its place." if run.in_use else ""
    writes.button(
        visit,
        "Delete the run",
        delete,
        shown=(run.id, run.name, run.in_use),
        role=UserRole.ADMINISTRATOR,
        confirm=f"The results and the model of run {run.id} go for good.{instead}",
    )


def model_loader(visit: Visit) -> None:
    def load() -> None:
        (upload,) = uploads
        (file,) = files_of(upload)
        run = import_model(visit.workspace, file.read(), None, visit.user_id)
        mark_used(uploads)
        Uploads(visit.workspace, visit.user_id).remove(upload.key)
        navigation.go(visit, "use", dataset=run.dataset.id, run=run.id)

    if not visit.may(UserRole.ANNOTATOR):
        return
    name = f"model file {address.number('run')}"  # so that it is closed again after loading one
    with st.popover("Load a model", icon=":material/input:", key=name):
        uploads = upload_box(visit, "A model file from another Wardlens workspace", Purpose.MODEL)
        keys = [upload.key for upload in uploads]
        writes.button(visit, "Load it", load, shown=keys, disabled=len(uploads) != 1)
