"""Turns a run's fitted models into its verdicts, notes, model file and stored predictions."""

import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib.metadata import version
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from db.database import insert_rows
from db.errors import UserError
from db.tables import Job, Prediction, Run
from db.words import FINAL
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.progress import Progress
from engine.ml.heads.predictions import Predictions
from engine.platform.jobs import queue
from engine.training.confounds import confounds
from engine.training.contract import NEVER_TEACHES, Fitted, Saved, Training
from engine.training.features import FeatureStore
from engine.training.kits import fit_kit, with_kit
from engine.training.managing import hold_model_in_use
from engine.training.model_files import write_model
from engine.training.prediction_rows import held_out_source_rows, prediction_rows
from engine.training.raw_photos import MatchedDetection
from engine.training.records import RunInfo
from engine.training.settings import Scheme
from engine.training.sizes import notes_on_size
from engine.training.sources import Refit, notes_on_sources
from engine.training.verdicts import cutoffs_of, thresholds_of

LIBRARIES = ("wardlens", "torch", "timm", "onnxruntime", "numpy", "scipy", "scikit-learn")
ROWS_A_WRITE = 50_000  # since every other writer waits meanwhile


def store_results(
    run: RunInfo,
    training: Training[Any],
    models: dict[int, Fitted],
    refit: Refit | None,
    detections: list[MatchedDetection],
    progress: Progress,
) -> None:
    """Store all that a run shows. Nothing reads its predictions before the last write here."""
    workspace, models = training.workspace, _with_final(training, models)
    # Review finds an object's nearest examples by these, whatever the recipe learned from.
    regions = training.regions[: len(training.examples)]
    FeatureStore(workspace).of(regions, progress, dtype=np.float16)
    progress("Judging the answers", 1)
    findings = confounds(training, models, run.classes) if run.dataset.traits.has_patients else []
    thresholds = {m: thresholds_of(training, models, m, confounded=bool(findings)) for m in models}
    notes = notes_on_size(training, models, run.classes)
    notes += notes_on_sources(training, models[FINAL], refitted=refit is not None)
    outcome = {
        "main_method": next(iter(models[FINAL].answers)),
        "findings": findings,
        "notes": list(dict.fromkeys(run.notes + notes)),
        "thresholds": (final := thresholds[FINAL]) and asdict(final),
        "cutoffs": {
            m: cutoffs_of(training, f.validation) for m, f in models.items() if f.validation
        },
        "versions": {name: version(name) for name in LIBRARIES}
        | {"python": platform.python_version()},
    }
    saved = models[FINAL].saved
    if run.dataset.traits.has_tables:
        saved = with_kit(saved, fit_kit(training, FINAL))
    write_model(workspace, run.id, saved)

    rows = prediction_rows(run, training, models, thresholds, detections)
    if refit:
        away = held_out_source_rows(run, training, refit, progress, confounded=bool(findings))
        rows = chain(rows, away)
    with _writing(workspace, run) as session:  # an earlier start may have got this far
        session.execute(delete(Prediction).filter_by(run_id=run.id))
    for some in in_batches(rows, ROWS_A_WRITE):
        with _writing(workspace, run) as session:
            session.connection().execute(insert(Prediction), some)
    with _writing(workspace, run) as session:
        hold_model_in_use(session, run.dataset.id, run.id)
        stored = session.get_one(Run, run.id)
        stored.snapshot.judged = True
        for name, value in outcome.items():
            setattr(stored, name, value)


def store_rivals(
    run: RunInfo, training: Training[Any], answers: Mapping[int, dict[str, Predictions]]
) -> None:
    """Add each model's rivals to results that are shown already, and so all in one write."""
    models = _with_final(training, {m: Fitted(each, Saved({}, {})) for m, each in answers.items()})
    rows = list(prediction_rows(run, training, models, dict.fromkeys(models), []))
    earlier = delete(Prediction).where(Prediction.method.in_(set(chain(*answers.values()))))
    with _writing(training.workspace, run) as session:
        session.execute(earlier.filter_by(run_id=run.id))
        insert_rows(session, Prediction, rows)


def _with_final(training: Training[Any], models: dict[int, Fitted]) -> dict[int, Fitted]:
    """As in the paper, a run with a held-out part keeps its first tested model as the final one."""
    if training.settings.scheme is not Scheme.HOLDOUT:
        return models
    number, first = next(iter(models.items()))
    tests = training.folds[training.eval_rows(number)] == NEVER_TEACHES
    answers = {method: each[tests] for method, each in first.answers.items()}
    return models | {FINAL: replace(first, answers=answers)}


@contextmanager
def _writing(workspace: Workspace, run: RunInfo) -> Iterator[Session]:
    with workspace.db.write() as session:
        if not session.scalar(select(queue.IS_ACTIVE).where(Job.id == run.job.id)):
            raise UserError("The run was cancelled.")
        yield session
