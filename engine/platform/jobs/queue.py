"""Job rows: adding, reading, ending. The worker brings DBOS in line with them."""

from dataclasses import dataclass, fields
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from db.store import write_whole
from db.tables import Job, new_key, now
from db.words import ACTIVE_JOB_STATES, JobKind, JobState, Lane
from db.workspace import Workspace
from engine.ml.checkpoints.store import CheckpointStore
from engine.platform.jobs import presence

IS_ACTIVE = Job.state.in_(ACTIVE_JOB_STATES)
MAX_SETBACKS = 10
STARTING = "Starting"


class GiveWay(Exception):
    """Raised by a job that has saved its work so far, to let those behind it go first."""


@dataclass(frozen=True)
class JobInfo:
    id: int
    kind: JobKind
    dataset_id: int
    parent_id: int | None
    options: dict[str, Any]
    key: str
    workflow_id: str
    state: JobState
    attempt: int
    stage: str
    progress: float
    seconds_left: float | None
    error: str | None
    result: dict[str, Any] | None
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None

    @property
    def active(self) -> bool:
        return self.state in ACTIVE_JOB_STATES

    @property
    def seconds(self) -> float:
        """How long its latest attempt has run."""
        return ((self.ended_at or now()) - (self.started_at or now())).total_seconds()


def info(row: Job) -> JobInfo:
    return JobInfo(**{field.name: getattr(row, field.name) for field in fields(JobInfo)})


def add(
    session: Session, kind: JobKind, dataset_id: int, key: str | None = None, **options: Any
) -> int:
    """Queue a job in the transaction that stores what it is to work on."""
    row = Job(
        kind=kind,
        dataset_id=dataset_id,
        options=options,
        key=key or new_key(),
        workflow_id=new_key(),
    )
    session.add(row)
    session.flush()
    return row.id


def call_for_help(workspace: Workspace, job: JobInfo, most: int) -> None:
    """Queue a helping job for each other worker that trains, unless they are queued already."""
    others = len(presence.living(workspace, Lane.TRAINING)) - 1
    with workspace.db.write() as session:
        helping = session.scalars(select(Job.id).where(Job.parent_id == job.id, IS_ACTIVE)).all()
        for _ in range(min(others, most) - len(helping)):
            session.get_one(Job, add(session, JobKind.HELP, job.dataset_id)).parent_id = job.id


def get(workspace: Workspace, job_id: int) -> JobInfo:
    with workspace.db.read() as session:
        return info(session.get_one(Job, job_id))


def active(workspace: Workspace) -> list[JobInfo]:
    """In the order in which they will run."""
    with workspace.db.read() as session:
        return [info(row) for row in session.scalars(select(Job).where(IS_ACTIVE).order_by(Job.id))]


def latest(workspace: Workspace, kind: JobKind, dataset_id: int) -> JobInfo | None:
    query = select(Job).filter_by(dataset_id=dataset_id, kind=kind).order_by(Job.id.desc())
    with workspace.db.read() as session:
        row = session.scalar(query.limit(1))
        return info(row) if row else None


def claim(workspace: Workspace, job_id: int, worker: str | None = None) -> JobInfo | None:
    """Start a job, or start it again, unless it has ended meanwhile."""
    with workspace.db.write() as session:
        row = session.get_one(Job, job_id)
        if row.state not in ACTIVE_JOB_STATES:
            return None
        if row.state is JobState.RUNNING and row.stage != STARTING:  # its worker died meanwhile
            row.setbacks = 0 if row.progress > row.furthest else row.setbacks + 1
            row.furthest = max(row.furthest, row.progress)
        if row.setbacks >= MAX_SETBACKS:
            reason = (
                "Its worker died again and again before it got any further, so it was given up."
            )
            change(session, info(row), state=JobState.FAILED, error=reason, ended_at=now())
            return None
        row.worker = worker
        row.state, row.started_at, row.attempt = JobState.RUNNING, now(), row.attempt + 1
        row.stage, row.progress, row.seconds_left = STARTING, 0, None
        return info(row)


def change(session: Session, job: JobInfo, **values: Any) -> bool:
    """Update a job, unless it has ended or been started again since `job` was read."""
    still_ours = (Job.id == job.id, Job.attempt == job.attempt, IS_ACTIVE)
    if session.scalar(update(Job).where(*still_ours).values(**values).returning(Job.id)) is None:
        return False
    if "ended_at" in values:
        helpers = update(Job).where(Job.parent_id == job.id, IS_ACTIVE)
        session.execute(helpers.values(state=JobState.CANCELLED, ended_at=now()))
    return True


def fail(workspace: Workspace, job: JobInfo, reason: str) -> None:
    with workspace.db.write() as session:
        change(session, job, state=JobState.FAILED, error=reason, ended_at=now())


def put_back(workspace: Workspace, job: JobInfo) -> None:
    """Send a job to the back of its lane, under a new workflow."""
    with workspace.db.write() as session:
        change(
            session,
            job,
            state=JobState.QUEUED,
            workflow_id=new_key(),
            attempt=job.attempt + 1,
            progress=0,
        )


def cancel(workspace: Workspace, job_id: int) -> None:
    with workspace.db.write() as session:
        job = info(session.get_one(Job, job_id))
        change(session, job, state=JobState.CANCELLED, ended_at=now())


def scratch_folder(workspace: Workspace, key: str) -> Path:
    """For files that a job needs until it ends."""
    return workspace.root / "scratch" / key


def checkpoints(workspace: Workspace, job: JobInfo, name: str) -> CheckpointStore:
    path = scratch_folder(workspace, job.key) / name
    return CheckpointStore(
        lambda: path.read_bytes() if path.exists() else None, partial(write_whole, path)
    )
