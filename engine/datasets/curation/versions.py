"""One object's history, and going back to a version in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Action, Class, Edit, Object, User
from db.words import Author, Origin, Status
from db.workspace import Workspace
from engine.datasets.curation.classes import follow_merges
from engine.datasets.curation.findings import State, states_of
from engine.datasets.curation.history import Done, Recorder
from engine.datasets.curation.undo import set_columns, settle_clashes


@dataclass(frozen=True)
class Version:
    """An object as one edit left it."""

    edit_id: int
    who: str
    at: datetime
    verb: str
    description: str
    mask_digest: str | None


def restore_object(workspace: Workspace, object_id: int, edit_id: int, user_id: int) -> Done:
    with workspace.db.write() as session:
        row = session.get_one(Object, object_id)
        recorder = Recorder(session, row.image.dataset_id, user_id, "restore")
        restore_version(recorder, row, edit_id)
        return recorder.done("Restored that version.")


def restore_version(recorder: Recorder, row: Object, edit_id: int) -> None:
    states = {edit.id: state for edit, _, _, state in _states(recorder.session, row.id)}
    if edit_id not in states:
        raise UserError("That version is not in this object's history.")
    set_columns(recorder, row, states[edit_id])
    settle_clashes(recorder)


def object_history(workspace: Workspace, object_id: int) -> list[Version]:
    """List an object's versions, the newest first."""
    with workspace.db.read() as session:
        versions = [
            Version(
                edit.id,
                "a model" if action.author is Author.MODEL else user,
                action.at,
                action.verb,
                _describe(session, state),
                state["mask_digest"],
            )
            for edit, action, user, state in _states(session, object_id)
        ]
    return versions[::-1]


def _states(session: Session, object_id: int) -> Iterator[tuple[Edit, Action, str, dict[str, Any]]]:
    query = (
        select(Edit, Action, User.name)
        .join(Action, Action.id == Edit.action_id)
        .join(User)
        .where(Edit.subject == Object.__tablename__, Edit.subject_id == object_id)
        .order_by(Edit.id)
    )
    state: dict[str, Any] = {"findings": None}  # which an older history does not hold
    for edit, action, user in session.execute(query).all():
        state = state | edit.after
        yield edit, action, user, state


def _describe(session: Session, state: dict[str, Any]) -> str:
    if state["deleted"]:
        return "Deleted"
    label = _class_name(session, state["class_id"]) if state["class_id"] else "No label"
    if findings := states_of(state["findings"]):
        names = {key: _class_name(session, key) for key in findings}
        shown = [f"{names[k]} {each}" for k, each in findings.items() if each is not State.ABSENT]
        absent = len(findings) - len(shown)
        label = ", ".join([*shown, f"{absent} absent"] if absent else shown)
    masks = {
        Origin.SUGGESTED: "suggested mask",
        Origin.ACCEPTED: "accepted mask",
        Origin.PERSON: "drawn mask",
        Origin.IMPORTED: "imported mask",
    }
    parts = [
        f"{label} (began as a suggestion)" if state["label_origin"] == Origin.ACCEPTED else label,
        masks.get(state["mask_origin"]),
        state["status"] if state["status"] != Status.ACTIVE else None,
        state["note"] and f'"{state["note"]}"',
    ]
    return ", ".join(filter(None, parts))


def _class_name(session: Session, class_id: int) -> str:
    """Name the class that restoring this label would give."""
    row = session.get_one(Class, class_id)
    heir = follow_merges(session, row.dataset_id)[class_id] if row.deleted else row
    was = f" (was {row.name})" if row.name and heir is not row else ""
    return (heir.name or "An erased class") + was
