"""The training job: hands a run's snapshot to its recipe, and stores what comes back."""

import platform
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from sqlalchemy import delete, select

from db.database import insert_rows
from db.tables import Curve, Prediction, Run
from db.words import FINAL, Kind
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.fold_plans import stored_folds
from engine.datasets.curation.snapshots import thaw
from engine.ml.checkpoints.store import CheckpointStore
from engine.ml.evaluation.baselines import by_category_alone
from engine.ml.evaluation.confounding import numbered
from engine.ml.heads.predictions import Predictions
from engine.platform.jobs import queue
from engine.platform.jobs.queue import JobInfo
from engine.training.confounds import confounds
from engine.training.contract import NEVER_TEACHES, Fitted, LearningCurve, PreparedMethod, Training
from engine.training.features import FeatureStore
from engine.training.model_files import method_of, write_model
from engine.training.parts import Parts
from engine.training.prediction_rows import prediction_rows
from engine.training.raw_photos import MatchedDetection, detect
from engine.training.recipes import SOURCE_ALONE
from engine.training.records import RunInfo, get_run
from engine.training.schemes import models_of
from engine.training.settings import FilmSettings, Scheme
from engine.training.verdicts import at_sensitivity, cutoffs_of, thresholds_of

LIBRARIES = ("wardlens", "torch", "timm", "numpy", "scipy", "scikit-learn")
WAIT_SECONDS = 0.5


def run_training_job(workspace: Workspace, job: JobInfo, progress: Progress) -> dict[str, Any]:
    run, parts = _run_of(workspace, job.id), Parts(workspace, job, job)
    training, detections = prepare_training(workspace, run, progress, parts.epochs)
    prepared = method_of(run).prepare(training, progress)
    wanted = _wanted(run, training)
    queue.call_for_help(workspace, job, most=len(wanted) - 1)
    while not _fit_what_is_free(run, training, prepared, parts, progress):
        time.sleep(WAIT_SECONDS)  # for other workers, or for the news that one of them is gone
    models = {model: parts.finished(model) for model in wanted}
    if run.scheme is Scheme.HOLDOUT:  # as in the paper, a tested model is the one that is kept
        first = models[wanted[0]]
        tests = training.folds[training.eval_rows(wanted[0])] == NEVER_TEACHES
        models[FINAL] = replace(first, answers={m: o[tests] for m, o in first.answers.items()})

    # Review finds an object's nearest examples by these, whatever the recipe learned from.
    FeatureStore(workspace).of([example.region for example in training.examples], progress)
    progress("Judging the answers", 1)
    films = run.dataset.kind is Kind.RADIOGRAPH
    findings = confounds(training, models, run.classes) if films else []
    thresholds = {m: thresholds_of(training, models, m, confounded=bool(findings)) for m in models}
    rows = list(prediction_rows(run, training, models, thresholds, detections))
    outcome = {
        "main_method": next(iter(models[FINAL].answers)),
        "findings": findings,
        "thresholds": (final := thresholds[FINAL]) and asdict(final),
        "cutoffs": {
            m: cutoffs_of(training, f.validation) for m, f in models.items() if f.validation
        },
        "versions": {name: version(name) for name in LIBRARIES}
        | {"python": platform.python_version()},
    }
    write_model(workspace, run.id, models[FINAL].saved)
    with workspace.db.write() as session:
        if queue.change(session, job, stage="Saving the results"):
            # An earlier attempt may have got this far before it was cut short.
            session.execute(delete(Prediction).where(Prediction.run_id == run.id))
            insert_rows(session, Prediction, rows)
            stored = session.get_one(Run, run.id)
            stored.snapshot.judged = True
            for name, value in outcome.items():
                setattr(stored, name, value)
    return {"objects": len(training.examples), "features_extracted": prepared.features_extracted}


