"""Settling an object for good: the fix and the record of it are one transaction."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Select

from db.errors import UserError
from db.tables import Action, Image, Object, Review, User, now
from db.words import Decision, Origin, Status
from db.workspace import Workspace
from engine.basics.wording import tidy
from engine.datasets.curation.classes import live_class
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.objects import MAX_NOTE_LENGTH, live_objects
from engine.datasets.curation.undo import revert


@dataclass(frozen=True)
class Settled:
    object_id: int
    image_id: int
    decision: Decision
    note: str | None
    who: str
    at: datetime


def settle(
    workspace: Workspace,
    dataset_id: int,
    object_id: int,
    decision: Decision,
    user_id: int,
    *,
    note: str = "",
    class_id: int | None = None,
) -> None:
    """A relabelling needs the right `class_id`, and an exclusion its reason as the `note`."""
    note = tidy(note)[:MAX_NOTE_LENGTH]
    if decision is Decision.EXCLUDED and not note:
        raise UserError("Give the reason for excluding it.")
    with workspace.db.write() as session:
        row = session.scalar(live_objects(dataset_id, Object).where(Object.id == object_id))
        if row is None or row.class_id is None:
            raise UserError("That object has been deleted, or has lost its label.")
        recorder = Recorder(session, dataset_id, user_id, "review")
        if decision is Decision.RELABELLED:
            right = live_class(session, dataset_id, class_id or 0)
            recorder.change(row, class_id=right.id, label_origin=Origin.PERSON)
        elif decision is Decision.EXCLUDED:
            recorder.change(row, status=Status.EXCLUDED, note=note)
        earlier = session.get(Review, object_id)
        if (
            earlier
            and (earlier.decision, earlier.class_id) == (decision, row.class_id)
            and not recorder.action.id
        ):
            return  # the same key twice
        session.merge(
            Review(
                object_id=object_id,
                decision=decision,
                note=note or None,
                class_id=row.class_id,
                action_id=recorder.action.id,
                user_id=user_id,
                at=now(),
            )
        )


def reopen(workspace: Workspace, dataset_id: int, object_id: int, user_id: int) -> None:
    """Take a decision back, and with it what it changed."""
    with workspace.db.write() as session:
        review = session.scalar(_standing(dataset_id, Review).where(Object.id == object_id))
        if review is None:
            return
        if review.action_id:
            recorder = Recorder(session, dataset_id, user_id, "undo")
            revert(recorder, session.get_one(Action, review.action_id))
        session.delete(review)


def decisions(workspace: Workspace, dataset_id: int) -> list[Settled]:
    """Those of all runs that still stand, the latest first."""
    query = _standing(
        dataset_id, Object.id, Image.id, Review.decision, Review.note, User.name, Review.at
    )
    query = query.join(User, User.id == Review.user_id).order_by(Review.at.desc())
    with workspace.db.read() as session:
        return [Settled(*row) for row in session.execute(query)]


def _standing(dataset_id: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    """A decision lapses when its object's class is changed again, or an exclusion is undone."""
    return (
        live_objects(dataset_id, *columns)
        .join(Review, Review.object_id == Object.id)
        .where(Review.class_id == Object.class_id)
        .where((Review.decision != Decision.EXCLUDED) | (Object.status == Status.EXCLUDED))
    )
