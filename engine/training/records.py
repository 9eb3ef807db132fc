"""Looking runs up."""

from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session, aliased

from db.errors import UserError
from db.tables import Class, Curve, Job, Run, Snapshot
from db.words import FINAL, JobState, Role
from db.workspace import Workspace
from engine.basics.wording import counted, listed, moment, tidy
from engine.datasets.curation.classes import current_classes
from engine.datasets.curation.datasets import Dataset, find_dataset, get_dataset
from engine.ml.evaluation.verdicts import Thresholds
from engine.platform.jobs import queue
from engine.platform.jobs.queue import JobInfo
from engine.training.contract import LearningCurve
from engine.training.hindsight import Hindsight
from engine.training.methods.registry import TWIN
from engine.training.recipes import RECIPES, RunRequest
from engine.training.recipes.outside import NO_MODEL, OUTSIDE, OUTSIDE_RECIPE
from engine.training.recipes.recipe import Recipe
from engine.training.settings import Scheme, Settings

MAX_ID = 2**31 - 1
# A run of several findings is listed once, by the first of them.
STANDS_ALONE = func.coalesce(Run.lead_id, Run.id) == Run.id
_of_its_job = aliased(Run)  # the run itself, and those of the findings that are trained with it
IS_FINISHED = (Job.state == JobState.DONE) | ~exists().where(
    _of_its_job.job_id == Job.id, _of_its_job.main_method.is_(None)
)
HAS_MODEL = IS_FINISHED & (Run.recipe != OUTSIDE)

STORED_THRESHOLDS = TypeAdapter[Thresholds | None](Thresholds | None)


class Part(NamedTuple):
    """One finding of a run of several. It is a run of its own, with two classes."""

    run_id: int
    class_id: int
    name: str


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
    last_edit: int
    chosen_classes: bool  # by the user, and so not simply all that there were
    colours: list[int]
    positive: int | None  # a place in `classes`
    notes: list[str]
    hindsight: dict[Role, Hindsight]
    main_method: str | None
    is_finished: bool  # its model and answers are stored. Its job may go on, to add the rivals'
    findings: list[str]  # to be said first, wherever its figures or its answers are shown
    versions: dict[str, Any] | None
    thresholds: Thresholds | None
    cutoffs: dict[int, list[list[float]]]  # by model, class and percent of sensitivity
    parent_id: int | None  # the first run of its grid
    provenance: list[str] | None  # of a model that was trained in another workspace
    name: str | None
    remark: str | None
    in_use: bool
    created_at: datetime
    # Of a run of several findings: all of them, itself too, and why each other one was left out.
    parts: list[Part] = field(default_factory=list)
    untrained: dict[int, str] = field(default_factory=dict)

    @property
    def lead_id(self) -> int | None:
        """The number that stands for all the findings that were trained with it."""
        return self.parts[0].run_id if self.parts else None

    @property
    def is_lead(self) -> bool:
        return self.lead_id == self.id

    @property
    def alone(self) -> "RunInfo":
        """The same run, standing for its own finding only."""
        return replace(self, parts=[])

    @property
    def finding_id(self) -> int | None:
        """The finding that it tells from its absence, where a film has several."""
        return self.class_ids[0] if self.dataset.has_findings else None

    @property
    def title(self) -> str:
        finding = self.positive_name if self.finding_id and not self.is_lead else None
        words = (f"Run {self.id}", finding, self.name, "in use" if self.in_use else None)
        return " · ".join(filter(None, words))

    @property
    def description(self) -> str:
        size = (
            counted(len(self.parts), "finding") if self.is_lead else f"{len(self.classes)} classes"
        )
        if self.is_outside:
            kind = "a reader's answers" if self.settings.get("reader") else "outside scores"
            size = size if self.is_lead else f"for {self.positive_name}"
        else:
            kind = f"{self.recipe}{self.variant} recipe"
        return f"{moment(self.created_at)} · {kind} · {size}"

    @property
    def is_outside(self) -> bool:
        """Whether its scores were made elsewhere, so that it has no folds and no model."""
        return self.recipe == OUTSIDE

    def place_of(self, class_id: int) -> int:
        """Find a label among its classes. Outside scores set one class against all the others."""
        return self.class_ids.index(class_id) if class_id in self.class_ids else 1

    @property
    def variant(self) -> str:
        words = self.checked_settings.variant
        return f" ({', '.join(words)})" if words else ""

    @property
    def definition(self) -> Recipe:
        return OUTSIDE_RECIPE if self.is_outside else RECIPES[self.dataset.kind][self.recipe]

    @property
    def positive_name(self) -> str | None:
        return None if self.positive is None else self.classes[self.positive]

    @property
    def checked_settings(self) -> Settings:
        return self.definition.settings.model_validate(self.settings)

    @property
    def scheme(self) -> Scheme:
        return self.checked_settings.scheme

    @property
    def fold_noun(self) -> str:
        return "repeat" if self.scheme is Scheme.HOLDOUT else "fold"

    @property
    def cautions(self) -> list[str]:
        """What must be said wherever its model is used."""
        return [*self.findings, *(self.provenance or ())]

    @property
    def has_results(self) -> bool:
        return self.is_finished and self.provenance is None

    def model_name(self, model: int) -> str:
        return "Final model" if model == FINAL else f"{self.fold_noun.capitalize()} {model}"


