"""Who may use the workspace."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import NEVER_REUSE_IDS, Base, Created, Digest, Id, now
from db.words import EventKind, UserRole


class User(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[UserRole]
    password: Mapped[str | None]  # an argon2 hash. Without one, only a link signs it in
    # Accounts are switched off and never deleted, because the history names them.
    active: Mapped[bool] = mapped_column(default=True)
    # Otherwise it sees only the datasets that it is a member of.
    sees_open_datasets: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[Created]


class Limit(Base):
    """A dataset that is absent for everyone but its members and the administrators."""

    __tablename__ = "limits"

    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), primary_key=True)


class Member(Base):
    __tablename__ = "members"

    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)


class Token(Base):
    """A one-time sign-in link or a browser's session. Only the secret's hash is kept."""

    __tablename__ = "tokens"

    digest: Mapped[Digest] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    one_time: Mapped[bool]
    paired: Mapped[bool] = mapped_column(default=False)  # for a phone, by a QR code
    device: Mapped[str | None]
    created_at: Mapped[datetime | None] = mapped_column(default=now)
    expires_at: Mapped[datetime]


class Guess(Base):
    """Wrong passwords in a row for one name, which may be no account's."""

    __tablename__ = "guesses"

    name: Mapped[Digest] = mapped_column(primary_key=True)
    count: Mapped[int]
    not_before: Mapped[datetime]


class Event(Base):
    """An entry of the audit log that is no edit. Edits are in the history."""

    __tablename__ = "events"

    id: Mapped[Id]
    at: Mapped[Created]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    dataset_id: Mapped[int | None] = mapped_column(ForeignKey("datasets.id"))
    kind: Mapped[EventKind]
    what: Mapped[str]


class Setting(Base):
    """A fact about the workspace as a whole."""

    __tablename__ = "settings"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]
