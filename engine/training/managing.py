"""Naming, choosing and deleting runs. None of it touches a run's figures."""

import shutil

from sqlalchemy import delete, select, update

from db.errors import UserError
from db.tables import Curve, Prediction, Run
from db.words import EventKind, UserRole
from db.workspace import Workspace
from engine.basics.wording import tidy
from engine.platform.people.events import note
from engine.training.model_files import model_folder
from engine.training.records import RunInfo, require_model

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
        session.execute(
            update(Run).filter_by(id=run.id).values(name=name or None, remark=remark or None)
        )


def put_in_use(workspace: Workspace, run: RunInfo, user_id: int, *, in_use: bool = True) -> None:
    """Make this its dataset's model. With `in_use` false, the newest run is the model again."""
    require_model(run)
    what = f"Put run {run.id} in use" if in_use else f"Took run {run.id} out of use"
    with workspace.db.write() as session:
        note(session, EventKind.RUN, user_id, what, run.dataset.id)
        chosen = Run.id == run.id if in_use else False
        session.execute(update(Run).filter_by(dataset_id=run.dataset.id).values(in_use=chosen))


def delete_run(workspace: Workspace, run: RunInfo, user_id: int) -> None:
    """Delete a run. Its snapshot and folds stay, so that later runs keep their folds."""
    if run.job.active:
        raise UserError(f"Run {run.id} has not ended: cancel it first.")
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        note(session, EventKind.RUN, user_id, f"Deleted run {run.id}", run.dataset.id)
        siblings = select(Run.id).where(Run.parent_id == run.id, Run.id != run.id).order_by(Run.id)
        heir = session.scalar(siblings.limit(1))
        session.execute(update(Run).filter_by(parent_id=run.id).values(parent_id=heir))
        for table in (Prediction, Curve):
            session.execute(delete(table).filter_by(run_id=run.id))
        session.execute(delete(Run).filter_by(id=run.id))
    shutil.rmtree(model_folder(workspace, run.id), ignore_errors=True)
