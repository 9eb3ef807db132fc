"""Asking for a dataset check, and reading the latest."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.tables import Action, Edit, Image, Job, Object
from db.words import Author, JobKind, JobState, UserRole
from db.workspace import Workspace
from engine.analysis.audit.concerns import Check
from engine.analysis.audit.confounds import SUBJECTS
from engine.analysis.results.tables import Rows, written
from engine.basics.batches import in_batches
from engine.datasets.curation.classes import count_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.file_names import file_names
from engine.datasets.curation.findings import State, Stored, states_of
from engine.datasets.curation.objects import HAS_LABEL, live_objects
from engine.datasets.curation.snapshots import NOT_RECORDED
from engine.platform.jobs import queue


@dataclass(frozen=True)
class Checked:
    check: Check
    at: datetime
    outdated: bool  # by edits since


@dataclass(frozen=True)
class MapPoint:
    image_id: int
    x: float
    y: float
    label: str
    colour: int
    source: str


def start_check(workspace: Workspace, dataset: Dataset) -> int:
    """Queue a check, unless one is waiting, and return its job's id. Anyone may ask."""
    waiting = select(Job.id).filter_by(
        dataset_id=dataset.id, kind=JobKind.AUDIT, state=JobState.QUEUED
    )
    with workspace.db.write(UserRole.VIEWER) as session:
        return session.scalar(waiting) or queue.add(session, JobKind.AUDIT, dataset.id)


def latest_check(workspace: Workspace, dataset: Dataset) -> Checked | None:
    query = select(Job).filter_by(dataset_id=dataset.id, kind=JobKind.AUDIT, state=JobState.DONE)
    with workspace.db.read() as session:
        if (job := session.scalar(query.order_by(Job.id.desc()).limit(1))) is None:
            return None
        check = Check.model_validate(job.result)
        outdated = check.last_change != last_change(session, dataset.id)
        return Checked(check, job.ended_at or job.created_at, outdated)


def last_change(session: Session, dataset_id: int) -> tuple[int, int]:
    """Find the latest action and edit: an erasure has no edit, and an import is one action.

    A model's suggestions, checklists and keys do not count, since none of them is checked.
    """
    ours = (
        Action.dataset_id == dataset_id,
        Action.author == Author.PERSON,
        Action.verb.not_in(("save checklist", "delete checklist", "set key")),
    )
    action = session.scalar(select(func.max(Action.id)).where(*ours)) or 0
    # Asked for each action, so that an import's many edits are not read.
    latest = select(func.max(Edit.id)).where(Edit.action_id == Action.id).scalar_subquery()
    edit = session.scalar(select(func.max(latest)).select_from(Action).where(*ours))
    return action, edit or 0


def map_points(workspace: Workspace, dataset: Dataset, check: Check) -> list[MapPoint]:
    """List the points of a check's map, with the classes and sources that they have now."""
    places = {object_id: (x, y) for object_id, x, y in check.points}
    columns = (Object.id, Image.id, Object.class_id, Object.findings, Image.source)
    query = live_objects(dataset.id, *columns).where(HAS_LABEL).order_by(Object.id)
    classes = {row.id: row for row in count_classes(workspace, dataset.id)}

    def named(class_id: int | None, findings: Stored) -> tuple[str, int]:
        """Give the class, or of a film's findings the rarest."""
        present = [key for key, state in states_of(findings).items() if state is State.PRESENT]
        rows = [classes[key] for key in (class_id, *present) if key in classes]
        row = min(rows, key=lambda row: row.objects, default=None)
        return (row.name, row.colour) if row else ("None present", len(classes))

    with workspace.db.read() as session:
        return [
            MapPoint(image_id, *places[key], *named(class_id, findings), source or NOT_RECORDED)
            for some in in_batches(places)
            for key, image_id, class_id, findings, source in session.execute(
                query.where(Object.id.in_(some))
            )
        ]


def measurement_rows(check: Check) -> Rows:
    return [
        {
            "Alone": SUBJECTS[each.of],
            "Tells best": each.label or "",
            "From the rest, as AUROC": written("auroc", each.tells_label)
            if each.label
            else "does not vary",
            "The images reveal it, as AUROC": written("auroc", each.told_by_images)
            if each.label and each.of != "border"
            else "",
        }
        for each in check.measurements
    ]


def check_json(workspace: Workspace, check: Check) -> dict[str, Any]:
    """Write a check as JSON, with file names and an entry for each set of copies."""
    names = file_names(workspace, {i for concern in check.concerns for i in concern.image_ids})
    return {
        "objects": check.objects,
        "findings": [
            concern.model_dump(exclude={"sets"})
            | {"files": [names[i] for i in dict.fromkeys(each) if i in names]}
            for concern in check.concerns
            for each in concern.sets
        ],
        "measurements": [measurement.model_dump() for measurement in check.measurements],
    }
