"""Looking runs up."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Class, Curve, Fold, Run
from db.words import JobState
from db.workspace import Workspace
from engine.curation.datasets import Dataset, get_dataset
from engine.evaluation.verdicts import Thresholds
from engine.jobs import queue
from engine.jobs.queue import JobInfo
from engine.runs.contract import LearningCurve
from engine.runs.recipes import BACKBONES
from engine.wording import moment

MAX_ID = 2**31 - 1


@dataclass(frozen=True)
class RunInfo:
    id: int
    dataset: Dataset
    job: JobInfo
    recipe: str
    settings: dict[str, Any]
    seed: int
    classes: list[str]
    class_ids: list[int]
    colours: list[int]
    positive: int | None  # a place in `classes`
    notes: list[str]
    main_method: str | None
    versions: dict[str, Any] | None
    thresholds: Thresholds | None
    parent_id: int | None  # the first run of its grid
    created_at: datetime

    @property
    def description(self) -> str:
        return (
            f"{moment(self.created_at)} · {self.recipe}{self.variant} recipe · "
            f"{len(self.classes)} classes"
        )

    @property
    def variant(self) -> str:
        if self.recipe != "paper":
            return ""
        shape = "" if self.settings["shape"] else ", no shape"
        return f" ({BACKBONES[self.settings['backbone']]}, {self.settings['shots']}-shot{shape})"

    @property
    def positive_name(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]


def get_run(workspace: Workspace, run_id: int) -> RunInfo:
    with workspace.db.read() as session:
        row = session.get(Run, run_id) if 0 < run_id <= MAX_ID else None
        if row is None:
            raise UserError(f"There is no run {run_id} in this workspace.")
        return _info(session, row)


def require_results(run: RunInfo) -> None:
    if run.job.state is not JobState.DONE:
        why = {
            JobState.FAILED: f"it failed. {run.job.error}",
            JobState.CANCELLED: "it was cancelled.",
        }
        raise UserError(
            f"Run {run.id} has no results: {why.get(run.job.state, 'it has not finished.')}"
        )


def list_runs(workspace: Workspace, dataset: Dataset) -> list[RunInfo]:
    """Newest first."""
    query = select(Run).where(Run.dataset_id == dataset.id).order_by(Run.id.desc())
    with workspace.db.read() as session:
        return [_info(session, row) for row in session.scalars(query)]


def training_queue(workspace: Workspace) -> list[RunInfo]:
    """The runs of all datasets that are waiting or under way, in their order."""
    query = select(Run).join(Run.job).where(queue.IS_ACTIVE).order_by(Run.job_id)
    with workspace.db.read() as session:
        return [_info(session, row) for row in session.scalars(query)]


def learning_curves(workspace: Workspace, run_id: int) -> list[LearningCurve]:
    query = select(Curve).where(Curve.run_id == run_id).order_by(Curve.method, Curve.fold)
    with workspace.db.read() as session:
        return [
            LearningCurve(
                **{field.name: getattr(row, field.name) for field in fields(LearningCurve)}
            )
            for row in session.scalars(query)
        ]


def latest_folds(workspace: Workspace, dataset_id: int) -> dict[int, int]:
    """From object to its fold in the dataset's latest run. Empty before the first."""
    query = select(Run.plan_id).where(Run.dataset_id == dataset_id).order_by(Run.id.desc())
    with workspace.db.read() as session:
        plan_id = session.scalar(query.limit(1))
        return {} if plan_id is None else stored_folds(session, plan_id)


def stored_folds(session: Session, plan_id: int) -> dict[int, int]:
    """From object to the fold in which it is held out."""
    query = select(Fold.object_id, Fold.fold).where(Fold.plan_id == plan_id)
    return {item: fold for item, fold in session.execute(query)}


def _info(session: Session, row: Run) -> RunInfo:
    return RunInfo(
        id=row.id,
        dataset=get_dataset(session, row.dataset_id),
        job=queue.info(row.job),
        recipe=row.recipe,
        settings=row.settings,
        seed=row.seed,
        classes=row.snapshot.class_names,
        colours=[session.get_one(Class, key).colour for key in row.snapshot.class_ids],
        class_ids=row.snapshot.class_ids,
        parent_id=row.parent_id,
        thresholds=Thresholds(**row.thresholds) if row.thresholds else None,
        positive=row.positive,
        notes=row.notes,
        main_method=row.main_method,
        versions=row.versions,
        created_at=row.created_at,
    )
