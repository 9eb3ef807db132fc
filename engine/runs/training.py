"""The training job: hands a run's snapshot to its recipe, and stores what comes back."""

import platform
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from sqlalchemy import delete, insert, select

from db.tables import Curve, Prediction, Run
from db.words import FINAL, Kind, Role
from db.workspace import Workspace
from engine.curation.snapshots import thaw
from engine.evaluation.baselines import by_category_alone
from engine.evaluation.confounding import numbered
from engine.features import FeatureStore
from engine.heads.opinions import Opinions
from engine.jobs import queue
from engine.jobs.queue import JobInfo
from engine.progress import Progress, part
from engine.runs.contract import NEVER_TEACHES, Fitted, LearningCurve, Prepared, Training
from engine.runs.findings import confounds
from engine.runs.judging import at_sensitivity, cutoffs_of, thresholds_of
from engine.runs.model_files import method_of, write_model
from engine.runs.prediction_rows import prediction_rows
from engine.runs.raw_photos import Detection, detect
from engine.runs.recipes import SOURCE_ALONE, FilmSettings, Scheme
from engine.runs.records import RunInfo, get_run, stored_folds
from engine.runs.schemes import models_of

LIBRARIES = ("wardlens", "torch", "timm", "numpy", "scipy", "scikit-learn")


def run_training_job(workspace: Workspace, job: JobInfo, progress: Progress) -> dict[str, Any]:
    with workspace.db.read() as session:
        run_id = session.scalars(select(Run.id).where(Run.job_id == job.id)).one()
    run = get_run(workspace, run_id)
    training, detections = prepare_training(workspace, run, progress)
    prepared = method_of(run).prepare(training, progress)
    models = _fit_all(run, training, prepared, progress)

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
            session.execute(insert(Prediction).execution_options(render_nulls=True), rows)
            stored = session.get_one(Run, run.id)
            stored.snapshot.judged = True
            for name, value in outcome.items():
                setattr(stored, name, value)
    return {"objects": len(training.examples), "features_extracted": prepared.features_extracted}


def prepare_training(
    workspace: Workspace, run: RunInfo, progress: Progress
) -> tuple[Training[Any], list[Detection]]:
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
    )
    return training, detections


def _fit_all(
    run: RunInfo, training: Training[Any], prepared: Prepared, progress: Progress
) -> dict[int, Fitted]:
    teaching = [example for example in training.examples if example.role is Role.TEACH]
    folds = {training.examples[r].object_id: int(training.folds[r]) for r in training.taught(FINAL)}
    wanted = models_of(teaching, folds, training.settings)
    if run.scheme is not Scheme.HOLDOUT:
        wanted.append(FINAL)
    models = {}
    for place, model in enumerate(wanted):
        name = "the final model" if model == FINAL else run.model_name(model).lower()
        share = part(progress, place / len(wanted), (place + 1) / len(wanted))
        report = partial(share, f"Training {name}")
        report(0)
        models[model] = _completed(training, model, prepared.fit(model, report))
    if run.scheme is Scheme.HOLDOUT:  # as in the paper, a tested model is the one that is kept
        first = models[wanted[0]]
        tests = training.folds[training.judged(wanted[0])] == NEVER_TEACHES
        models[FINAL] = replace(first, answers={m: o[tests] for m, o in first.answers.items()})
    return models


def _completed(training: Training[Any], model: int, fitted: Fitted) -> Fitted:
    """With what every model of films has: the user's threshold, and the source as a rival."""
    if not isinstance(training.settings, FilmSettings):
        return fitted
    if training.settings.sensitivity is not None:
        fitted = at_sensitivity(training, fitted, training.settings.sensitivity)
    _, sources = numbered([example.detail("source") for example in training.examples])
    if len(set(sources[training.taught(FINAL)])) < 2:
        return fitted
    scores = by_category_alone(sources, training.labels, training.taught(model), training.n_classes)
    guesses = Opinions.by_margin(scores[training.judged(model)])
    return replace(fitted, answers=fitted.answers | {SOURCE_ALONE: guesses})
