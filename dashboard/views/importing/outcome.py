"""The dataset's latest import: how far it is, or what it did."""

from functools import partial

import streamlit as st

from dashboard.views.importing.remarks import show_remarks
from dashboard.widgets import navigation, text, writes
from dashboard.widgets.jobs import REFRESH_SECONDS, job_progress
from dashboard.widgets.visit import Visit
from db.words import JobState
from engine.datasets.curation.datasets import Dataset
from engine.datasets.intake.import_jobs import ImportJob, latest_import
from engine.datasets.intake.report import ImportReport


def show_latest(visit: Visit, dataset: Dataset, latest: ImportJob) -> None:
    if latest.job.active:
        _watch(visit, dataset)
        return
    if latest.is_undone:
        text.note("The last import was undone.")
    elif latest.report:
        _report(visit, dataset, latest.report)
    elif latest.job.state is JobState.FAILED:
        text.note(f"The last import failed. {latest.job.error}", "error")
    else:
        text.note("The last import was cancelled. Choose the same files again to complete it.")
    with st.container(horizontal=True):
        navigation.button(visit, "See the images", "gallery", primary=True, dataset=dataset.id)
        navigation.button(visit, "Mask and label", "annotate", dataset=dataset.id)
        navigation.button(visit, "Check the dataset", "check", dataset=dataset.id)
        navigation.button(visit, "Train a model", "train", dataset=dataset.id)


@st.fragment(run_every=REFRESH_SECONDS)
def _watch(visit: Visit, dataset: Dataset) -> None:
    with visit.guard():
        latest = latest_import(visit.workspace, dataset)
        if latest is None or not latest.job.active:
            st.rerun()
        job_progress(visit, latest.job)
        text.small("You can close this page. The import goes on.")


def _report(visit: Visit, dataset: Dataset, report: ImportReport) -> None:
    lists = {
        "Skipped": report.skipped,
        "Conflicts": report.conflicts,
        "Flagged": report.flagged,
        "Rows without a file": report.missing,
    }
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.note(
            f"Last import: {report.sentence}", "warning" if any(lists.values()) else "success"
        )
        if report.action_id:
            undo = partial(writes.undo_action, visit, dataset.id, report.action_id)
            writes.button(visit, "Undo", undo, shown=report.action_id, icon=":material/undo:")
    show_remarks(lists, report.unlisted)