def get_run(workspace: Workspace, run_id: int) -> RunInfo:
    with workspace.db.read() as session:
        row = session.get(Run, run_id) if 0 < run_id <= MAX_ID else None
        if row is None:
            raise UserError(f"There is no run {run_id} in this workspace.")
        return _info(session, row)


def require_results(run: RunInfo) -> None:
    _require_finished(run)
    if run.provenance is not None:
        raise UserError(
            f"Run {run.id} was trained in another workspace, so it has a model but no results."
        )


def require_model(run: RunInfo) -> None:
    _require_finished(run)
    if run.is_outside:
        raise UserError(f"Run {run.id} {NO_MODEL}.")


def _require_finished(run: RunInfo) -> None:
    if not run.is_finished:
        why = {
            JobState.FAILED: f"it failed. {run.job.error}",
            JobState.CANCELLED: "it was cancelled.",
        }
        raise UserError(
            f"Run {run.id} has no results: {why.get(run.job.state, 'it has not finished.')}"
        )


def list_runs(workspace: Workspace, dataset: Dataset) -> list[RunInfo]:
    """List a dataset's runs, newest first."""
    query = select(Run).where(Run.dataset_id == dataset.id, STANDS_ALONE).order_by(Run.id.desc())
    with workspace.db.read() as session:
        return [_info(session, row) for row in session.scalars(query)]


def each_finding(workspace: Workspace, run: RunInfo) -> list[RunInfo]:
    """List the runs of all findings that were trained with this one. Any other run is alone."""
    return [get_run(workspace, part.run_id) for part in run.parts] or [run]


def run_of_finding(workspace: Workspace, run: RunInfo, name: str) -> RunInfo:
    """Find the part of a run that is about one finding, by its name then or now."""
    now = current_classes(workspace, run.dataset.id)
    wanted = {key for key, row in now.items() if row.name.casefold() == tidy(name).casefold()}
    parts = run.parts or [Part(run.id, run.class_ids[run.positive or 0], run.positive_name or "")]
    for part in parts:
        if part.name.casefold() == tidy(name).casefold() or part.class_id in wanted:
            return get_run(workspace, part.run_id)
    if why := next((why for key, why in run.untrained.items() if key in wanted), None):
        raise UserError(f'Run {run.id} did not train "{name}". {why}')
    known = listed([part.name or "none" for part in parts], 20)
    raise UserError(f'Run {run.id} has no finding "{name}": it has {known}.')


def models_query(dataset_id: int) -> Select[Run]:
    """Select the runs that have a model: the one in use first, and then the newest."""
    finished = select(Run).join(Run.job).where(HAS_MODEL, STANDS_ALONE)
    return finished.where(Run.dataset_id == dataset_id).order_by(Run.in_use.desc(), Run.id.desc())


def usable_models(workspace: Workspace, dataset: Dataset) -> list[RunInfo]:
    """List the runs that have a model: the one in use first, and then the newest."""
    with workspace.db.read() as session:
        return [_info(session, row) for row in session.scalars(models_query(dataset.id))]


def model_in_use(workspace: Workspace, dataset: Dataset) -> RunInfo | None:
    """Find the model that answers for a dataset. None until its first run has finished."""
    with workspace.db.read() as session:
        row = session.scalar(models_query(dataset.id).limit(1))
        return _info(session, row) if row else None


