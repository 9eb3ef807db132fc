"""A background job's progress."""

import streamlit as st

from dashboard.widgets import text, writes
from dashboard.widgets.visit import Visit
from db.words import JobState
from engine.basics.wording import duration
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
            text.small(_status(visit, job))
            st.progress(job.progress)
        writes.button(visit, "Cancel", cancel, shown=job.id)


@st.fragment(run_every=REFRESH_SECONDS)
def watch_job(visit: Visit, job_id: int) -> None:
    """Show a job's progress, and rerun the page once it has ended."""
    with visit.guard():
        if not (job := queue.get(visit.workspace, job_id)).active:
            st.rerun()
        job_progress(visit, job)


def _status(visit: Visit, job: JobInfo) -> str:
    if not presence.living(visit.workspace, job.kind.lane):
        return "Waiting for the background worker to start. If this stays, start Wardlens again."
    if job.state is JobState.QUEUED:
        return "Waiting in the queue"
    left = f" · about {duration(job.seconds_left)} left" if job.seconds_left else ""
    return f"{job.stage} · {job.progress:.0%}{left}"
