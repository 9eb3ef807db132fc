"""Every change to a class, an image or an object goes through here, and is kept."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import inspect
from sqlalchemy.orm import Session

from db.database import insert_rows
from db.tables import Action, Class, Edit, Image, Object
from db.words import Author

Subject = TypeVar("Subject", Class, Image, Object)

NOT_STATE = {"id", "key", "created_at", "erased", "search"}


@dataclass(frozen=True)
class Done:
    """What to tell the user of an action, and the id by which to undo it if it changed anything."""

    sentence: str
    action_id: int | None
    dataset_id: int | None = None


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
        """Set columns, and say whether any differed."""
        after = {name: value for name, value in values.items() if getattr(row, name) != value}
        if after:
            self.session.add(Edit(**self._edit(row, _values(row, after), after)))
            for name, value in after.items():
                setattr(row, name, value)
        return bool(after)

    def done(self, sentence: str) -> Done:
        return Done(sentence, self.action.id, self.dataset_id)

    def _edit(self, row: Subject, before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
        if self.action.id is None:
            self.session.add(self.action)
            self.session.flush()
        return {
            "action_id": self.action.id,
            "subject": row.__tablename__,
            "subject_id": row.id,
            "before": before,
            "after": after,
        }


def _values(row: Subject, columns: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in columns}
