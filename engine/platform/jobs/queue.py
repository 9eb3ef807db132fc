"""Job rows, which record what was asked for and how it went. A worker hands each to DBOS."""

from dataclasses import dataclass, fields
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from db.store import write_whole
from db.tables import Job, new_key, now
from db.words import ACTIVE_JOB_STATES, JobKind, JobState
from db.workspace import Workspace
from engine.ml.checkpoints.store import CheckpointStore

Result = TypeVar("Result", bound=BaseModel)

IS_ACTIVE = Job.state.in_(ACTIVE_JOB_STATES)


class GiveWay(Exception):
    """Raised by a job that has saved its work so far, to let those behind it go first."""


@dataclass(frozen=True)
class JobInfo:
    id: int
    kind: JobKind
    dataset_id: int
    options: dict[str, Any]  # as stored: the kind's own model reads it
    key: str
    state: JobState
    stage: str
    progress: float
    seconds_left: float | None
    error: str | None
    result: dict[str, Any] | None  # as stored: see `result_as`
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None

    @property
    def active(self) -> bool:
        return self.state in ACTIVE_JOB_STATES

    @property
    def seconds(self) -> float:
        """The time from its start to its end, or until now."""
        return ((self.ended_at or now()) - (self.started_at or now())).total_seconds()

    def result_as(self, model: type[Result]) -> Result:
        """Parse the result of a job that is done."""
        return model.model_validate(self.result)


def info(row: Job) -> JobInfo:
    return JobInfo(**{field.name: getattr(row, field.name) for field in fields(JobInfo)})


def add(
    session: Session,
    kind: JobKind,
    dataset_id: int,
    key: str | None = None,
    options: BaseModel | None = None,
) -> int:
    """Queue a job in the transaction that stores what it is to work on."""
    stored = options.model_dump(mode="json") if options else {}
    row = Job(kind=kind, dataset_id=dataset_id, options=stored, key=key or new_key())
    session.add(row)
    session.flush()
    return row.id


def get(workspace: Workspace, job_id: int) -> JobInfo:
    with workspace.db.read() as session:
        return info(session.get_one(Job, job_id))


def active(workspace: Workspace) -> list[JobInfo]:
    """List the jobs that are waiting or running, oldest first."""
    with workspace.db.read() as session:
        return [info(row) for row in session.scalars(select(Job).where(IS_ACTIVE).order_by(Job.id))]


def latest(workspace: Workspace, kind: JobKind, dataset_id: int) -> JobInfo | None:
    query = select(Job).filter_by(dataset_id=dataset_id, kind=kind).order_by(Job.id.desc())
    with workspace.db.read() as session:
        row = session.scalar(query.limit(1))
        return info(row) if row else None


def change(workspace: Workspace, job: JobInfo, **values: Any) -> bool:
    """Update a job's row. False if the job has ended, and then nothing changes."""
    unless_ended = update(Job).where(Job.id == job.id, IS_ACTIVE).returning(Job.id)
    with workspace.db.write() as session:
        return session.scalar(unless_ended.values(**values)) is not None


def finish(workspace: Workspace, job: JobInfo, result: BaseModel) -> None:
    stored = result.model_dump(mode="json", by_alias=True)
    change(workspace, job, state=JobState.DONE, progress=1, result=stored, ended_at=now())


def fail(workspace: Workspace, job: JobInfo, reason: str) -> bool:
    """End a job with a reason that is fit to show. False if it had ended already."""
    return change(workspace, job, state=JobState.FAILED, error=reason, ended_at=now())


def cancel(workspace: Workspace, job_id: int) -> None:
    change(workspace, get(workspace, job_id), state=JobState.CANCELLED, ended_at=now())


def scratch_folder(workspace: Workspace, key: str) -> Path:
    """The folder for files that a job needs until it ends."""
    return workspace.root / "scratch" / key


def checkpoints(workspace: Workspace, job: JobInfo, name: str) -> CheckpointStore:
    path = scratch_folder(workspace, job.key) / name
    return CheckpointStore(
        lambda: path.read_bytes() if path.exists() else None, partial(write_whole, path)
    )
