"""Shared readings: who is to read what, and what each of them answered."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import NEVER_REUSE_IDS, Base, Created, Id
from db.words import Voice


class Round(Base):
    """One shared reading of some of a dataset's objects."""

    __tablename__ = "rounds"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), index=True)
    design: Mapped[dict[str, Any] | None]  # as it was set up. Readings from a sheet have none
    adjudicator_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    created_by: Mapped[int] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[Created]


class Reading(Base):
    """One person's answer for one object. Until it is `answered`, it is a turn in their queue."""

    __tablename__ = "readings"
    __table_args__ = (
        UniqueConstraint("round_id", "object_id", "voice", "reader"),
        Index(None, "user_id", "answered"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Id]
    round_id: Mapped[int] = mapped_column(ForeignKey("rounds.id"))
    object_id: Mapped[int] = mapped_column(ForeignKey("objects.id"), index=True)
    voice: Mapped[Voice]
    reader: Mapped[str]  # an account's name, or a sheet's name for a reader
    # None for a sheet's reader, and for a turn that its reader has given back.
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    turn: Mapped[float] = mapped_column(default=0.0)  # its place in the reader's queue
    answered: Mapped[bool] = mapped_column(default=False)
    # An answer with neither of these is "cannot tell".
    class_id: Mapped[int | None] = mapped_column(ForeignKey("classes.id"))
    findings: Mapped[dict[str, Any] | None]  # from a class's id to its state, if it was read
    at: Mapped[datetime | None]  # when it was answered, if that is known
