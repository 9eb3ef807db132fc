"""Starts a run: freezes the data, fixes the folds, and queues the job."""

from dataclasses import asdict, replace
from itertools import product

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.database import insert_rows
from db.errors import UserError
from db.tables import Fold, FoldPlan, Run, Snapshot
from db.words import EventKind, JobKind, Role
from db.workspace import Workspace
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.fold_plans import stored_folds
from engine.datasets.curation.grouping import find_near_copies
from engine.datasets.curation.snapshots import freeze
from engine.platform.jobs import queue
from engine.platform.people.events import note
from engine.training.hindsight import hindsight
from engine.training.readiness import check_readiness
from engine.training.recipes import RECIPES, RunRequest
from engine.training.records import RunInfo, get_run
from engine.training.schemes import deal, plan_name


def start_run(workspace: Workspace, dataset: Dataset, request: RunRequest, user_id: int) -> RunInfo:
    return _start(workspace, dataset, [request], user_id)[0]


def start_grid(
    workspace: Workspace, dataset: Dataset, request: RunRequest, user_id: int
) -> list[RunInfo]:
    """Queue a run for each combination that the recipe's paper compares, on the same folds."""
    recipe = RECIPES[dataset.kind].get(request.recipe)
    if not (axes := recipe and recipe.grid):
        raise UserError("Only the paper recipe has a grid.")
    cells = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return _start(
        workspace,
        dataset,
        [replace(request, settings={**request.settings, **cell}) for cell in cells],
        user_id,
    )


def _start(
    workspace: Workspace, dataset: Dataset, requests: list[RunRequest], user_id: int
) -> list[RunInfo]:
    """Queue runs whose requests differ only in settings that affect neither data nor folds."""
    request, variants = requests[0], [each.checked_settings(dataset.kind) for each in requests]
    find_near_copies(workspace, dataset.id)
    for each in reversed(requests):  # any cell of a grid may be the one that cannot run
        ready = check_readiness(workspace, dataset, each)
        if ready.problems:
            raise UserError(" ".join(ready.problems))
    scheme = plan_name(variants[0])
    with workspace.db.read() as session:
        earlier = _latest_folds(session, dataset, scheme, request.seed)
        swayed = hindsight(session, dataset.id, ready.examples)
    teaching = [example for example in ready.examples if example.role is Role.TEACH]
    folds = deal(teaching, variants[0], request.seed, earlier)

    with workspace.db.write() as session:
        snapshot_id = freeze(session, dataset.id, ready.classes, ready.examples)
        plan_id = _plan(session, snapshot_id, scheme, request.seed, folds)
        runs = [
            Run(
                dataset_id=dataset.id,
                snapshot_id=snapshot_id,
                plan_id=plan_id,
                job_id=queue.add(session, JobKind.TRAIN, dataset.id),
                recipe=request.recipe,
                settings=settings.model_dump(mode="json"),
                seed=request.seed,
                positive=ready.positive,
                last_edit=ready.last_edit,
                chosen_classes=bool(request.classes),
                notes=ready.notes,
                hindsight={role: asdict(counts) for role, counts in swayed.items()},
                created_by=user_id,
            )
            for settings in variants
        ]
        session.add_all(runs)
        session.flush()
        for run in runs:
            run.parent_id = runs[0].id if len(runs) > 1 else None
            note(session, EventKind.RUN, user_id, f"Started run {run.id}", dataset.id)
    return [get_run(workspace, run.id) for run in runs]


def _latest_folds(session: Session, dataset: Dataset, scheme: str, seed: int) -> dict[int, int]:
    plan_id = session.scalar(
        select(FoldPlan.id)
        .join(Snapshot)
        .where(Snapshot.dataset_id == dataset.id, FoldPlan.scheme == scheme, FoldPlan.seed == seed)
        .order_by(FoldPlan.id.desc())
        .limit(1)
    )
    return {} if plan_id is None else stored_folds(session, plan_id)


def _plan(session: Session, snapshot_id: int, scheme: str, seed: int, folds: dict[int, int]) -> int:
    """Reuse the snapshot's fold plan or store one, so the same data and seed give one plan."""
    key = {"snapshot_id": snapshot_id, "scheme": scheme, "seed": seed}
    if (plan_id := session.scalar(select(FoldPlan.id).filter_by(**key))) is not None:
        return plan_id
    plan = FoldPlan(**key)
    session.add(plan)
    session.flush()
    rows = [{"plan_id": plan.id, "object_id": item, "fold": fold} for item, fold in folds.items()]
    insert_rows(session, Fold, rows)
    return plan.id
