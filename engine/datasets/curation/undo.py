"""Going back. An undo is itself an action, so it can be undone, and nothing leaves the history."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Enum, exists, select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Action, Checklist, Class, Edit, Image, Object
from db.words import Origin
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.datasets.curation.classes import follow_merges, free_digit, live_classes, retire_class
from engine.datasets.curation.findings import as_stored, state_is, states_of, with_heirs
from engine.datasets.curation.history import Done, Recorder, rows_among

SUBJECTS: dict[str, Any] = {
    table.__tablename__: table for table in (Checklist, Class, Image, Object)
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
    """Take an action back. Returns how many of its edits were left, having been changed since."""
    session = recorder.session
    recorder.action.undoes_id = action.id
    heirs = follow_merges(session, recorder.dataset_id)
    kept = 0
    for edit, row in _edits_to_revert(session, action):
        if isinstance(row, Class) and "dataset_id" in edit.after:
            continue  # a class that the action created stays, as other labels may be on their way
        before, after = (_followed(values, heirs) for values in (edit.before, edit.after))
        now = {name: getattr(row, name) for name in before}
        if now == before:
            continue
        if not row.erased and before.keys() - {"label_origin"} == {"findings"}:
            kept += not _revert_findings(recorder, row, before, after, heirs)
        elif row.erased or any(value != after[name] for name, value in now.items()):
            kept += 1
        elif isinstance(row, Class):
            kept += not _revert_class(recorder, row, before, heirs)
            heirs = follow_merges(session, recorder.dataset_id)
        else:
            set_columns(recorder, row, before)
    settle_clashes(recorder)
    return kept


def set_columns(recorder: Recorder, row: Any, stored: dict[str, Any]) -> None:
    """Set values as the history holds them.

    A label follows its class's merge, and brings a deleted class back from the bin.
    """
    values: dict[str, Any] = {
        name: kind.enum_class(value)
        if isinstance(kind := row.__table__.c[name].type, Enum) and kind.enum_class and value
        else value
        for name, value in stored.items()
    }
    class_id = values.get("class_id", getattr(row, "class_id", None))
    if class_id and recorder.session.get_one(Class, class_id).deleted:
        heir = follow_merges(recorder.session, recorder.dataset_id)[class_id]
        if heir.erased:
            values |= {"class_id": None, "label_origin": None}
        else:
            values["class_id"] = heir.id
            recorder.change(heir, deleted=False)
    if findings := values.get("findings"):
        heirs = follow_merges(recorder.session, recorder.dataset_id)
        values["findings"] = as_stored(with_heirs(states_of(findings), heirs))
    recorder.change(row, **values)


def settle_clashes(recorder: Recorder) -> None:
    """Refuse what came back if its name is taken, and give it another key if its key is."""
    session, dataset_id = recorder.session, recorder.dataset_id
    classes = live_classes(session, dataset_id)
    lists = select(Checklist.name).filter_by(dataset_id=dataset_id, deleted=False)
    names = {"classes": [row.name for row in classes], "checklists": [*session.scalars(lists)]}
    for noun, among in names.items():
        counts = Counter(map(str.casefold, among))
        if twice := [name for name, count in counts.items() if count > 1]:
            raise UserError(
                f'That would make two {noun} called "{twice[0]}": rename the present one first.'
            )
    edited = select(Edit.subject_id).filter_by(
        action_id=recorder.action.id, subject=Class.__tablename__
    )
    came_back = set(session.scalars(edited))
    holders = {row.digit: row for row in sorted(classes, key=lambda row: row.id not in came_back)}
    for row in classes:
        if row.digit and holders[row.digit] is not row:
            recorder.change(row, digit=free_digit(session, dataset_id))


def _edits_to_revert(session: Session, action: Action) -> Iterator[tuple[Any, Any]]:
    """Yield an action's edits, the latest first, each with its row. They are read in batches.

    But a class leaves the bin before its labels return, and enters it after they go.
    """
    ids = session.scalars(select(Edit.id).filter_by(action_id=action.id).order_by(Edit.id.desc()))
    query = select(Edit.subject, Edit.subject_id, Edit.before, Edit.after)
    query = query.filter_by(action_id=action.id).order_by(Edit.id.desc())
    is_of_class = Edit.subject == Class.__tablename__

    def with_rows(edits: Sequence[Any]) -> list[tuple[Any, Any]]:
        rows: dict[tuple[str, int], Any] = {
            (name, row.id): row
            for name, table in SUBJECTS.items()
            for row in rows_among(
                session, table, {e.subject_id for e in edits if e.subject == name}
            )
        }
        return [(edit, rows[edit.subject, edit.subject_id]) for edit in edits]

    batches = [(some[-1], some[0]) for some in in_batches(ids)]
    of_classes = session.execute(query.where(is_of_class)).all()
    yield from with_rows([edit for edit in of_classes if not edit.before.get("deleted")])
    for ends in batches:
        others = query.where(Edit.id.between(*ends), ~is_of_class)
        yield from with_rows(session.execute(others).all())
    yield from with_rows([edit for edit in of_classes if edit.before.get("deleted")])


def _followed(values: dict[str, Any], heirs: dict[int, Class]) -> dict[str, Any]:
    return values | {"class_id": heirs[key].id} if (key := values.get("class_id")) else values


def _revert_findings(
    recorder: Recorder,
    row: Object,
    before: dict[str, Any],
    after: dict[str, Any],
    heirs: dict[int, Class],
) -> bool:
    """Set back each finding that the edit changed. False if one has been changed again since."""
    old, new, now = map(states_of, (before["findings"], after["findings"], row.findings))
    changed = {key for key in old | new if old.get(key) not in (new.get(key), now.get(key))}
    free = {key for key in changed if now.get(key) == new.get(key)}
    states = {key: state for key, state in now.items() if key not in free}
    states |= {key: old[key] for key in free & old.keys()}
    origin = before.get("label_origin") if states == old else None
    findings = as_stored(with_heirs(states, heirs))
    origin = Origin(origin or row.label_origin or Origin.PERSON) if findings else None
    recorder.change(row, findings=findings, label_origin=origin)
    return free == changed


def _revert_class(
    recorder: Recorder, row: Class, before: dict[str, Any], heirs: dict[int, Class]
) -> bool:
    """Set a class's columns back. False if it cannot return to the bin, being needed since."""
    if not before.get("deleted"):
        return recorder.change(row, **before)
    into = heirs.get(before.get("merged_into", row.merged_into) or 0)
    has_labels = select(exists().where((Object.class_id == row.id) | ~state_is(row.id, None)))
    if (into is row or into.deleted) if into else recorder.session.scalar(has_labels):
        return False
    retire_class(recorder, row, into)
    return True
