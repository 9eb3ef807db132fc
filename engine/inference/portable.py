"""A model as one file that another workspace can use: safetensors, with JSON in its header."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load

from db.errors import UserError
from db.tables import FoldPlan, Job, Run, new_key, now
from db.words import EventKind, JobKind, JobState, Kind
from db.workspace import Workspace
from engine.analysis.results.metrics import load_metrics
from engine.analysis.results.summary import SYNTHETIC, summarise
from engine.basics.progress import silent
from engine.basics.wording import tidy
from engine.datasets.curation.classes import ClassFinder, classes_by_name
from engine.datasets.curation.datasets import ensure_dataset
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.snapshots import freeze
from engine.inference.recognition.recogniser import taught_examples
from engine.ml.evaluation.verdicts import Thresholds
from engine.platform.people.events import note
from engine.training.contract import Saved
from engine.training.features import FeatureStore, network_of
from engine.training.managing import hold_model_in_use
from engine.training.model_files import method_of, packed, read_model, write_model
from engine.training.recipes import RunRequest
from engine.training.records import RunInfo, get_run, require_model

KEY, CHECKSUM = "wardlens", "sha256"
MAX_MEGABYTES = 200
NOT_A_MODEL = "That is no Wardlens model file, or it is damaged, or from a newer version."


class ModelCard(BaseModel):
    """All that travels with the numbers. It holds no image, file name or patient."""

    format: Literal[1] = 1
    dataset: str
    kind: Kind
    recipe: str
    settings: dict[str, Any]
    classes: list[str] = Field(min_length=2)
    positive: int | None
    method: str | None
    thresholds: Thresholds | None
    findings: list[str]
    provenance: list[str]
    versions: dict[str, Any] | None
    description: dict[str, Any]


def export_model(workspace: Workspace, run: RunInfo) -> bytes:
    """Pack a run's final model and its card into one file. This loads torch."""
    require_model(run)
    saved = read_model(workspace, run.id)
    taught = taught_examples(FeatureStore(workspace), run, saved, silent)
    saved = method_of(run).standalone(workspace, saved, taught)
    card = ModelCard(
        dataset=run.dataset.name,
        kind=run.dataset.kind,
        recipe=run.recipe,
        settings=run.settings,
        classes=run.classes,
        positive=run.positive,
        method=run.main_method,
        thresholds=run.thresholds,
        findings=run.findings,
        provenance=run.provenance or _how_it_did(workspace, run),
        versions=run.versions,
        description=saved.description,
    ).model_dump_json()
    return packed(saved, {KEY: card, CHECKSUM: _checksum(saved, card)})


def read_model_file(path: Path) -> bytes:
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise UserError(f"That is no Wardlens model file: those are under {MAX_MEGABYTES} MB.")
    return path.read_bytes()


def import_model(
    workspace: Workspace, data: bytes, dataset_name: str | None, user_id: int
) -> RunInfo:
    """Store a model file as a run without results, in a dataset that is created if need be."""
    card, saved = _unpacked(data)
    settings = RunRequest(card.recipe, settings=card.settings).checked_settings(card.kind)
    if "features" in saved.description:
        network_of(saved.description["features"])  # refuses one that this version lacks
    dataset = ensure_dataset(workspace, dataset_name or card.dataset, card.kind, user_id)
    with workspace.db.write() as session:
        finder = ClassFinder(Recorder(session, dataset.id, user_id, "add class"))
        for name in card.classes:
            finder.find_or_create(name)
        named = classes_by_name(session, dataset.id)  # merged ones too, as a merge may be undone
        classes = [named[tidy(name).casefold()] for name in card.classes]
        plan = FoldPlan(
            snapshot_id=freeze(session, dataset.id, classes, []), scheme=new_key(), seed=0
        )
        job = Job(
            kind=JobKind.TRAIN,
            dataset_id=dataset.id,
            options={},
            state=JobState.DONE,
            started_at=now(),
            ended_at=now(),
        )
        session.add_all([plan, job])
        session.flush()
        run = Run(
            **card.model_dump(
                include={"recipe", "positive", "thresholds", "findings", "provenance", "versions"}
            ),
            dataset_id=dataset.id,
            snapshot_id=plan.snapshot_id,
            plan_id=plan.id,
            job_id=job.id,
            settings=settings.model_dump(mode="json"),
            seed=0,
            last_edit=0,
            chosen_classes=False,
            notes=[],
            hindsight={},
            main_method=card.method,
            name="from a file",
            created_by=user_id,
        )
        session.add(run)
        session.flush()
        hold_model_in_use(session, dataset.id, run.id)
        note(session, EventKind.RUN, user_id, f"Loaded a model as run {run.id}", dataset.id)
        write_model(workspace, run.id, saved)  # before the commit, which makes the run exist
    return get_run(workspace, run.id)


def _how_it_did(workspace: Workspace, run: RunInfo) -> list[str]:
    metrics = load_metrics(workspace, run)
    said = summarise(metrics, metrics.evaluations[0])
    return [
        f'This model was trained in another workspace, on "{run.dataset.name}", and has not been '
        "tested on your images.",
        f"There: {said.headline}",
        *filter(None, [said.hindsight, SYNTHETIC if run.dataset.synthetic else None]),
    ]


def _unpacked(data: bytes) -> tuple[ModelCard, Saved]:
    try:
        tensors = load(data)
        # The library reads a header's metadata only from a path.
        metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]
        card = ModelCard.model_validate_json(metadata[KEY])
    except (SafetensorError, KeyError, ValidationError) as error:
        raise UserError(NOT_A_MODEL) from error
    saved = Saved(tensors, card.description)
    if metadata.get(CHECKSUM) != _checksum(saved, metadata[KEY]):
        raise UserError(NOT_A_MODEL)
    return card, saved


def _checksum(saved: Saved, card: str) -> str:
    """Hash the model and its card: with a flipped bit it would load, and answer wrongly."""
    return hashlib.sha256(packed(saved) + card.encode()).hexdigest()
