"""Background work: what was asked for and how it went, and which workers are alive."""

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
    options: Mapped[dict[str, Any]]
    key: Mapped[str] = mapped_column(unique=True, default=new_key)  # names its scratch folder
    state: Mapped[JobState] = mapped_column(default=JobState.QUEUED, index=True)
    stage: Mapped[str] = mapped_column(default="")
    progress: Mapped[float] = mapped_column(default=0.0)
    seconds_left: Mapped[float | None]
    error: Mapped[str | None]
    result: Mapped[dict[str, Any] | None]
    created_at: Mapped[Created]
    started_at: Mapped[datetime | None]
    ended_at: Mapped[datetime | None]


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    lanes: Mapped[list[str]]
    seen_at: Mapped[datetime]
