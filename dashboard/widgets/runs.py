"""Choosing a run, and keeping its figures at hand."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NoReturn, TypeVar

import streamlit as st

from dashboard.widgets import address, navigation, text
from dashboard.widgets.visit import Visit
from db.errors import UserError
from engine.analysis.results.metrics import Evaluation, RunMetrics, load_metrics
from engine.analysis.results.summary import split_title
from engine.datasets.curation.datasets import Dataset
from engine.operations.erasure import count_erasures
from engine.training.records import RunInfo, get_run, list_runs, require_results

Value = TypeVar("Value")
FINDING = "run of the chosen finding"


def runs_with_results(visit: Visit, dataset: Dataset) -> dict[str, RunInfo]:
    """List the runs by their id in the address, newest first. Without one, end the page."""
    if runs := {str(r.id): r for r in list_runs(visit.workspace, dataset) if r.has_results}:
        return runs
    text.note("No run of this dataset has finished yet.")
    navigation.button(visit, "Go to training", "train", primary=True, dataset=dataset.id)
    st.stop()


def choose_run(
    visit: Visit, dataset: Dataset, keeps: Sequence[str] = ()
) -> tuple[RunMetrics, Evaluation]:
    """Choose a run and a split. Another choice empties the address, but for what it `keeps`."""
    runs = runs_with_results(visit, dataset)
    clears = [key for key in st.query_params if key not in ("dataset", "run", *keeps)]
    # The address names one finding's own run. That stands in the list for all that it came with.
    asked = st.query_params.get("run") or address.carried().get("run", "")
    runs = {asked if asked in _part_ids(run) else key: run for key, run in runs.items()}
    with st.container(width=520):
        names = {key: f"{run.title} · {run.description}" for key, run in runs.items()}
        chosen = address.pinned("run", "Run", names, clears, bare=True)
    run = runs[chosen] if chosen else _refuse_named_run(visit)
    if chosen and run.parts:
        run = get_run(visit.workspace, int(chosen))
        _choose_finding(run, clears)
    metrics = metrics_of(visit, run)
    splits = {evaluation.split.value: evaluation for evaluation in metrics.evaluations}
    if len(splits) == 1:
        return metrics, metrics.evaluations[0]
    titles = {key: split_title(run, each.split) for key, each in splits.items()}
    return metrics, splits[address.switch("split", "Tested on", titles, clears)]


def _part_ids(run: RunInfo) -> list[str]:
    return [str(part.run_id) for part in run.parts]


def _choose_finding(run: RunInfo, clears: Sequence[str]) -> None:
    names = {part.run_id: part.name for part in run.parts}
    st.session_state[FINDING] = run.id
    st.selectbox(
        "Finding",
        list(names),
        format_func=names.__getitem__,
        key=FINDING,
        on_change=lambda: address.put("run", st.session_state[FINDING], clears),
        label_visibility="collapsed",
        width=220,
    )


def _refuse_named_run(visit: Visit) -> NoReturn:
    """Say why the run that the address names cannot be shown."""
    if run_id := address.number("run"):
        require_results(get_run(visit.workspace, run_id))
    raise UserError("This address names a run that is not of this dataset. Choose one above.")


def metrics_of(visit: Visit, run: RunInfo) -> RunMetrics:
    key = run.id, "figures", run.job.active  # a small run shows results before all methods are in
    return replace(kept(visit, key, lambda: load_metrics(visit.workspace, run)), run=run)


def kept(visit: Visit, key: Hashable, compute: Callable[[], Value]) -> Value:
    """Hold in memory what follows from finished runs alone. Only an erasure changes those."""
    value: Value = _kept(repr(key), count_erasures(visit.workspace), compute)  # type: ignore[assignment]
    return value


@st.cache_resource(max_entries=8, show_spinner="Working it out")
def _kept(key: str, erasures: int, _compute: Callable[[], object]) -> object:
    return _compute()
