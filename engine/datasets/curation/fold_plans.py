"""Reads the stored divisions of a dataset into folds."""

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from db.tables import Fold, Run
from db.workspace import Workspace


def latest_folds(workspace: Workspace, dataset_id: int) -> dict[int, int]:
    """Map each object to its fold in the dataset's latest run. Empty before the first."""
    query = (
        select(Run.plan_id)
        .where(Run.dataset_id == dataset_id, exists().where(Fold.plan_id == Run.plan_id))
        .order_by(Run.id.desc())
    )
    with workspace.db.read() as session:
        plan_id = session.scalar(query.limit(1))
        return {} if plan_id is None else stored_folds(session, plan_id)


def stored_folds(session: Session, plan_id: int) -> dict[int, int]:
    """Map each object to the fold in which it is held out."""
    query = select(Fold.object_id, Fold.fold).where(Fold.plan_id == plan_id)
    return {item: fold for item, fold in session.execute(query)}
