"""Review: a run's mistakes one at a time, each settled by a key, and then the next run."""

from functools import partial

import streamlit as st

from dashboard.views.review.case import offer_take_back, show_case
from dashboard.views.review.filters import choose_filters
from dashboard.views.review.reviewed import show_reviewed
from dashboard.widgets import address, text, writes
from dashboard.widgets.header import dataset_header
from dashboard.widgets.run_actions import train_again
from dashboard.widgets.runs import choose_run
from dashboard.widgets.visit import Visit
from db.words import Role
from engine.analysis.results.changes import Changes, changes_since
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.remarks import describe_changes, describe_reach
from engine.analysis.review.decisions import decisions
from engine.analysis.review.queues import doubt_queue, mistake_queue, open_places
from engine.basics.wording import counted
from engine.datasets.curation.bulk import Selection

VIEWS = {"mistakes": "Mistakes", "doubts": "Doubtful labels", "reviewed": "Reviewed"}


def show(visit: Visit) -> None:
    dataset, bar = dataset_header(visit, "Review")
    with bar:
        view = address.switch("view", "View", VIEWS, ["item"])
    settled = decisions(visit.workspace, dataset.id)
    if view == "reviewed":
        show_reviewed(visit, dataset, settled)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        metrics, evaluation = choose_run(visit, dataset, keeps=["view"])
        if view == "doubts":
            queue = doubt_queue(metrics)
        else:
            queue = mistake_queue(metrics, evaluation, choose_filters(metrics, evaluation))
    changes = changes_since(visit.workspace, metrics)
    settled = [each for each in settled if each.finding == (metrics.run.finding_id or 0)]
    done = {each.object_id for each in settled} | changes.relabelled | changes.removed
    if len(waiting := open_places(queue, done)):
        below = show_case(visit, metrics, queue, waiting)
    else:
        text.lead(
            f"All {len(queue):,} are settled." if queue else "There is nothing to review here."
        )
        below = st.container()
    with below:
        offer_take_back(visit, dataset, settled)
        with st.container(border=True):
            _next_run(visit, metrics, changes)


def _next_run(visit: Visit, metrics: RunMetrics, changes: Changes) -> None:
    workspace, run, tables = visit.workspace, metrics.run, sorted(changes.test_tables)

    with st.container(horizontal=True, vertical_alignment="center"):
        text.plain((run.is_outside and describe_changes(run, changes)) or describe_reach(changes))
        if tables:
            selection = Selection(workspace, run.dataset.id, tables, visit.user_id)
            writes.button(
                visit,
                f"Let {counted(len(tables), 'corrected table')} teach",
                partial(selection.set_role, Role.TEACH),
                shown=tables,
                help="A table that teaches can no longer test. Keep enough others to test on.",
            )
        label = f"{'Score' if run.is_outside else 'Train'} again with these fixes"
        train_again(visit, label, run, {}, type="primary", disabled=not changes.count)
