"""A model as one file that another workspace can use: safetensors, with JSON in its header."""

import hashlib
import json
from pathlib import Path
from typing import Any, Final, Literal

from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load

from db.errors import UserError
from db.tables import FoldPlan, Job, Run, new_key, now
from db.words import EventKind, JobKind, JobState, Kind
from db.workspace import Workspace
from engine.analysis.results.metrics import load_metrics
from engine.analysis.results.source_tables import warn_of_sources
from engine.analysis.results.summary import SYNTHETIC, summarise
from engine.basics.progress import silent
from engine.basics.wording import tidy
from engine.datasets.curation.classes import ClassFinder, classes_by_name
from engine.datasets.curation.datasets import ensure_dataset, set_has_findings
from engine.datasets.curation.findings import absence_of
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
from engine.training.records import RunInfo, each_finding, get_run, require_model

KEY, CHECKSUM = "wardlens", "sha256"
MAX_MEGABYTES = 200
MAX_BYTES = MAX_MEGABYTES * 2**20
OF_FINDINGS: Final = 2  # the format in which the classes are a finding and its absence
OTHER = "other finding "
NOT_A_MODEL = "That is no Wardlens model file, or it is damaged, or from a newer version."


class ModelCard(BaseModel):
    """All that travels with the numbers. It holds no image, file name or patient."""

    format: Literal[1, 2] = 1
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
    others: list["ModelCard"] = []  # of the findings that were trained with this one


def export_model(workspace: Workspace, run: RunInfo) -> bytes:
    """Pack a run's final model and its card into one file.

    The first of several findings brings the others' cards, and their tensors under a prefix.
    """
    require_model(run)
    parts = each_finding(workspace, run) if run.is_lead else [run]
    (card, first), *others = (_standalone(workspace, part) for part in parts)
    card.others = [each for each, _ in others]
    tensors = first.tensors | {
        f"{OTHER}{place}/{name}": tensor
        for place, (_, saved) in enumerate(others)
        for name, tensor in saved.tensors.items()
    }
    whole, text = Saved(tensors, first.description), card.model_dump_json()
    if len(data := packed(whole, {KEY: text, CHECKSUM: _checksum(whole, text)})) > MAX_BYTES:
        raise UserError(f"Together the models take over {MAX_MEGABYTES} MB: export one finding.")
    return data


def _standalone(workspace: Workspace, run: RunInfo) -> tuple[ModelCard, Saved]:
    saved = read_model(workspace, run.id)
    taught = taught_examples(FeatureStore(workspace), run, saved, silent)
    saved = method_of(run).standalone(workspace, saved, taught)
    card = ModelCard(
        format=OF_FINDINGS if run.finding_id else 1,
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
    )
    return card, saved


def read_model_file(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"That is no Wardlens model file: those are under {MAX_MEGABYTES} MB.")
    return path.read_bytes()


def import_model(
    workspace: Workspace, data: bytes, dataset_name: str | None, user_id: int
) -> RunInfo:
    """Store a model file as a run without results, in a dataset that is created if need be."""
    card, whole = _unpacked(data)
    models = _each_model(card, whole)
    for each, saved in models:
        RunRequest(each.recipe, settings=each.settings).checked_settings(card.kind)
        if "features" in saved.description:
            network_of(saved.description["features"])  # refuses one that this version lacks
    dataset = ensure_dataset(workspace, dataset_name or card.dataset, card.kind, user_id)
    with workspace.db.write() as session:
        set_has_findings(session, dataset.id, card.format == OF_FINDINGS)
        job = Job(
            kind=JobKind.TRAIN,
            dataset_id=dataset.id,
            options={},
            state=JobState.DONE,
            started_at=now(),
            ended_at=now(),
        )
        session.add(job)
        recorder = Recorder(session, dataset.id, user_id, "add class")
        runs = [_add_run(recorder, job, each) for each, _ in models]
        for run, (_, saved) in zip(runs, models, strict=True):
            run.lead_id = runs[0].id if card.others else None
            write_model(workspace, run.id, saved)  # before the commit, which makes the run exist
        hold_model_in_use(session, dataset.id, runs[0].id)
        note(session, EventKind.RUN, user_id, f"Loaded a model as run {runs[0].id}", dataset.id)
    return get_run(workspace, runs[0].id)


def _each_model(card: ModelCard, whole: Saved) -> list[tuple[ModelCard, Saved]]:
    own = {name: tensor for name, tensor in whole.tensors.items() if not name.startswith(OTHER)}
    models = [(card, Saved(own, card.description))]
    for place, other in enumerate(card.others):
        prefix = f"{OTHER}{place}/"
        named = {
            n.removeprefix(prefix): t for n, t in whole.tensors.items() if n.startswith(prefix)
        }
        models.append((other, Saved(named, other.description)))
    return models


def _add_run(recorder: Recorder, job: Job, card: ModelCard) -> Run:
    session, dataset_id, finder = recorder.session, recorder.dataset_id, ClassFinder(recorder)
    names = card.classes[:1] if card.format == OF_FINDINGS else card.classes
    for name in names:
        finder.find_or_create(name)
    named = classes_by_name(session, dataset_id)  # merged ones too, as a merge may be undone
    classes = [named[tidy(name).casefold()] for name in names]
    classes += [absence_of(classes[0])] if card.format == OF_FINDINGS else []
    plan = FoldPlan(snapshot_id=freeze(session, dataset_id, classes, []), scheme=new_key(), seed=0)
    session.add(plan)
    session.flush()
    settings = RunRequest(card.recipe, settings=card.settings).checked_settings(card.kind)
    run = Run(
        **card.model_dump(
            include={"recipe", "positive", "thresholds", "findings", "provenance", "versions"}
        ),
        dataset_id=dataset_id,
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
        created_by=recorder.action.user_id,
    )
    session.add(run)
    session.flush()
    return run


def _how_it_did(workspace: Workspace, run: RunInfo) -> list[str]:
    metrics = load_metrics(workspace, run)
    said = summarise(metrics, metrics.evaluations[0])
    return [
        f'This model was trained in another workspace, on "{run.dataset.name}", and has not been '
        "tested on your images.",
        f"There: {said.headline}",
        *warn_of_sources(metrics.sources),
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
