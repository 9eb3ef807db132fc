"""Settling an object for good: the fix and the record of it are one transaction."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Select, case, select
from sqlalchemy.orm import Session

from db.errors import STALE, UserError
from db.tables import Action, Image, Object, Review, User, now
from db.words import Decision, Origin, Status
from db.workspace import Workspace
from engine.basics.wording import tidy
from engine.datasets.curation.classes import finding_names, follow_merges, live_class
from engine.datasets.curation.findings import State, set_findings, states_of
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
    finding: int  # that it is about, or 0 where an object has one class


def settle(
    workspace: Workspace,
    dataset_id: int,
    object_id: int,
    decision: Decision,
    user_id: int,
    *,
    note: str = "",
    class_id: int | None = None,
    finding: int | None = None,
) -> datetime:
    """Record a decision, apply it, and return its time. It never replaces another that stands.

    A relabelling needs the right `class_id`, and an exclusion its reason as the `note`. A decision
    about a `finding` leaves the film's others open. There, a relabelling with the finding's own id
    means present, with its absence's absent, and with none uncertain.
    """
    note = tidy(note)[:MAX_NOTE_LENGTH]
    if decision is Decision.EXCLUDED and not note:
        raise UserError("Give the reason for excluding it.")
    with workspace.db.write() as session:
        row = session.scalar(live_objects(dataset_id, Object).where(Object.id == object_id))
        finding = finding and live_class(session, dataset_id, finding).id
        if row is None or (row.class_id or row.findings) is None:
            raise UserError("That object has been deleted, or has lost its label.")
        state = _state_meant(class_id) if finding and decision is Decision.RELABELLED else None
        if earlier := _standing_review(session, dataset_id, object_id, finding):
            same = (
                state in (None, earlier.state) if finding else class_id in (None, earlier.class_id)
            )
            if earlier.decision is decision and same:
                return earlier.at
            raise UserError(STALE)
        recorder = Recorder(session, dataset_id, user_id, "review")
        if finding and state:
            set_findings(recorder, row, {finding: state})
        elif decision is Decision.RELABELLED:
            right = live_class(session, dataset_id, class_id or 0)
            recorder.change(row, class_id=right.id, label_origin=Origin.PERSON)
        elif decision is Decision.EXCLUDED:
            recorder.change(row, status=Status.EXCLUDED, note=note)
        else:
            recorder.change(row)  # which refuses it if it is stale
        review = session.merge(
            Review(
                object_id=object_id,
                decision=decision,
                note=note or None,
                finding=finding or 0,
                state=states_of(row.findings).get(finding or 0),
                class_id=finding or row.class_id,
                mask_digest=row.mask_digest,
                action_id=recorder.action.id,
                user_id=user_id,
                at=now(),
            )
        )
        return review.at


def reopen(
    workspace: Workspace, dataset_id: int, object_id: int, at: datetime, user_id: int
) -> None:
    """Take back the decision that was made `at` that time, and with it what it changed."""
    with workspace.db.write() as session:
        finding = session.scalar(select(Review.finding).filter_by(object_id=object_id, at=at))
        review = _standing_review(session, dataset_id, object_id, finding)
        if review is None or review.at != at:
            raise UserError(STALE)
        if review.action_id:
            recorder = Recorder(session, dataset_id, user_id, "undo")
            revert(recorder, session.get_one(Action, review.action_id))
        session.delete(review)


def decisions(workspace: Workspace, dataset_id: int) -> list[Settled]:
    """List the decisions of all runs that still stand, the latest first."""
    columns = (Object.id, Image.id, Review.decision, Review.note, User.name, Review.at)
    with workspace.db.read() as session:
        settled = [
            Settled(*row)
            for finding in finding_names(session, dataset_id) or [0]
            for row in session.execute(
                _standing(session, dataset_id, finding, *columns, Review.finding).join(
                    User, User.id == Review.user_id
                )
            )
        ]
    return sorted(settled, key=lambda each: each.at, reverse=True)


def _state_meant(class_id: int | None) -> State:
    if class_id is None:
        return State.UNCERTAIN
    return State.PRESENT if class_id > 0 else State.ABSENT


def _standing_review(
    session: Session, dataset_id: int, object_id: int, finding: int | None
) -> Review | None:
    query = _standing(session, dataset_id, finding, Review).where(Object.id == object_id)
    review: Review | None = session.scalar(query)
    return review


def _standing(
    session: Session, dataset_id: int, finding: int | None, *columns: Any
) -> Select[*tuple[Any, ...]]:
    """Select the decisions that hold: the class is the same since, and the fix is in place."""
    heirs = follow_merges(session, dataset_id)
    merged = {key: heir.id for key, heir in heirs.items() if key != heir.id}
    finding = heirs[finding].id if finding else 0
    its_class = (
        case(merged, value=Review.class_id, else_=Review.class_id) if merged else Review.class_id
    )
    its_state = Object.findings[str(finding)].as_string()
    return (
        live_objects(dataset_id, *columns)
        .join(Review, Review.object_id == Object.id)
        .where(Review.finding == finding, Object.id.in_(select(Review.object_id)))
        .where(Review.state == its_state if finding else its_class == Object.class_id)
        .where((Review.decision != Decision.EXCLUDED) | (Object.status == Status.EXCLUDED))
        .where(
            (Review.decision != Decision.MASK)
            | Object.mask_digest.is_distinct_from(Review.mask_digest)
        )
    )
