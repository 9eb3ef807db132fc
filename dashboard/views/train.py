"""Train: check the data, start a run, and watch the queue."""

import streamlit as st

from dashboard.charts.curves import loss_curves
from dashboard.widgets import navigation, text
from dashboard.widgets.chart import chart
from dashboard.widgets.glossary import explain
from dashboard.widgets.header import dataset_header
from dashboard.widgets.jobs import REFRESH_SECONDS, job_progress
from dashboard.widgets.visit import Visit
from db.words import JobState, Kind, Role
from engine.curation.classes import list_classes
from engine.curation.datasets import Dataset
from engine.runs.launch import start_run
from engine.runs.readiness import check_readiness
from engine.runs.recipes import MAX_SEED, RunRequest, Settings
from engine.runs.records import RunInfo, learning_curves, list_runs, training_queue
from engine.wording import counted, duration

RUNS_SHOWN = 5


def show(visit: Visit) -> None:
    dataset, _ = dataset_header(visit, "Train")
    runs = list_runs(visit.workspace, dataset)
    left, right = st.columns([2, 3], gap="large")
    with left, visit.guard():
        st.subheader("A new model", anchor=False)
        _check_and_start(visit, dataset, runs)
    with right:
        if waiting := training_queue(visit.workspace):
            st.subheader("In the queue", anchor=False)
            _queue(visit, [run.id for run in waiting])
        ended = [run for run in runs if not run.job.active]
        if ended:
            st.subheader("Earlier runs", anchor=False)
        for place, run in enumerate(ended[:RUNS_SHOWN]):
            _ended_run(visit, run, with_curves=place == 0 and not waiting)
        if not (waiting or ended):
            text.note("Nothing has been trained yet. A run will show its progress here.")


def _check_and_start(visit: Visit, dataset: Dataset, runs: list[RunInfo]) -> None:
    findings, start, advanced = st.container(), st.container(), st.expander("Advanced")
    names = [row.name for row in list_classes(visit.workspace, dataset.id) if row.objects]
    with advanced:
        chosen = st.multiselect(
            "Only these classes", names, placeholder="All classes", key=f"classes {dataset.id}"
        )
        folds = st.number_input("Folds", 2, 10, Settings().folds, help=explain("Fold"))
        seed = st.number_input("Seed", 0, MAX_SEED, 0, help="The same seed gives the same result.")
    with findings:
        needs_positive = dataset.kind is Kind.RADIOGRAPH and len(chosen or names) > 1
        positive = _choose_positive(dataset, chosen or names, runs) if needs_positive else None
        request = RunRequest(
            classes=tuple(chosen), positive=positive, seed=seed, settings={"folds": folds}
        )
        ready = check_readiness(visit.workspace, dataset, request)
        for problem in ready.problems:
            text.note(problem, "error")
        if not ready.problems:
            tests = ready.count(Role.TEST)
            text.note(
                f"Ready to learn {len(ready.classes)} classes from "
                f"{counted(ready.count(Role.TEACH), dataset.object_noun)}"
                + (f", and to be tested on {tests:,} more." if tests else "."),
                "success",
            )
        for note in ready.notes:
            text.note(note)
    with start:
        unnamed = needs_positive and positive is None
        if st.button("Start training", type="primary", disabled=bool(ready.problems) or unnamed):
            start_run(visit.workspace, dataset, request, visit.user_id)
            st.rerun()
        if unnamed and not ready.problems:
            text.small("First choose the finding to look for, above.")
        else:
            text.small("The first run takes a few minutes. Later runs reuse most of its work.")


def _choose_positive(dataset: Dataset, names: list[str], runs: list[RunInfo]) -> str | None:
    last = next((run.positive_name for run in runs if run.positive_name in names), None)
    return st.selectbox(
        "Which class is the finding to look for?",
        names,
        index=None if last is None else names.index(last),
        placeholder="Choose a class",
        help="The positive class. The results count how many of its films were found and missed.",
        key=f"positive {dataset.id}",
    )


@st.fragment(run_every=REFRESH_SECONDS)
def _queue(visit: Visit, run_ids: list[int]) -> None:
    with visit.guard():
        runs = training_queue(visit.workspace)
        if [run.id for run in runs] != run_ids:
            st.rerun()
        for run in runs:
            with st.container(border=True):
                text.name(f"Run {run.id} · {run.dataset.name}")
                job_progress(visit, run.job)
                _curves(visit, run)
        text.small("You can close this page. Training goes on for as long as Wardlens runs.")


def _ended_run(visit: Visit, run: RunInfo, *, with_curves: bool) -> None:
    job = run.job
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap="xxsmall"):
                text.name(f"Run {run.id} · {job.state}")
                took = f" · took {duration(job.seconds)}" if job.state is JobState.DONE else ""
                text.small(f"{run.description}{took}")
            if job.state is JobState.DONE:
                navigation.button(
                    visit,
                    "See the results",
                    "results",
                    primary=with_curves,
                    dataset=run.dataset.id,
                    run=run.id,
                )
        if job.error:
            text.note(job.error, "error")
        if with_curves:
            _curves(visit, run)


def _curves(visit: Visit, run: RunInfo) -> None:
    if curves := learning_curves(visit.workspace, run.id):
        st.caption("How each fold learned", help=explain("Loss", "Fold"))
        chart(loss_curves(curves), f"curves {run.id}")
