"""Signing in: one-time links, and the sessions that they open."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from db import tables
from db.tables import Setting, Token, now
from db.workspace import Workspace

LINK_LIFE = timedelta(minutes=30)
SESSION_LIFE = timedelta(days=7)
ADDRESS = "server_address"


@dataclass(frozen=True)
class User:
    id: int
    name: str


def new_link_secret(workspace: Workspace, user_id: int) -> str:
    with workspace.db.write() as session:
        return _issue(session, user_id, one_time=True)


def redeem_link(workspace: Workspace, secret: str) -> str | None:
    """Use a link up, and return the secret of a new session."""
    # Looked up first, so that strangers' guesses never take the writer's turn.
    if _holder(workspace, secret, one_time=True) is None:
        return None
    with workspace.db.write() as session:
        using = delete(Token).where(Token.digest == _digest(secret)).returning(Token.user_id)
        user_id = session.scalar(using)
        return None if user_id is None else _issue(session, user_id, one_time=False)


def signed_in_user(workspace: Workspace, secret: str) -> User | None:
    return _holder(workspace, secret, one_time=False)


def remember_address(workspace: Workspace, address: str) -> None:
    with workspace.db.write() as session:
        session.merge(Setting(name=ADDRESS, value=address))


def last_address(workspace: Workspace) -> str | None:
    """Where this workspace was last served."""
    with workspace.db.read() as session:
        return session.scalar(select(Setting.value).where(Setting.name == ADDRESS))


def _issue(session: Session, user_id: int, *, one_time: bool) -> str:
    session.execute(delete(Token).where(Token.expires_at < now()))
    secret = secrets.token_urlsafe(32)
    expires_at = now() + (LINK_LIFE if one_time else SESSION_LIFE)
    session.add(
        Token(digest=_digest(secret), user_id=user_id, one_time=one_time, expires_at=expires_at)
    )
    return secret


def _holder(workspace: Workspace, secret: str, *, one_time: bool) -> User | None:
    query = (
        select(tables.User.id, tables.User.name)
        .join(Token)
        .where(Token.digest == _digest(secret), Token.one_time == one_time)
        .where(Token.expires_at > now(), tables.User.active)
    )
    with workspace.db.read() as session:
        row = session.execute(query).first()
    return User(*row) if row else None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
