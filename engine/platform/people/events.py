"""The audit log: sign-ins, accounts, exports and runs, beside every edit and erasure."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from sqlalchemy import Select, String, case, cast, func, literal, select, union_all
from sqlalchemy.orm import Session

from db.tables import Action, Dataset, Edit, Event, User
from db.words import BLACK_OUT, ERASE, Author, EventKind, UserRole
from db.workspace import Workspace
from engine.basics.spreadsheets import sheet_of
from engine.basics.wording import counted, exactly


@dataclass(frozen=True)
class LogFilter:
    kind: EventKind | None = None
    user_id: int | None = None
    dataset_id: int | None = None
    since: date | None = None  # in this computer's time zone
    until: date | None = None


def note(
    session: Session, kind: EventKind, user_id: int | None, what: str, dataset_id: int | None = None
) -> None:
    """Add an entry to the audit log. `what` must hold no file name and no patient."""
    session.add(Event(kind=kind, user_id=user_id, dataset_id=dataset_id, what=what))


def note_export(
    workspace: Workspace, user_id: int, what: str, dataset_id: int | None = None
) -> None:
    with workspace.db.write(UserRole.VIEWER) as session:
        note(session, EventKind.EXPORT, user_id, what, dataset_id)


def count_entries(workspace: Workspace, wanted: LogFilter) -> int:
    workspace.db.require(UserRole.ADMINISTRATOR)
    with workspace.db.read() as session:
        return session.scalar(select(func.count()).select_from(_entries(wanted).subquery())) or 0


def log_rows(
    workspace: Workspace,
    wanted: LogFilter,
    offset: int = 0,
    limit: int | None = None,
    *,
    when: Callable[[datetime], str] = exactly,
) -> list[dict[str, str]]:
    """List the audit log's entries, the latest first."""
    workspace.db.require(UserRole.ADMINISTRATOR)
    query = _entries(wanted).offset(offset).limit(limit)
    with workspace.db.read() as session:
        return [
            {
                "When": when(at),
                "Who": who or "(no such account)",
                "Kind": kind,
                "Dataset": dataset or "",
                "What": _sentence(what, edits),
            }
            for at, who, kind, dataset, what, edits in session.execute(query)
        ]


def log_csv(workspace: Workspace, wanted: LogFilter, user_id: int) -> bytes:
    rows = log_rows(workspace, wanted)
    note_export(workspace, user_id, "The audit log")
    return sheet_of([*rows[:1], *(row.values() for row in rows)])


def _sentence(what: str, edits: int) -> str:
    return what[0].upper() + what[1:] + (f": {counted(edits, 'change')}" if edits else "")


def _entries(wanted: LogFilter) -> Select[*tuple[Any, ...]]:
    edits = select(func.count()).where(Edit.action_id == Action.id).scalar_subquery()
    erasing = Action.verb.in_((ERASE, BLACK_OUT))
    said = Action.verb + case((Action.author == Author.MODEL, " by a model"), else_="")
    both = union_all(
        select(
            Event.at,
            Event.user_id,
            Event.dataset_id,
            cast(Event.kind, String).label("kind"),
            Event.what,
            literal(0).label("edits"),
        ),
        select(
            Action.at,
            Action.user_id,
            Action.dataset_id,
            case((erasing, literal(EventKind.ERASURE.value)), else_=literal(EventKind.EDIT.value)),
            said,
            edits,
        ),
    ).subquery()
    query = (
        select(both.c.at, User.name, both.c.kind, Dataset.name, both.c.what, both.c.edits)
        .outerjoin(User, User.id == both.c.user_id)
        .outerjoin(Dataset, Dataset.id == both.c.dataset_id)
        .order_by(both.c.at.desc())
    )
    equal = {
        "kind": wanted.kind and wanted.kind.value,
        "user_id": wanted.user_id,
        "dataset_id": wanted.dataset_id,
    }
    conditions = [both.c[name] == value for name, value in equal.items() if value]
    if wanted.since:
        conditions.append(both.c.at >= _midnight(wanted.since))
    if wanted.until:
        conditions.append(both.c.at < _midnight(wanted.until + timedelta(days=1)))
    return query.where(*conditions)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time()).astimezone()
