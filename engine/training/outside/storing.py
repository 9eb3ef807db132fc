"""Stores outside scores as a run that has all that a trained one has, but for folds and a model."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.database import insert_rows
from db.errors import UserError
from db.tables import Class, Edit, Job, Prediction, Run, now
from db.words import FINAL, EventKind, JobKind, JobState, Origin, Role, Split, Verdict
from db.workspace import Workspace
from engine.basics.wording import counted, listed, tidy
from engine.datasets.curation.classes import live_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.findings import absence_of
from engine.datasets.curation.grouping import images_without_patient
from engine.datasets.curation.near_copies import find_near_copies
from engine.datasets.curation.snapshots import Example, current_examples, freeze, of_finding
from engine.ml.evaluation.confounding import category_scores, numbered
from engine.platform.people.events import note
from engine.training.confounds import Judged, explanations
from engine.training.hindsight import hindsight
from engine.training.launch import stored_plan
from engine.training.managing import MAX_NAME_LENGTH
from engine.training.methods.registry import SOURCE_ALONE
from engine.training.readiness import data_cautions
from engine.training.recipes.outside import OUTSIDE, OutsideSettings
from engine.training.records import RunInfo, get_run


@dataclass(frozen=True)
class Scores:
    """What one outside model, or reader, says of one finding."""

    finding_id: int
    values: Mapping[int, float]  # by object, from 0 to 1
    settings: OutsideSettings
    notes: Sequence[str] = ()
    among: Collection[int] | None = None  # the objects that it was asked about, if not all


@dataclass
class _Draft:
    """A run before it is stored."""

    classes: list[Class]
    examples: list[Example]
    columns: dict[str, Any]  # of its row
    predictions: list[dict[str, Any]] = field(default_factory=list)


def store_runs(
    workspace: Workspace, dataset: Dataset, each: Sequence[Scores], user_id: int, name: str | None
) -> list[RunInfo]:
    """Store a run for each finding that has a labelled film with a score, all or none of them."""
    if len(name := tidy(name or "")) > MAX_NAME_LENGTH:
        raise UserError(f"A name takes up to {MAX_NAME_LENGTH} characters.")
    find_near_copies(workspace, dataset.id)
    anonymous = set(images_without_patient(workspace, dataset.id))
    with workspace.db.read() as session:
        shared = {"last_edit": session.scalar(select(func.max(Edit.id))) or 0, "name": name or None}
        known = {row.id: row for row in live_classes(session, dataset.id)}
        usable, _ = current_examples(session, dataset.id)
        found = [_draft(session, dataset, known, usable, scores, anonymous) for scores in each]
    if not (drafts := [draft for draft in found if draft]):
        raise UserError(
            "No film has both a score and a label, so there is nothing to judge: label them first."
        )
    if idle := [f'"{known[s.finding_id].name}"' for s, d in zip(each, found, strict=True) if not d]:
        drafts[0].columns["notes"].append(f"No labelled film has a score for {listed(idle, 20)}.")
    with workspace.db.write() as session:
        ended = {"state": JobState.DONE, "progress": 1, "started_at": now(), "ended_at": now()}
        session.add(job := Job(kind=JobKind.TRAIN, dataset_id=dataset.id, options={}, **ended))
        runs = [_store(session, dataset, d, job=job, created_by=user_id, **shared) for d in drafts]
        for run in runs:
            run.lead_id = runs[0].id if len(runs) > 1 else None
            note(
                session, EventKind.RUN, user_id, f"Made run {run.id} of outside scores", dataset.id
            )
    return [get_run(workspace, run.id) for run in runs]


def _draft(
    session: Session,
    dataset: Dataset,
    known: Mapping[int, Class],
    usable: list[Example],
    scores: Scores,
    anonymous: set[int],
) -> _Draft | None:
    finding = known[scores.finding_id]
    examples = of_finding(usable, finding.id) if dataset.has_findings else usable
    present = {example.class_id for example in examples} | {finding.id}
    examples = [e for e in examples if scores.among is None or e.object_id in scores.among]
    if not (scored := [example for example in examples if example.object_id in scores.values]):
        return None
    classes = [row for row in known.values() if row.id in present]
    if dataset.has_findings:
        classes = [finding, absence_of(finding)]
    # With more classes than two, or fewer, the run sets its own first, against all others.
    positive = classes.index(finding) if len(classes) == 2 else 0
    judged = _judged(scored, scores, positive, finding.name)
    unlabelled = len(scores.values) - len(scored)
    left_out = f"Scored, but unlabelled, unsure or excluded: {counted(unlabelled, 'film')}."
    cautions = data_cautions(dataset, scored, anonymous)
    swayed: Counter[str] = Counter()
    for counts in hindsight(session, dataset.id, scored).values():
        swayed.update(asdict(counts) | {"moved": 0})  # roles mean nothing to outside scores
    columns = {
        "settings": scores.settings.model_dump(exclude_unset=True),
        "positive": classes.index(finding),
        "notes": [*scores.notes, *([left_out] if unlabelled else []), *cautions],
        "hindsight": {Role.TEST: dict(swayed), Role.TEACH: {}},
        "findings": [*_own_truth(scores, scored), *explanations(judged)],
    }
    return _Draft(classes, examples, columns, list(_predictions(judged, scores.settings.threshold)))


def _judged(scored: list[Example], scores: Scores, positive: int, name: str) -> Judged:
    values = np.array([scores.values[example.object_id] for example in scored])
    is_positive = np.array([example.class_id == scores.finding_id for example in scored])
    both = np.column_stack([1 - values, values] if positive else [values, 1 - values])
    rows = np.arange(len(scored))
    labels = np.where(is_positive, positive, 1 - positive)
    return Judged(scored, labels, rows, rows, both, {positive: name})


def _own_truth(scores: Scores, scored: Sequence[Example]) -> Iterator[str]:
    read = sum(example.label_origin in (Origin.AGREED, Origin.ADJUDICATED) for example in scored)
    if scores.settings.reader and read:
        yield (
            f"Readers set {read:,} of these {counted(len(scored), 'label')}. A reader who had a "
            "voice in the truth does too well against it, so this is no fair match for a model."
        )


def _predictions(judged: Judged, threshold: float) -> Iterator[dict[str, Any]]:
    (positive,), examples = judged.names, judged.examples
    values = judged.scores[:, positive]
    called = np.where(values >= threshold, positive, 1 - positive)
    methods = {OUTSIDE: (judged.scores, called, threshold)}
    _, sources = numbered([example.detail("source") for example in examples])
    if sources.any() and judged.has_rivals:
        guesses = category_scores(sources, judged.labels, judged.groups)
        methods[SOURCE_ALONE] = guesses, guesses.argmax(axis=1), 0.5
    for method, (scores, answers, middle) in methods.items():
        for example, own, answer in zip(examples, scores.tolist(), answers.tolist(), strict=True):
            room = 1 - middle if answer == positive else middle
            yield {
                "method": method,
                "object_id": example.object_id,
                "image_id": example.image_id,
                "predicted": answer,
                "scores": own,
                # How far it lies beyond the threshold, which puts the surest mistakes first.
                "reliability": abs(own[positive] - middle) / room if room else 1.0,
            }


def _store(session: Session, dataset: Dataset, draft: _Draft, **columns: Any) -> Run:
    snapshot_id = freeze(session, dataset.id, draft.classes, draft.examples)
    run = Run(
        dataset_id=dataset.id,
        snapshot_id=snapshot_id,
        plan_id=stored_plan(session, snapshot_id, OUTSIDE, 0, {}),
        recipe=OUTSIDE,
        main_method=OUTSIDE,
        seed=0,
        chosen_classes=False,
        versions={name: version(name) for name in ("wardlens", "numpy", "scipy")},
        **draft.columns,
        **columns,
    )
    session.add(run)
    session.flush()
    run.snapshot.judged = True
    every = {"run_id": run.id, "fold": FINAL, "split": Split.EXTERNAL, "verdict": Verdict.CHECK}
    insert_rows(session, Prediction, [every | row for row in draft.predictions])
    return run
