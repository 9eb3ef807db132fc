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
from engine.basics.batches import in_batches
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.findings import finding_of
from engine.datasets.curation.fold_plans import stored_folds
from engine.datasets.curation.near_copies import find_near_copies
from engine.datasets.curation.snapshots import digest_of, freeze
from engine.platform.jobs import queue
from engine.platform.people.events import note
from engine.training.findings import count_patients, fits_folds, shared_folds, too_few
from engine.training.hindsight import hindsight
from engine.training.readiness import Readiness, Stock, check_readiness, groups_needed, take_stock
from engine.training.recipes import RECIPES, RunRequest
from engine.training.records import RunInfo, get_run
from engine.training.schemes import deal, plan_name
from engine.training.settings import Settings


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
    if dataset.has_findings and request.positive is None and len(requests) > 1:
        raise UserError("The paper's grid is for one finding: name it as the positive class.")
    find_near_copies(workspace, dataset.id)
    stock = take_stock(workspace, dataset, request)
    for each in reversed(requests):  # any cell of a grid may be the one that cannot run
        ready = check_readiness(workspace, dataset, each, stock)
        if ready.problems:
            raise UserError(" ".join(ready.problems))
    scheme = plan_name(variants[0])
    with workspace.db.read() as session:
        earlier = _latest_folds(session, dataset, scheme, request.seed)
    if dataset.has_findings:
        folds = _deal_findings(dataset, stock, variants[0], request.seed, earlier)
        parts, untrained = _each_finding(workspace, dataset, request, stock, ready, folds)
    else:
        teaching = [example for example in ready.examples if example.role is Role.TEACH]
        folds, parts, untrained = deal(teaching, variants[0], request.seed, earlier), [ready], {}
    with workspace.db.read() as session:
        swayed = [hindsight(session, dataset.id, part.examples) for part in parts]
    digests = [digest_of(part.classes, part.examples) for part in parts]

    with workspace.db.write() as session:
        jobs = [queue.add(session, JobKind.TRAIN, dataset.id) for _ in variants]
        runs = []
        for part, counts, digest in zip(parts, swayed, digests, strict=True):
            snapshot_id = freeze(session, dataset.id, part.classes, part.examples, digest)
            own = {e.object_id: folds[e.object_id] for e in part.examples if e.role is Role.TEACH}
            plan_id = stored_plan(session, snapshot_id, scheme, request.seed, own)
            runs += [
                Run(
                    dataset_id=dataset.id,
                    snapshot_id=snapshot_id,
                    plan_id=plan_id,
                    job_id=job_id,
                    recipe=request.recipe,
                    settings=settings.model_dump(mode="json"),
                    seed=request.seed,
                    positive=part.positive,
                    last_edit=part.last_edit,
                    chosen_classes=bool(request.classes),
                    notes=part.notes,
                    hindsight={role: asdict(each) for role, each in counts.items()},
                    untrained={str(key): why for key, why in untrained.items()} or None,
                    created_by=user_id,
                )
                for job_id, settings in zip(jobs, variants, strict=True)
            ]
        session.add_all(runs)
        session.flush()
        for run in runs:
            run.parent_id = runs[0].id if len(variants) > 1 else None
            run.lead_id = runs[0].id if dataset.has_findings and ready.positive is None else None
        for run in (started := runs[: len(variants)]):
            note(session, EventKind.RUN, user_id, f"Started run {run.id}", dataset.id)
    return [get_run(workspace, run.id) for run in started]


def _deal_findings(
    dataset: Dataset, stock: Stock, settings: Settings, seed: int, earlier: dict[int, int]
) -> dict[int, int]:
    """Deal by all findings that could be trained, so that the folds are the same whichever are."""
    films, ids = stock.apart, [row.id for row in stock.known]
    patients, needed = count_patients(films, ids), groups_needed(dataset, settings)
    enough = [key for key in ids if not too_few(patients, key, needed)]
    return shared_folds(films, enough, settings, seed, earlier)


def _each_finding(
    workspace: Workspace,
    dataset: Dataset,
    request: RunRequest,
    stock: Stock,
    ready: Readiness,
    folds: dict[int, int],
) -> tuple[list[Readiness], dict[int, str]]:
    """Pick the films for each finding's run, and say why each other finding gets none."""
    parts, untrained = [], dict(ready.untrained)
    for row in ready.classes if ready.positive is None else ready.classes[:1]:
        try:
            part = check_readiness(workspace, dataset, replace(request, positive=row.name), stock)
            if part.problems:
                raise UserError(" ".join(part.problems))
            if not fits_folds(part.examples, folds, request.checked_settings(dataset.kind)):
                raise UserError("Too few patients: nearly all of one class are in the same fold.")
            parts.append(part)
        except UserError as error:
            untrained[row.id] = str(error)
    if not parts:
        raise UserError(untrained[ready.classes[0].id])
    return parts, untrained


def _latest_folds(session: Session, dataset: Dataset, scheme: str, seed: int) -> dict[int, int]:
    """Read the latest plan. Each finding's holds only the films read for it, so join those."""
    plans = (
        select(FoldPlan.id, Snapshot.class_ids)
        .join(Snapshot)
        .where(Snapshot.dataset_id == dataset.id, FoldPlan.scheme == scheme, FoldPlan.seed == seed)
        .order_by(FoldPlan.id)
    )
    latest = {finding_of(class_ids): plan_id for plan_id, class_ids in session.execute(plans)}
    folds: dict[int, int] = {}
    for plan_id in sorted(latest.values()):
        folds |= stored_folds(session, plan_id)
    return folds


def stored_plan(
    session: Session, snapshot_id: int, scheme: str, seed: int, folds: dict[int, int]
) -> int:
    """Reuse the snapshot's fold plan or store one, so the same data and seed give one plan."""
    key = {"snapshot_id": snapshot_id, "scheme": scheme, "seed": seed}
    if (plan_id := session.scalar(select(FoldPlan.id).filter_by(**key))) is not None:
        return plan_id
    plan = FoldPlan(**key)
    session.add(plan)
    session.flush()
    for some in in_batches(folds):
        rows = [{"plan_id": plan.id, "object_id": item, "fold": folds[item]} for item in some]
        insert_rows(session, Fold, rows)
    return plan.id
