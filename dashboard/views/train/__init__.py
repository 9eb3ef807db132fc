"""Train: check the data, start a run, and watch the queue."""

import streamlit as st

from dashboard.charts.curves import loss_curves
from dashboard.views.train.outside import offer_outside_scores
from dashboard.views.train.request import ask_for_run
from dashboard.views.train.shapes import shape_encoder
from dashboard.widgets import address, navigation, text
from dashboard.widgets.chart import chart
from dashboard.widgets.glossary import explain
from dashboard.widgets.header import dataset_header
from dashboard.widgets.jobs import REFRESH_SECONDS, job_progress
from dashboard.widgets.newer_model import newer_model_notice
from dashboard.widgets.run_actions import run_menu
from dashboard.widgets.visit import Visit
from engine.basics.wording import duration
from engine.training.recipes import RECIPES
from engine.training.records import RunInfo, list_runs, main_curves, training_queue

RUNS_SHOWN = 5


def show(visit: Visit) -> None:
    dataset, _ = dataset_header(visit, "Train")
    runs = list_runs(visit.workspace, dataset)
    newer_model_notice(visit, dataset)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader("A new model", anchor=False)
        recipe = ask_for_run(visit, dataset, runs)
        if dataset.traits.has_positive_class:
            offer_outside_scores(visit, dataset, runs)
    with right:
        if waiting := training_queue(visit.workspace):
            st.subheader("In the queue", anchor=False)
            _queue(visit, [run.id for run in waiting])
        ended = [run for run in runs if not run.job.active]
        if ended:
            st.subheader("Earlier runs", anchor=False)
        offset = address.pager("page", len(ended), RUNS_SHOWN)
        for place, run in enumerate(ended[offset : offset + RUNS_SHOWN], offset):
            _ended_run(visit, run, with_curves=place == 0 and not waiting)
        if not (waiting or ended):
            text.note("Nothing has been trained yet. A run will show its progress here.")
        if RECIPES[dataset.kind][recipe].episodic:
            shape_encoder(visit, dataset)


@st.fragment(run_every=REFRESH_SECONDS)
def _queue(visit: Visit, run_ids: list[int]) -> None:
    with visit.guard():
        runs = training_queue(visit.workspace)
        if [run.id for run in runs] != run_ids:
            st.rerun()
        for run in runs:
            with st.container(border=True):
                text.name(f"Run {run.id} · {run.dataset.name}")
                if run.has_results:  # a link, since a button's press is lost when the job ends
                    where = {"dataset": str(run.dataset.id), "run": str(run.id)}
                    results = navigation.page(visit, "results")
                    st.page_link(results, label="See the results", query_params=where)
                job_progress(visit, run.job)
                _curves(visit, run)
        text.small("You can close this page. Training goes on for as long as Wardlens runs.")


def _ended_run(visit: Visit, run: RunInfo, *, with_curves: bool) -> None:
    job = run.job
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container(gap="xxsmall"):
                text.name(f"{run.title} · {job.state}")
                was_trained = run.has_results and not run.is_outside
                took = f" · took {duration(job.seconds)}" if was_trained else ""
                text.small(f"{run.description}{took}")
            run_menu(visit, run)
            if run.has_results:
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
    if curves := main_curves(visit.workspace, run):
        st.caption("How each fold learned", help=explain("Loss", "Fold"))
        chart(loss_curves(curves), f"curves {run.id}")
