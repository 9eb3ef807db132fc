"""Adding, changing and removing accounts."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from db.errors import STALE, UserError
from db.tables import Token, User
from db.words import EventKind, UserRole
from db.workspace import Workspace
from engine.basics.wording import tidy
from engine.platform.people.events import note
from engine.platform.people.members import ALL_OPEN, Grant, grant_of, store_grant
from engine.platform.people.passwords import hashed, password_fits

MAX_NAME_LENGTH = 60


@dataclass(frozen=True)
class Account:
    id: int
    name: str
    role: UserRole
    has_password: bool
    active: bool
    grant: Grant


def list_accounts(workspace: Workspace) -> list[Account]:
    """List all accounts, also removed ones, since the history names them."""
    with workspace.db.read() as session:
        rows = session.scalars(select(User).order_by(User.id))
        return [
            Account(r.id, r.name, r.role, r.password is not None, r.active, grant_of(session, r))
            for r in rows.all()
        ]


def add_account(
    workspace: Workspace,
    name: str,
    role: UserRole,
    password: str | None,
    by: int,
    grant: Grant = ALL_OPEN,
) -> int:
    """Add an account. Without a password, it can be used only on a phone that is connected."""
    if not 0 < len(name := tidy(name)) <= MAX_NAME_LENGTH:
        raise UserError(f"An account needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    stored = None if password is None else hashed(password)
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        if find_account(session, name):
            raise UserError(
                f'The name "{name}" is taken, or was: the history must tell people apart.'
            )
        session.add(row := User(name=name, role=role, password=stored))
        session.flush()
        datasets = store_grant(session, row, grant)
        note(session, EventKind.ACCOUNT, by, f"Added {name}, as {role}")
        if grant != ALL_OPEN:
            note(session, EventKind.ACCOUNT, by, f"Gave {name} {datasets}")
        return row.id


def set_role(
    workspace: Workspace, name: str, role: UserRole, by: int, was: UserRole | None = None
) -> None:
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        row = _not_the_owner(workspace, session, name)
        if was not in (None, row.role):
            raise UserError(STALE)
        if row.role is UserRole.INSPECTOR and role is not row.role:
            # Its phones are shared, and signed in for months.
            session.execute(delete(Token).filter_by(user_id=row.id, paired=True))
        row.role = role
        note(session, EventKind.ACCOUNT, by, f"Gave {row.name} the role of {role}")


def set_datasets(
    workspace: Workspace, name: str, grant: Grant, by: int, was: Grant | None = None
) -> str:
    """Replace the datasets that an account sees, and describe them."""
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        row = active_account(session, name)
        if was not in (None, grant_of(session, row)):
            raise UserError(STALE)
        if row.role is UserRole.ADMINISTRATOR:
            raise UserError("An administrator sees every dataset: give the account another role.")
        datasets = store_grant(session, row, grant)
        note(session, EventKind.ACCOUNT, by, f"Gave {row.name} {datasets}")
        return datasets


def remove_account(workspace: Workspace, name: str, by: int) -> None:
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        row = _not_the_owner(workspace, session, name)
        row.active, row.password = False, None
        session.execute(delete(Token).filter_by(user_id=row.id))
        note(session, EventKind.ACCOUNT, by, f"Removed {row.name}")


def set_password(workspace: Workspace, name: str, password: str, by: int) -> None:
    _store_password(workspace, name, hashed(password), by, UserRole.ADMINISTRATOR)


def change_own_password(workspace: Workspace, user_id: int, old: str, new: str) -> None:
    with workspace.db.read() as session:
        row = session.get_one(User, user_id)
    if row.password and not password_fits(row.password, old):
        raise UserError("That is not your present password.")
    _store_password(workspace, row.name, hashed(new), user_id, UserRole.VIEWER)


def find_account(session: Session, name: str) -> User | None:
    wanted = tidy(name).casefold()
    return next(
        (row for row in session.scalars(select(User)) if row.name.casefold() == wanted), None
    )


def _store_password(workspace: Workspace, name: str, stored: str, by: int, role: UserRole) -> None:
    """Store a password and end the account's sessions, as the old one may be stolen."""
    with workspace.db.write(role) as session:
        row = active_account(session, name)
        row.password = stored
        session.execute(delete(Token).filter_by(user_id=row.id))
        note(session, EventKind.ACCOUNT, by, f"Set the password of {row.name}")


def active_account(session: Session, name: str) -> User:
    if (row := find_account(session, name)) is None or not row.active:
        raise UserError(f'There is no account called "{name}".')
    return row


def _not_the_owner(workspace: Workspace, session: Session, name: str) -> User:
    if (row := active_account(session, name)).id == workspace.owner_id:
        raise UserError("The owner always stays an administrator, so that nobody is locked out.")
    return row
