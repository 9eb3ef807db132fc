"""Heartbeats, which say which workers are alive. DBOS does not notice a dead one by itself."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import delete, select

from db.tables import Worker, now
from db.words import JobState, Lane
from db.workspace import Workspace
from engine.basics.wording import duration
from engine.platform.jobs.queue import JobInfo

HEARTBEAT_SECONDS = 3
GONE_AFTER = timedelta(seconds=20)


def beat(workspace: Workspace, name: str, lanes: Sequence[Lane] = tuple(Lane)) -> None:
    with workspace.db.write() as session:
        session.merge(Worker(name=name, lanes=list(lanes), seen_at=now()))


def leave(workspace: Workspace, name: str) -> None:
    with workspace.db.write() as session:
        session.execute(delete(Worker).where(Worker.name == name))


def living(workspace: Workspace, lane: Lane | None = None) -> set[str]:
    with workspace.db.read() as session:
        workers = session.scalars(select(Worker).where(Worker.seen_at > now() - GONE_AFTER))
        return {worker.name for worker in workers if lane is None or lane in worker.lanes}


def describe_progress(workspace: Workspace, job: JobInfo) -> str:
    """Say how far a job that has not ended is, or what it waits for."""
    if not living(workspace, job.kind.lane):
        return "Waiting for the background worker to start. If this stays, start Wardlens again."
    if job.state is JobState.QUEUED:
        return "Waiting in the queue"
    left = f" · about {duration(job.seconds_left)} left" if job.seconds_left else ""
    return f"{job.stage} · {job.progress:.0%}{left}"
