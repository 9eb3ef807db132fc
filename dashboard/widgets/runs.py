"""Choosing a run, looking after it, and keeping its figures at hand."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

import streamlit as st

from dashboard.widgets import address, navigation, text
from dashboard.widgets.visit import Visit
from db.words import JobState
from engine.analysis.results.metrics import Evaluation, RunMetrics, load_metrics
from engine.analysis.results.summary import split_title
from engine.datasets.curation.datasets import Dataset
from engine.inference.portable import MAX_MEGABYTES, import_model
from engine.operations.erasure import count_erasures
from engine.training.managing import MAX_NAME_LENGTH, annotate_run, delete_run, put_in_use
from engine.training.records import RunInfo, list_runs

Value = TypeVar("Value")


def runs_with_results(visit: Visit, dataset: Dataset) -> dict[str, RunInfo]:
    """By their id in the address, newest first. Without one, it ends the page."""
    if runs := {str(r.id): r for r in list_runs(visit.workspace, dataset) if r.has_results}:
        return runs
    text.note("No run of this dataset has finished yet.")
    navigation.button(visit, "Go to training", "train", primary=True, dataset=dataset.id)
    st.stop()


def choose_run(
    visit: Visit, dataset: Dataset, keeps: Sequence[str] = ()
) -> tuple[RunMetrics, Evaluation]:
    """And its split. Choosing another empties the rest of the address, but for what it `keeps`."""
    runs = runs_with_results(visit, dataset)
    clears = [key for key in st.query_params if key not in ("dataset", "run", *keeps)]
    with st.container(width=520):
        names = {key: f"{run.title} · {run.description}" for key, run in runs.items()}
        run = runs[address.select("run", "Run", names, clears, bare=True)]
    address.put("run", run.id)
    metrics = metrics_of(visit, run)
    splits = {evaluation.split.value: evaluation for evaluation in metrics.evaluations}
    if len(splits) == 1:
        return metrics, metrics.evaluations[0]
    titles = {key: split_title(run, each.split) for key, each in splits.items()}
    return metrics, splits[address.switch("split", "Tested on", titles, clears)]


def metrics_of(visit: Visit, run: RunInfo) -> RunMetrics:
    return replace(
        kept(visit, (run.id, "figures"), lambda: load_metrics(visit.workspace, run)), run=run
    )


def kept(visit: Visit, key: Hashable, compute: Callable[[], Value]) -> Value:
    """For what follows from finished runs alone. They never change, but for an erasure."""
    value: Value = _kept(repr(key), count_erasures(visit.workspace), compute)  # type: ignore[assignment]
    return value


@st.cache_resource(max_entries=32, show_spinner="Working it out")
def _kept(key: str, erasures: int, _compute: Callable[[], object]) -> object:
    return _compute()


def run_menu(visit: Visit, run: RunInfo) -> None:
    with st.popover("Manage", icon=":material/edit:", key=f"manage {run.id}"), visit.guard():
        with st.form(f"about {run.id}", border=False):
            name = st.text_input("Name", run.name or "", max_chars=MAX_NAME_LENGTH)
            remark = st.text_area("Note", run.remark or "")
            if st.form_submit_button("Save"):
                annotate_run(visit.workspace, run, name, remark)
                st.rerun()
        usable = run.job.state is JobState.DONE and not run.in_use
        if st.button("Make it the model in use", key=f"use {run.id}", disabled=not usable):
            put_in_use(visit.workspace, run, visit.user_id)
            st.rerun()
        sure = st.checkbox(
            "I want to delete its results and its model for good", key=f"sure {run.id}"
        )
        if st.button("Delete the run", key=f"delete {run.id}", disabled=not sure):
            delete_run(visit.workspace, run, visit.user_id)
            st.rerun()


def model_loader(visit: Visit) -> None:
    with st.popover("Load a model", icon=":material/input:"), st.form("model file", border=False):
        label = "A model file from another Wardlens workspace"
        file = st.file_uploader(label, max_upload_size=MAX_MEGABYTES)
        if st.form_submit_button("Load it") and file:
            with visit.guard():
                run = import_model(visit.workspace, file.getvalue(), None, visit.user_id)
                navigation.go(visit, "use", dataset=run.dataset.id, run=run.id)
