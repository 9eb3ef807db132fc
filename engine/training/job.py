"""The training job: hands a run's snapshot to its recipe, and stores what comes back."""

import platform
from collections.abc import Callable
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import numpy as np
from pydantic import BaseModel
from sqlalchemy import delete, select

from db.database import insert_rows
from db.tables import Curve, Job, Prediction, Run
from db.words import FINAL
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.fold_plans import stored_folds
from engine.datasets.curation.snapshots import thaw
from engine.ml.checkpoints.store import CheckpointStore
from engine.ml.evaluation.baselines import by_category_alone
from engine.ml.evaluation.confounding import numbered
from engine.ml.heads.predictions import Predictions
from engine.platform.jobs import queue
from engine.training.checkpoints import RunCheckpoints
from engine.training.confounds import confounds
from engine.training.contract import NEVER_TEACHES, Fitted, LearningCurve, PreparedMethod, Training
from engine.training.features import FeatureStore, forget_stale_features
from engine.training.finder import Finder
from engine.training.first_model import model_to_adapt
from engine.training.kits import fit_kit, with_kit
from engine.training.managing import hold_model_in_use
from engine.training.methods.registry import SOURCE_ALONE
from engine.training.model_files import method_of, write_model
from engine.training.outlines import Outliner
from engine.training.prediction_rows import held_out_source_rows, prediction_rows
from engine.training.raw_photos import MatchedDetection, detect
from engine.training.records import RunInfo
from engine.training.schemes import models_of
from engine.training.settings import FilmSettings, Scheme
from engine.training.sizes import notes_on_size
from engine.training.sources import Refit, notes_on_sources, sources_to_hold_out
from engine.training.verdicts import at_sensitivity, cutoffs_of, thresholds_of

LIBRARIES = ("wardlens", "torch", "timm", "numpy", "scipy", "scikit-learn")


class TrainingResult(BaseModel):
    objects: int
    features_extracted: int


class TrainingJob:
    """A run's tasks, one for each model. A model comes out the same in any process."""

    def __init__(self, workspace: Workspace, run: RunInfo, progress: Progress) -> None:
        self._run, self._progress = run, progress
        self._kept = RunCheckpoints(workspace, run)
        self._training, self._detections = prepare_training(
            workspace, self._run, progress, self._kept.epochs
        )
        self._wanted = _wanted(self._run, self._training)
        self._prepared: PreparedMethod | None = None

    def advance(self, model: int | None) -> TrainingResult | list[int]:
        """Fit one model. Given none, name those that are missing, or else store the results."""
        missing = [each for each in self._wanted if not self._kept.is_finished(each)]
        if missing and model is None:
            self._prepare()  # fills the feature cache once, before other workers join in
            return missing
        if model is not None:
            if model in missing:
                self._fit(model)
            return []
        models = {each: self._kept.finished(each) for each in self._wanted}
        refit = self._prepare().refit if sources_to_hold_out(self._training) else None
        _store_results(self._run, self._training, models, refit, self._detections, self._progress)
        if self._kept.extracted:  # as after an update that has replaced a network
            forget_stale_features(self._training.workspace)
        return TrainingResult(
            objects=len(self._training.examples), features_extracted=self._kept.extracted
        )

    def _prepare(self) -> PreparedMethod:
        if self._prepared is None:
            self._prepared = method_of(self._run).prepare(self._training, self._progress)
            self._kept.note_extracted(self._prepared.features_extracted)
        return self._prepared

    def _fit(self, model: int) -> None:
        prepared, wanted, kept = self._prepare(), self._wanted, self._kept
        name = "the final model" if model == FINAL else self._run.model_name(model).lower()

        def report(done: float) -> None:
            share = (sum(map(kept.is_finished, wanted)) + done) / len(wanted)
            self._progress(f"Training {name}", share)

        report(0)
        fitted = _completed(self._training, model, prepared.fit(model, report))
        kept.finish(model, fitted, is_kept=model == (FINAL if FINAL in wanted else wanted[0]))


def _store_results(
    run: RunInfo,
    training: Training[Any],
    models: dict[int, Fitted],
    refit: Refit | None,
    detections: list[MatchedDetection],
    progress: Progress,
) -> None:
    workspace = training.workspace
    if run.scheme is Scheme.HOLDOUT:  # as in the paper, a tested model is the one that is kept
        number, first = next(iter(models.items()))
        tests = training.folds[training.eval_rows(number)] == NEVER_TEACHES
        models[FINAL] = replace(first, answers={m: o[tests] for m, o in first.answers.items()})

    # Review finds an object's nearest examples by these, whatever the recipe learned from.
    FeatureStore(workspace).of([example.region for example in training.examples], progress)
    progress("Judging the answers", 1)
    findings = confounds(training, models, run.classes) if run.dataset.traits.has_patients else []
    thresholds = {m: thresholds_of(training, models, m, confounded=bool(findings)) for m in models}
    rows = list(prediction_rows(run, training, models, thresholds, detections))
    if refit:
        rows += held_out_source_rows(run, training, refit, progress, confounded=bool(findings))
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
    with workspace.db.write() as session:
        if session.scalar(select(queue.IS_ACTIVE).where(Job.id == run.job.id)):
            # An earlier start may have got this far before it was cut short.
            session.execute(delete(Prediction).where(Prediction.run_id == run.id))
            insert_rows(session, Prediction, rows)
            stored = session.get_one(Run, run.id)
            stored.snapshot.judged = True
            for name, value in outcome.items():
                setattr(stored, name, value)
            hold_model_in_use(session, run.dataset.id, run.id)


def prepare_training(
    workspace: Workspace,
    run: RunInfo,
    progress: Progress,
    checkpoints: Callable[[int], CheckpointStore],
) -> tuple[Training[Any], list[MatchedDetection]]:
    with workspace.db.read() as session:
        row = session.get_one(Run, run.id)
        examples, folds = thaw(session, row.snapshot), stored_folds(session, row.plan_id)
    examples = Outliner(workspace, progress).with_outlines(examples)

    def show_curve(curve: LearningCurve) -> None:
        if curve.fold != FINAL:
            with workspace.db.write() as session:
                session.merge(Curve(run_id=run.id, repeat=0, **asdict(curve)))

    training = Training(
        workspace=workspace,
        examples=examples,
        labels=np.array([run.class_ids.index(example.class_id) for example in examples]),
        regions=[example.region for example in examples],
        folds=np.array([folds.get(example.object_id, NEVER_TEACHES) for example in examples]),
        n_classes=len(run.classes),
        positive=run.positive,
        settings=run.checked_settings,
        seed=run.seed,
        show_curve=show_curve,
        checkpoints=checkpoints,
        starts_from=model_to_adapt(workspace, run, examples),
    )
    if not run.settings.get("raw_photos"):
        return training, []
    finder = Finder(FeatureStore(workspace), progress)
    found = detect(workspace, examples, finder, fit_kit(training, FINAL, progress), progress)
    regions = training.regions + [each.region for each in found]
    all_folds = np.append(training.folds, np.full(len(found), NEVER_TEACHES))
    return replace(training, regions=regions, folds=all_folds), found


def _wanted(run: RunInfo, training: Training[Any]) -> list[int]:
    rows = training.train_rows(FINAL)
    folds = {training.examples[row].object_id: int(training.folds[row]) for row in rows}
    tested = models_of([training.examples[row] for row in rows], folds, training.settings)
    return tested if run.scheme is Scheme.HOLDOUT else [*tested, FINAL]


def _completed(training: Training[Any], model: int, fitted: Fitted) -> Fitted:
    """Add what every model of films has: the user's threshold, and the source as a rival."""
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
