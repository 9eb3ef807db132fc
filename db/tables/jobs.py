"""Background work. These rows are the truth, and the DBOS queue follows them."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import NEVER_REUSE_IDS, Base, Created, Id, new_key
from db.words import JobKind, JobState


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    kind: Mapped[JobKind]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"))
    # The job that this one helps.
    parent_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"), index=True)
    options: Mapped[dict[str, Any]]
    key: Mapped[str] = mapped_column(unique=True, default=new_key)  # names its scratch folder
    # Random, so that a restored workspace never meets an old workflow under the same id.
    workflow_id: Mapped[str] = mapped_column(default=new_key)
    state: Mapped[JobState] = mapped_column(default=JobState.QUEUED, index=True)
    # Counts each start. A process that holds an older number may no longer write.
    attempt: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]  # that started it last
    # How often in a row it was cut short without getting beyond its furthest progress.
    setbacks: Mapped[int] = mapped_column(default=0)
    furthest: Mapped[float] = mapped_column(default=0.0)
    stage: Mapped[str] = mapped_column(default="")
    progress: Mapped[float] = mapped_column(default=0.0)
    seconds_left: Mapped[float | None]
    error: Mapped[str | None]
    result: Mapped[dict[str, Any] | None]
    created_at: Mapped[Created]
    started_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]


class Part(Base):
    """Which start of which job is fitting one model of a run."""

    __tablename__ = "parts"

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    model: Mapped[int] = mapped_column(primary_key=True)
    holder_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"))
    attempt: Mapped[int]


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    lanes: Mapped[list[str]]
    seen_at: Mapped[datetime]
