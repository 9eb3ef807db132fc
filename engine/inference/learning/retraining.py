"""Trains the next model in one step: as the one in use was, on all that has been taught since."""

from dataclasses import dataclass, replace

from sqlalchemy import select

from db.errors import UserError
from db.tables import Edit, Object
from db.workspace import Workspace
from engine.basics.wording import listed
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.objects import live_objects
from engine.inference.learning.items import different_photos
from engine.inference.learning.lessons import teach_lessons
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import RunInfo, list_runs, model_in_use, newer_model, request_of


@dataclass(frozen=True)
class Models:
    """Where a dataset's models stand."""

    in_use: RunInfo | None
    newer: RunInfo | None  # that waits to be put in use
    latest: RunInfo | None  # the latest run, finished or not

    @property
    def training(self) -> RunInfo | None:
        return self.latest if self.latest and self.latest.job.active else None

    @property
    def failure(self) -> str | None:
        return self.latest.job.error if self.latest else None

    @property
    def sentence(self) -> str:
        if self.in_use is None:
            return "There is no model yet. The first goes into use by itself."
        if self.newer:
            return describe_waiting_model(self.in_use, self.newer)
        return f"Run {self.in_use.id} is the model in use."


@dataclass(frozen=True)
class ItemReadiness:
    id: int
    name: str
    photos: int  # different ones
    needed: int

    @property
    def ready(self) -> bool:
        return self.photos >= self.needed


def describe_waiting_model(present: RunInfo, newer: RunInfo) -> str:
    return (
        f"A newer model waits: run {newer.id}. Run {present.id} stays in use until someone chooses."
    )


def models_of(workspace: Workspace, dataset: Dataset) -> Models:
    latest = next(iter(list_runs(workspace, dataset)), None)
    return Models(model_in_use(workspace, dataset), newer_model(workspace, dataset), latest)


def has_news(workspace: Workspace, dataset: Dataset, models: Models) -> bool:
    """Tell whether any object has been added or changed since the newest model learned."""
    newest = models.newer or models.in_use
    return bool(_classes_taught_since(workspace, dataset, newest.last_edit if newest else 0))


def photos_needed(workspace: Workspace, dataset: Dataset) -> int:
    """Count the different photos that an item needs: one for each fold."""
    return (
        _request(workspace, model_in_use(workspace, dataset)).checked_settings(dataset.kind).folds
    )


def item_readiness(workspace: Workspace, dataset: Dataset) -> list[ItemReadiness]:
    counts, needed = different_photos(workspace, dataset), photos_needed(workspace, dataset)
    return [
        ItemReadiness(row.id, row.name, counts.get(row.id, 0), needed)
        for row in list_classes(workspace, dataset.id)
    ]


def teach_and_train(
    workspace: Workspace, dataset: Dataset, user_id: int, *, keep_back: bool = True
) -> tuple[RunInfo, list[str]]:
    """Let the waiting corrections teach, start a run, and say what was done.

    An item with too few photos waits for a later run, and does not hold this one up.
    """
    if not dataset.traits.has_tables:
        raise UserError("Only a dataset of equipment photos learns from inspections.")
    models = models_of(workspace, dataset)
    if models.training:
        raise UserError(f"Run {models.training.id} is training already. Wait until it has ended.")
    taught = teach_lessons(workspace, dataset, user_id, keep_back=keep_back)
    items = [item for item in item_readiness(workspace, dataset) if item.photos]
    wanted = _wanted_classes(workspace, models.in_use)
    chosen = [item for item in items if wanted is None or item.id in wanted]
    names = tuple(item.name for item in chosen if item.ready)
    if len(names) < 2:
        needed = photos_needed(workspace, dataset)
        raise UserError(f"A model needs two items or more, each with {needed} different photos.")
    request = replace(_request(workspace, models.in_use), classes=names * (len(names) < len(items)))
    run = start_run(workspace, dataset, request, user_id)
    said = [*([taught.sentence] if taught.action_id else []), f"Started run {run.id}."]
    if short := [item.name for item in chosen if not item.ready]:
        said.append(f"It leaves out {listed(short)}, for too few photos.")
    return run, said


def _request(workspace: Workspace, present: RunInfo | None) -> RunRequest:
    return request_of(workspace, present) if present and present.has_results else RunRequest()


def _wanted_classes(workspace: Workspace, present: RunInfo | None) -> set[int | None] | None:
    """If a model has only some classes, add those that were taught since. None stands for all."""
    if present is None or not present.chosen_classes:
        return None
    since = _classes_taught_since(workspace, present.dataset, present.last_edit)
    return {*present.class_ids, *since}


def _classes_taught_since(
    workspace: Workspace, dataset: Dataset, last_edit: int
) -> set[int | None]:
    edited = select(Edit.subject_id).filter_by(subject=Object.__tablename__)
    query = live_objects(dataset.id, Object.class_id).distinct()
    with workspace.db.read() as session:
        return set(session.scalars(query.where(Object.id.in_(edited.where(Edit.id > last_edit)))))
