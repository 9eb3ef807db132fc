"""A background job's progress."""

import streamlit as st

from dashboard.widgets import text, writes
from dashboard.widgets.visit import Visit
from engine.platform.jobs import presence, queue
from engine.platform.jobs.queue import JobInfo

REFRESH_SECONDS = 1


def job_progress(visit: Visit, job: JobInfo) -> None:
    """Show the progress of a job that is waiting or running."""

    def cancel() -> str:
        queue.cancel(visit.workspace, job.id)
        return "Stopped the job."

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(gap="xsmall"):
            text.small(presence.describe_progress(visit.workspace, job))
            st.progress(job.progress)
        writes.button(visit, "Cancel", cancel, shown=job.id)


@st.fragment(run_every=REFRESH_SECONDS)
def watch_job(visit: Visit, job_id: int) -> None:
    """Show a job's progress, and rerun the page once it has ended."""
    with visit.guard():
        if not (job := queue.get(visit.workspace, job_id)).active:
            st.rerun()
        job_progress(visit, job)
