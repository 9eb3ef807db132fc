"""Labelling by hand: one class, or the state of a finding."""

from collections.abc import Collection, Iterable

from sqlalchemy import func

from db.errors import UserError
from db.tables import Dataset, Object
from db.words import Origin
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.datasets.curation.catalogue import Flag, catalogue_of
from engine.datasets.curation.classes import ClassFinder, finding_names
from engine.datasets.curation.findings import NOT_READ, State, set_findings
from engine.datasets.curation.history import Done, Recorder, rows_among
from engine.datasets.curation.objects import live_objects


def set_label(
    workspace: Workspace,
    dataset_id: int,
    object_ids: Collection[int],
    label: str | None,
    user_id: int,
    state: State | None = State.PRESENT,
) -> Done:
    """Give objects a class, which is created if it is new, or take their label away.

    Among findings, this sets the `state` of the one that is named, and keeps the others.
    """
    with workspace.db.write() as session:
        ids, query = sorted(set(object_ids)), live_objects(dataset_id, func.count())
        live = (session.scalar(query.where(Object.id.in_(some))) for some in in_batches(ids))
        if sum(filter(None, live)) < len(ids):
            raise UserError("That object has been deleted, so its label was not changed.")
        recorder = Recorder(session, dataset_id, user_id, "label")
        class_id = None if label is None else ClassFinder(recorder).find_or_create(label)
        give_label(recorder, rows_among(session, Object, ids), class_id, state)
        return recorder.done("Saved. Finished runs stay as they were: train again to use it.")


def finding_rows(workspace: Workspace, dataset_id: int) -> list[dict[str, str]]:
    """Count the films in each state of each finding, as a table."""
    catalogue = catalogue_of(workspace, dataset_id)
    films, counts = catalogue.count(Flag.OBJECT), catalogue.count_states()
    with workspace.db.read() as session:
        names = finding_names(session, dataset_id)
    return [
        {"Finding": name}
        | {state.capitalize(): f"{counts[key, state]:,}" for state in State}
        | {NOT_READ.capitalize(): f"{films - sum(counts[key, state] for state in State):,}"}
        for key, name in names.items()
    ]


def give_label(
    recorder: Recorder, rows: Iterable[Object], class_id: int | None, state: State | None
) -> None:
    """Give objects a class, or a finding in a state. Without a class, take all labels away."""
    has_findings = recorder.session.get_one(Dataset, recorder.dataset_id).has_findings
    if not has_findings and state is not State.PRESENT:
        raise UserError("This dataset has one class an image, so a label has no state.")
    for row in rows:
        if class_id is None:
            recorder.change(row, class_id=None, findings=None, label_origin=None)
        elif has_findings:
            set_findings(recorder, row, {class_id: state})
        else:
            recorder.change(row, class_id=class_id, label_origin=Origin.PERSON)