def run_helping_job(workspace: Workspace, job: JobInfo, progress: Progress) -> dict[str, Any]:
    """Fits some of another job's models. Whatever it leaves undone, that job does itself."""
    assert job.parent_id
    run = _run_of(workspace, job.parent_id)
    parts = Parts(workspace, run.job, job)
    training, _ = prepare_training(workspace, run, progress, parts.epochs)
    _fit_what_is_free(run, training, method_of(run).prepare(training, progress), parts, progress)
    return {}


def prepare_training(
    workspace: Workspace,
    run: RunInfo,
    progress: Progress,
    checkpoints: Callable[[int], CheckpointStore],
) -> tuple[Training[Any], list[MatchedDetection]]:
    with workspace.db.read() as session:
        row = session.get_one(Run, run.id)
        examples, folds = thaw(session, row.snapshot), stored_folds(session, row.plan_id)
    detections = detect(workspace, examples, progress) if run.settings.get("raw_photos") else []

    def show_curve(curve: LearningCurve) -> None:
        if curve.fold != FINAL:
            with workspace.db.write() as session:
                session.merge(Curve(run_id=run.id, repeat=0, **asdict(curve)))

    training = Training(
        workspace=workspace,
        examples=examples,
        labels=np.array([run.class_ids.index(example.class_id) for example in examples]),
        regions=[item.region for item in examples] + [item.region for item in detections],
        folds=np.array(
            [folds.get(e.object_id, NEVER_TEACHES) for e in examples]
            + [NEVER_TEACHES] * len(detections)
        ),
        n_classes=len(run.classes),
        positive=run.positive,
        settings=run.checked_settings,
        seed=run.seed,
        show_curve=show_curve,
        checkpoints=checkpoints,
    )
    return training, detections


def _run_of(workspace: Workspace, job_id: int) -> RunInfo:
    with workspace.db.read() as session:
        run_id = session.scalars(select(Run.id).where(Run.job_id == job_id)).one()
    return get_run(workspace, run_id)


def _wanted(run: RunInfo, training: Training[Any]) -> list[int]:
    rows = training.train_rows(FINAL)
    folds = {training.examples[row].object_id: int(training.folds[row]) for row in rows}
    tested = models_of([training.examples[row] for row in rows], folds, training.settings)
    return tested if run.scheme is Scheme.HOLDOUT else [*tested, FINAL]


def _fit_what_is_free(
    run: RunInfo,
    training: Training[Any],
    prepared: PreparedMethod,
    parts: Parts,
    progress: Progress,
) -> bool:
    """Says whether all of the run's models are then finished."""
    wanted = _wanted(run, training)

    def report(stage: str, done: float) -> None:
        progress(stage, (sum(map(parts.is_finished, wanted)) + done) / len(wanted))

    for model in filter(parts.take, wanted):
        stage = f"Training {'the final model' if model == FINAL else run.model_name(model).lower()}"
        report(stage, 0)
        fitted = _completed(training, model, prepared.fit(model, partial(report, stage)))
        parts.finish(model, fitted, is_kept=model == (FINAL if FINAL in wanted else wanted[0]))
    if not (complete := all(map(parts.is_finished, wanted))):
        report("Waiting for another worker's share", 0)
    return complete


def _completed(training: Training[Any], model: int, fitted: Fitted) -> Fitted:
    """With what every model of films has: the user's threshold, and the source as a rival."""
    if not isinstance(training.settings, FilmSettings):
        return fitted
    if training.settings.sensitivity is not None:
        fitted = at_sensitivity(training, fitted, training.settings.sensitivity)
    _, sources = numbered([example.detail("source") for example in training.examples])
    if len(set(sources[training.train_rows(FINAL)])) < 2:
        return fitted
    scores = by_category_alone(
        sources, training.labels, training.train_rows(model), training.n_classes
    )
    guesses = Predictions.by_margin(scores[training.eval_rows(model)])
    return replace(fitted, answers=fitted.answers | {SOURCE_ALONE: guesses})
