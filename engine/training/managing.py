"""Naming, choosing and deleting runs. None of it touches a run's figures."""

import shutil

from sqlalchemy import ColumnElement, delete, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from db.errors import UserError
from db.tables import Curve, Inspection, Prediction, Run
from db.words import EventKind, UserRole
from db.workspace import Workspace
from engine.basics.wording import tidy
from engine.platform import derived
from engine.platform.people.events import note
from engine.training.model_files import model_folder
from engine.training.records import RunInfo, models_query, require_model

MAX_NAME_LENGTH, MAX_REMARK_LENGTH = 60, 2000


def annotate_run(workspace: Workspace, run: RunInfo, name: str | None, remark: str | None) -> None:
    """Set a run's name and remark. None keeps what is there, and an empty text removes it."""
    name = run.name or "" if name is None else tidy(name)
    remark = run.remark or "" if remark is None else tidy(remark)
    if len(name) > MAX_NAME_LENGTH or len(remark) > MAX_REMARK_LENGTH:
        raise UserError(
            f"A name takes up to {MAX_NAME_LENGTH} characters, and a note {MAX_REMARK_LENGTH:,}."
        )
    with workspace.db.write() as session:
        rows = update(Run).where(_with_its_findings(run.id))
        session.execute(rows.values(name=name or None, remark=remark or None))


def put_in_use(workspace: Workspace, run: RunInfo, user_id: int) -> None:
    """Make this the model that answers for its dataset, until another is chosen."""
    require_model(run)
    with workspace.db.write() as session:
        if session.get(Run, run.id) is None:
            raise UserError(f"Run {run.id} has been deleted meanwhile.")
        note(session, EventKind.RUN, user_id, f"Put run {run.id} in use", run.dataset.id)
        _mark_in_use(session, run.dataset.id, run.id)


def hold_model_in_use(session: Session, dataset_id: int, arriving: int | None = None) -> None:
    """Keep the model on which inspections rely, so that an `arriving` one waits for a decision.

    Where nobody has inspected or chosen, the newest model is the one in use.
    """
    if not session.scalar(select(exists().where(Inspection.dataset_id == dataset_id))):
        return
    present = session.scalar(models_query(dataset_id).where(Run.id != arriving).limit(1))
    if chosen := present.id if present else arriving:
        _mark_in_use(session, dataset_id, chosen)


def _mark_in_use(session: Session, dataset_id: int, run_id: int) -> None:
    rows = update(Run).filter_by(dataset_id=dataset_id)
    session.execute(rows.values(in_use=_with_its_findings(run_id)))


def _with_its_findings(run_id: int) -> ColumnElement[bool]:
    """Whether a row is this run, or that of a finding which was trained together with it."""
    own = aliased(Run)
    lead = select(func.coalesce(own.lead_id, own.id)).where(own.id == run_id).scalar_subquery()
    return func.coalesce(Run.lead_id, Run.id) == lead


def delete_run(workspace: Workspace, run: RunInfo, user_id: int) -> None:
    """Delete a run, with all its findings. If its model was in use, the newest takes its place.

    Its snapshot and folds stay, so that later runs keep their folds.
    """
    if run.job.active:
        raise UserError(f"Run {run.id} has not ended: cancel it first.")
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        note(session, EventKind.RUN, user_id, f"Deleted run {run.id}", run.dataset.id)
        siblings = select(Run.id).where(Run.parent_id == run.id, Run.id != run.id).order_by(Run.id)
        heir = session.scalar(siblings.limit(1))
        session.execute(update(Run).filter_by(parent_id=run.id).values(parent_id=heir))
        ids = session.scalars(select(Run.id).where(_with_its_findings(run.id))).all()
        for table in (Prediction, Curve):
            session.execute(delete(table).where(table.run_id.in_(ids)))
        session.execute(delete(Run).where(Run.id.in_(ids)))
        hold_model_in_use(session, run.dataset.id)
    for run_id in ids:
        shutil.rmtree(model_folder(workspace, run_id), ignore_errors=True)
        derived.forget(workspace, f"run-{run_id}-*")