def newer_model(workspace: Workspace, dataset: Dataset) -> RunInfo | None:
    """Find the newest model, if it is newer than the one in use and so waits for a decision."""
    with workspace.db.read() as session:
        rows = session.scalars(models_query(dataset.id).limit(2)).all()
        return _info(session, rows[1]) if len(rows) == 2 and rows[1].id > rows[0].id else None


def find_model(workspace: Workspace, name: str) -> RunInfo:
    """Find a run by its number, or by the name of a dataset that has a model in use."""
    if name.isascii() and name.isdigit() and len(name) < 20:
        return get_run(workspace, int(name))
    if not (model := model_in_use(workspace, find_dataset(workspace, name))):
        raise UserError(f'No run of "{name}" has finished yet: train one first.')
    return model


def request_of(workspace: Workspace, run: RunInfo, **settings: Any) -> RunRequest:
    """Build the request that repeats a run, with its classes as now named or merged."""
    current = current_classes(workspace, run.dataset.id)
    names = {key: current[key].name for key in run.class_ids if key in current}
    positive = None if run.positive is None else names.get(run.class_ids[run.positive])
    if run.parts:
        chosen = [*(part.class_id for part in run.parts), *run.untrained]
        names, positive = {key: current[key].name for key in chosen if key in current}, None
    classes = tuple(dict.fromkeys(names.values())) if run.chosen_classes else ()
    return RunRequest(run.recipe, classes, positive, run.seed, run.settings | settings)


def training_queue(workspace: Workspace) -> list[RunInfo]:
    """List the runs of all datasets that are waiting or under way, in their order."""
    query = select(Run).join(Run.job).where(queue.IS_ACTIVE, STANDS_ALONE).order_by(Run.job_id)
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


def main_curves(workspace: Workspace, run: RunInfo) -> list[LearningCurve]:
    """List the curves of what learned from the images, without those of Twin heads."""
    return [c for c in learning_curves(workspace, run.id) if not c.method.startswith(TWIN)]


def _info(session: Session, row: Run) -> RunInfo:
    colours = dict(
        session.execute(select(Class.id, Class.colour).filter_by(dataset_id=row.dataset_id)).all()
    )
    class_ids, names, positive = _classes(row)
    return RunInfo(
        id=row.id,
        dataset=get_dataset(session, row.dataset_id),
        job=queue.info(row.job),
        recipe=row.recipe,
        settings=row.settings,
        seed=row.seed,
        classes=names,
        colours=[colours[abs(key)] + (key < 0) for key in class_ids],
        class_ids=class_ids,
        parent_id=row.parent_id,
        thresholds=STORED_THRESHOLDS.validate_python(row.thresholds or None),
        cutoffs={int(model): each for model, each in (row.cutoffs or {}).items()},
        positive=positive,
        notes=row.notes,
        last_edit=row.last_edit,
        chosen_classes=row.chosen_classes,
        hindsight={Role(role): Hindsight(**counts) for role, counts in row.hindsight.items()},
        main_method=row.main_method,
        is_finished=bool(session.scalar(select(IS_FINISHED).where(Job.id == row.job_id))),
        findings=row.findings or [],
        provenance=row.provenance,
        name=row.name,
        remark=row.remark,
        in_use=row.in_use,
        versions=row.versions,
        created_at=row.created_at,
        parts=_parts(session, row.lead_id) if row.lead_id else [],
        untrained={int(key): why for key, why in (row.untrained or {}).items()},
    )


def _classes(row: Run) -> tuple[list[int], list[str], int | None]:
    """Give a run's classes and its positive one. Outside scores always have two."""
    ids, names, positive = row.snapshot.class_ids, row.snapshot.class_names, row.positive
    if row.recipe != OUTSIDE or positive is None or len(ids) == 2:
        return ids, names, positive
    return [ids[positive], -ids[positive]], [names[positive], f"Not {names[positive]}"], 0


def _parts(session: Session, lead_id: int) -> list[Part]:
    query = select(Run.id, Snapshot.class_ids, Snapshot.class_names).join(Run.snapshot)
    rows = session.execute(query.where(Run.lead_id == lead_id).order_by(Run.id))
    return [Part(run_id, ids[0], names[0]) for run_id, ids, names in rows]
