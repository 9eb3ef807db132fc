"""The secrets of links and sessions, of which only a hash is stored."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import Select, bindparam, delete, select
from sqlalchemy.orm import Session

from db.tables import Token, now


def issue(
    session: Session,
    user_id: int,
    life: timedelta,
    *,
    one_time: bool = False,
    paired: bool = False,
    device: str | None = None,
) -> str:
    """Store a new token, and return its secret."""
    session.execute(delete(Token).where(Token.expires_at < now()))
    secret = secrets.token_urlsafe(32)
    session.add(
        Token(
            digest=digest_of(secret),
            user_id=user_id,
            one_time=one_time,
            paired=paired,
            device=device,
            expires_at=now() + life,
        )
    )
    return secret


def holder_id(secret: str, *, one_time: bool) -> Select[int]:
    """Select the user of a token, if it is still valid whenever the query is run."""
    time = bindparam(None, callable_=now, type_=Token.expires_at.type)
    return select(Token.user_id).where(
        Token.digest == digest_of(secret), Token.one_time == one_time, Token.expires_at > time
    )


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
