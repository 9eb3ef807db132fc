"""Going back. An undo is itself an action, so it can be undone, and nothing leaves the history."""

from collections import Counter
from typing import Any

from sqlalchemy import Enum, select

from db.errors import UserError
from db.tables import Action, Class, Edit, Image, Object
from db.workspace import Workspace
from engine.datasets.curation.classes import live_classes
from engine.datasets.curation.history import Done, Recorder

SUBJECTS: dict[str, type[Class] | type[Image] | type[Object]] = {
    table.__tablename__: table for table in (Class, Image, Object)
}


def undo_action(workspace: Workspace, dataset_id: int, action_id: int, user_id: int) -> Done:
    with workspace.db.write() as session:
        action = session.get(Action, action_id)
        if action is None or action.dataset_id != dataset_id:
            raise UserError("There is no such action in this dataset.")
        recorder = Recorder(session, dataset_id, user_id, "undo")
        kept = revert(recorder, action)
        rest = (
            f" {kept:,} of its changes had been changed again since, and were left." if kept else ""
        )
        return recorder.done(f"Undone.{rest}")


def revert(recorder: Recorder, action: Action) -> int:
    """Take an action back, but for what has been changed again since. Returns how much that is."""
    session = recorder.session
    recorder.action.undoes_id = action.id
    kept = 0
    edits = select(Edit).where(Edit.action_id == action.id).order_by(Edit.id.desc())
    for edit in session.scalars(edits).all():
        row: Any = session.get_one(SUBJECTS[edit.subject], edit.subject_id)
        if isinstance(row, Class) and "dataset_id" in edit.after:
            continue  # a class that the action created stays, as other labels may be on their way
        if row.erased or any(getattr(row, name) != edit.after[name] for name in edit.before):
            kept += 1
        else:
            set_columns(recorder, row, edit.before)
    check_class_names(recorder)
    return kept


def set_columns(recorder: Recorder, row: Any, stored: dict[str, Any]) -> None:
    """Set values as the history holds them. A label brings its class back from the bin."""
    values = {
        name: kind.enum_class(value)
        if isinstance(kind := row.__table__.c[name].type, Enum) and kind.enum_class and value
        else value
        for name, value in stored.items()
    }
    recorder.change(row, **values)
    if isinstance(row, Object) and row.class_id is not None and not row.deleted:
        its_class = recorder.session.get_one(Class, row.class_id)
        if its_class.erased:
            recorder.change(row, class_id=None, label_origin=None)
        else:
            recorder.change(its_class, deleted=False)


def check_class_names(recorder: Recorder) -> None:
    names = Counter(
        row.name.casefold() for row in live_classes(recorder.session, recorder.dataset_id)
    )
    if twice := [name for name, count in names.items() if count > 1]:
        raise UserError(
            f'That would make two classes called "{twice[0]}": rename the present one first.'
        )
