"""Records every change to a class, a checklist, an image or an object."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import event, func, insert, inspect, select
from sqlalchemy.orm import Session

from db.database import insert_rows
from db.errors import STALE, UserError
from db.tables import Action, Checklist, Class, Edit, Image, Object
from db.words import Author
from db.workspace import Workspace
from engine.basics.batches import in_batches

Subject = TypeVar("Subject", Checklist, Class, Image, Object)

NOT_STATE = {
    "id",
    "key",
    "created_at",
    "erased",
    "search",
    "text_searched",
    "text_boxes",
    "version",
}


@dataclass(frozen=True)
class Done:
    """What to tell the user of an action, and the id by which to undo it if it changed anything."""

    sentence: str
    action_id: int | None
    dataset_id: int | None = None


@dataclass(frozen=True)
class Seen:
    """How far the history went when a page was drawn, and what that page has added since."""

    action_id: int
    own: set[int] = field(default_factory=set)

    @classmethod
    def now(cls, workspace: Workspace) -> "Seen":
        with workspace.db.read() as session:
            return cls(session.scalar(select(func.max(Action.id))) or 0)

    @contextmanager
    def required(self) -> Iterator[None]:
        """Make every `Recorder` in the block refuse a row that a person has edited since."""
        token = _seen.set(self)
        try:
            yield
        finally:
            _seen.reset(token)


_seen: ContextVar[Seen | None] = ContextVar("seen", default=None)
_UNSAVED = "unsaved edits"  # a key of a session's `info`


@event.listens_for(Session, "before_flush")
def _save_edits(session: Session, *_: object) -> None:
    """Insert the edits with the changes that they record, all in one statement."""
    if edits := session.info.pop(_UNSAVED, None):
        session.connection().execute(insert(Edit), edits)


class Recorder:
    """Makes the edits of one action. An action that changes nothing leaves no trace."""

    def __init__(
        self,
        session: Session,
        dataset_id: int,
        user_id: int,
        verb: str,
        author: Author = Author.PERSON,
        **details: Any,
    ) -> None:
        self.session = session
        self.dataset_id = dataset_id
        self.action = Action(
            dataset_id=dataset_id, user_id=user_id, verb=verb, author=author, **details
        )

    def create(self, row: Subject) -> Subject:
        return self.create_all([row])[0]

    def create_all(self, rows: list[Subject]) -> list[Subject]:
        self.session.add_all(rows)
        self.session.flush()
        if rows:
            columns = sorted(set(inspect(type(rows[0])).columns.keys()) - NOT_STATE)
            # Before it existed it was as good as deleted, which is also how to take it back.
            edits = [self._edit(row, {"deleted": True}, _values(row, columns)) for row in rows]
            insert_rows(self.session, Edit, edits)
        return rows

    def change(self, row: Subject, **values: Any) -> bool:
        """Set columns, and say whether any differed. A row that is stale is refused."""
        if (row.__tablename__, row.id) in self._stale:
            raise UserError(STALE)
        after = {name: value for name, value in values.items() if getattr(row, name) != value}
        if after:
            edit = self._edit(row, _values(row, after), after)
            self.session.info.setdefault(_UNSAVED, []).append(edit)
            for name, value in after.items():
                setattr(row, name, value)
        return bool(after)

    def done(self, sentence: str) -> Done:
        return Done(sentence, self.action.id, self.dataset_id)

    @cached_property
    def _stale(self) -> set[tuple[str, int]]:
        if (seen := _seen.get()) is None:
            return set()
        since = select(Edit.subject, Edit.subject_id).join(Action).filter_by(author=Author.PERSON)
        since = since.where(Action.id > seen.action_id, Action.id.not_in(seen.own))
        return {(subject, key) for subject, key in self.session.execute(since)}

    def _edit(self, row: Subject, before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
        if self.action.id is None:
            self.session.add(self.action)
            self.session.flush()
            if seen := _seen.get():
                seen.own.add(self.action.id)
        return {
            "action_id": self.action.id,
            "subject": row.__tablename__,
            "subject_id": row.id,
            "before": before,
            "after": after,
        }


def rows_among(session: Session, table: type[Subject], ids: Iterable[int]) -> Iterator[Subject]:
    """Load rows by their ids, a batch at a time. Changes to one batch are saved before the next."""
    for some in in_batches(ids):
        yield from session.scalars(select(table).where(table.id.in_(some))).all()


def _values(row: Subject, columns: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in columns}
