"""Signing in and out, and what a session may then do."""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from sqlalchemy import delete, select

from db import tables
from db.errors import NotAllowed, UserError
from db.tables import Guess, Setting, Token, now
from db.words import EventKind, UserRole
from db.workspace import Workspace
from engine.basics.wording import duration, tidy
from engine.platform.people.accounts import find_account
from engine.platform.people.events import note
from engine.platform.people.members import hidden_datasets
from engine.platform.people.passwords import password_fits
from engine.platform.people.tokens import digest_of, holder_id, issue

LINK_LIFE = timedelta(minutes=30)
SHIFT = timedelta(hours=12)  # how long a password signs in for
WEEK = timedelta(days=7)  # and a link, as the owner may have no other way in
PHONE_LIFE = timedelta(days=90)  # and a QR code, on a phone that can only inspect
FREE_GUESSES, LONGEST_WAIT, GUESSES_COUNT_FOR = 4, timedelta(minutes=15), timedelta(days=1)
ADDRESS = "server_address"
SIGNED_OUT = "You are signed out: reload the page, and sign in again."
WRONG = "The name or the password is wrong."


class TooSoon(UserError):
    """A password was not even tried."""


@dataclass(frozen=True)
class User:
    id: int
    name: str
    role: UserRole

    def require(self, role: UserRole) -> None:
        if not self.role.includes(role):
            raise NotAllowed(
                f"That takes the role of {role}, and yours is {self.role}: ask an administrator."
            )


def acting_for(workspace: Workspace, secret: str) -> Workspace:
    """Return the workspace as a session may use it.

    Each write looks its role up afresh, and each transaction the datasets that it may not see.
    """
    hidden = hidden_datasets(holder_id(secret, one_time=False).scalar_subquery())
    return workspace.guarded(
        lambda role: current_user(workspace, secret).require(role),
        lambda connection: set(connection.scalars(hidden)),
    )


def current_user(workspace: Workspace, secret: str) -> User:
    if (user := signed_in_user(workspace, secret)) is None:
        raise NotAllowed(SIGNED_OUT)
    return user


def signed_in_user(workspace: Workspace, secret: str) -> User | None:
    return _holder(workspace, secret, one_time=False)


def new_link_secret(workspace: Workspace, user_id: int) -> str:
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        return issue(session, user_id, LINK_LIFE, one_time=True)


def redeem_link(workspace: Workspace, secret: str, device: str | None = None) -> str | None:
    """Use a link up, and return the secret of a new session."""
    # Looked up first, so that strangers' guesses never take the writer's turn.
    if (user := _holder(workspace, secret, one_time=True)) is None:
        return None
    with workspace.db.write() as session:
        if (link := session.get(Token, digest_of(secret))) is None:
            return None
        session.delete(link)
        how = "Connected a phone" if link.paired else "Signed in by a link"
        note(session, EventKind.SIGN_IN, user.id, how)
        life = PHONE_LIFE if link.paired and user.role is UserRole.INSPECTOR else WEEK
        return issue(session, user.id, life, paired=link.paired, device=link.device or device)


def sign_in(workspace: Workspace, name: str, password: str, device: str | None = None) -> str:
    """Start a session and return its secret. An unknown name is treated like a known one."""
    # Hashed, because people type passwords into the name's box.
    key = workspace.keyed_hash(f"account {tidy(name)}")
    _count_guess(workspace, key)
    with workspace.db.read() as session:
        account = find_account(session, name)
    fits = password_fits(account.password if account and account.active else None, password)
    with workspace.db.write() as session:
        # Unless the password was changed while this one was being checked.
        if (
            account
            and fits
            and session.get_one(tables.User, account.id).password == account.password
        ):
            session.execute(delete(Guess).filter_by(name=key))
            note(session, EventKind.SIGN_IN, account.id, "Signed in by password")
            return issue(session, account.id, SHIFT, device=device)
        note(session, EventKind.SIGN_IN, account.id if account else None, "A sign-in was refused")
    raise UserError(WRONG)


def sign_out(workspace: Workspace, secret: str) -> None:
    with workspace.db.write(UserRole.INSPECTOR) as session:
        ending = delete(Token).where(Token.digest == digest_of(secret)).returning(Token.user_id)
        if user_id := session.scalar(ending):
            note(session, EventKind.SIGN_IN, user_id, "Signed out")


def remember_address(workspace: Workspace, address: str) -> None:
    with workspace.db.write() as session:
        session.merge(Setting(name=ADDRESS, value=address))


def last_address(workspace: Workspace) -> str | None:
    """Read where this workspace was last served."""
    with workspace.db.read() as session:
        return session.scalar(select(Setting.value).where(Setting.name == ADDRESS))


def _count_guess(workspace: Workspace, key: str) -> None:
    """Count a try before its password is checked, so that many at once cannot skip the wait."""
    with workspace.db.write() as session:
        session.execute(delete(Guess).where(Guess.not_before < now() - GUESSES_COUNT_FOR))
        guess = session.get(Guess, key) or Guess(name=key, count=0, not_before=now())
        if (left := (guess.not_before - now()).total_seconds()) > 0:
            raise TooSoon(f"There have been too many wrong passwords: wait {duration(ceil(left))}.")
        guess.count += 1
        beyond = min(guess.count - FREE_GUESSES, 20)
        wait = min(timedelta(seconds=5 * 2 ** (beyond - 1) if beyond > 0 else 0), LONGEST_WAIT)
        guess.not_before = now() + wait
        session.add(guess)


def _holder(workspace: Workspace, secret: str, *, one_time: bool) -> User | None:
    query = select(tables.User.id, tables.User.name, tables.User.role).where(
        tables.User.id.in_(holder_id(secret, one_time=one_time)), tables.User.active
    )
    with workspace.unrestricted().db.read() as session:
        row = session.execute(query).first()
    return User(*row) if row else None
