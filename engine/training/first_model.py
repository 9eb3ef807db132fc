"""The stored model from which an adapted run starts."""

from collections.abc import Sequence

import numpy as np

from db.errors import UserError
from db.tables import Run
from db.words import Role
from db.workspace import Workspace
from engine.datasets.curation.classes import current_classes
from engine.datasets.curation.snapshots import Example, thaw
from engine.training.contract import Saved
from engine.training.model_files import read_model
from engine.training.records import RunInfo, each_finding, get_run, require_model
from engine.training.settings import AdaptedSettings, FrozenFilmSettings


def model_to_adapt(workspace: Workspace, run: RunInfo, local: Sequence[Example]) -> Saved | None:
    """Read the model that a run adapts, if it adapts one, with the classes in this run's order."""
    if not isinstance(settings := run.checked_settings, AdaptedSettings):
        return None
    first = get_run(workspace, settings.from_run)
    require_model(first)
    if not isinstance(first.checked_settings, FrozenFilmSettings):
        raise UserError(f"Run {first.id} is of the {first.recipe} recipe, which cannot be adapted.")
    now = current_classes(workspace, first.dataset.id)
    for part in each_finding(workspace, first):
        own = [now[key].id if key in now else 0 for key in part.class_ids]
        if sorted(own) == sorted(run.class_ids):
            _refuse_a_leak(workspace, part, local)
            saved = read_model(workspace, part.id)
            order = [own.index(key) for key in run.class_ids]
            head = {name: np.take(each, order, -1) for name, each in saved.part("head").items()}
            return Saved.of(saved.description, head=head, novelty=saved.part("novelty"))
    raise UserError(f"The classes have changed since run {first.id}: train again, and adapt that.")


def _refuse_a_leak(workspace: Workspace, first: RunInfo, local: Sequence[Example]) -> None:
    with workspace.db.read() as session:
        examples = thaw(session, session.get_one(Run, first.id).snapshot)
    taught = {example.picture_digest for example in examples if example.role is Role.TEACH}
    if any(example.picture_digest in taught for example in local):
        raise UserError(f"Run {first.id} has learned from these films, so they cannot test it.")
