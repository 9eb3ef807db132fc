"""Review: a run's mistakes one at a time, each settled by a key, and then the next run."""

import streamlit as st

from dashboard.views.review.case import show_case, take_back
from dashboard.views.review.filters import choose_filters
from dashboard.views.review.reviewed import show_reviewed
from dashboard.views.review.second_reading import show_second_reading
from dashboard.widgets import address, navigation, text
from dashboard.widgets.header import dataset_header
from dashboard.widgets.runs import choose_run, kept
from dashboard.widgets.visit import Visit
from db.words import Role
from engine.analysis.results.changes import Changes, changes_since, describe_reach
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.review.decisions import decisions
from engine.analysis.review.queues import doubt_queue, mistake_queue, still_open
from engine.basics.wording import counted
from engine.datasets.curation.bulk import Selection
from engine.training.launch import start_run
from engine.training.records import request_of

VIEWS = {
    "mistakes": "Mistakes",
    "doubts": "Doubtful labels",
    "reviewed": "Reviewed",
    "second": "Second reading",
}


def show(visit: Visit) -> None:
    dataset, bar = dataset_header(visit, "Review")
    with bar:
        view = address.switch("view", "View", VIEWS, ["item"])
    if view == "second":
        show_second_reading(visit, dataset)
        return
    settled = decisions(visit.workspace, dataset.id)
    if view == "reviewed":
        show_reviewed(visit, dataset, settled)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        metrics, evaluation = choose_run(visit, dataset, keeps=["view"])
        if view == "doubts":
            queue = kept(visit, (metrics.run.id, "doubts"), lambda: doubt_queue(metrics))
        else:
            wanted = choose_filters(metrics, evaluation)
            key = (metrics.run.id, evaluation.split, wanted)
            queue = kept(visit, key, lambda: mistake_queue(metrics, evaluation, wanted))
    changes = changes_since(visit.workspace, metrics)
    done = {each.object_id for each in settled} | changes.relabelled | changes.removed
    if waiting := still_open(queue, done):
        below = show_case(visit, metrics, waiting, len(queue))
    else:
        text.lead(
            f"All {len(queue):,} are settled." if queue else "There is nothing to review here."
        )
        take_back(visit, dataset)
        below = st.container()
    with below, st.container(border=True):
        _train_again(visit, metrics, changes)


def _train_again(visit: Visit, metrics: RunMetrics, changes: Changes) -> None:
    run, tables = metrics.run, changes.test_tables
    with st.container(horizontal=True, vertical_alignment="center"):
        text.plain(describe_reach(changes))
        if tables and st.button(
            f"Let {counted(len(tables), 'corrected table')} teach",
            help="A table that teaches can no longer test. Keep enough others to test on.",
        ):
            Selection(visit.workspace, run.dataset.id, tables, visit.user_id).set_role(Role.TEACH)
            st.rerun()
        if st.button("Train again with these fixes", type="primary", disabled=not changes.count):
            start_run(visit.workspace, run.dataset, request_of(visit.workspace, run), visit.user_id)
            navigation.go(visit, "train", dataset=run.dataset.id)
