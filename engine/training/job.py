"""The training job: hands a run's snapshot to its recipe, and stores what comes back."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from pydantic import BaseModel

from db.tables import Curve, Run
from db.words import FINAL
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.fold_plans import stored_folds
from engine.datasets.curation.snapshots import thaw
from engine.ml.checkpoints.store import CheckpointStore
from engine.ml.evaluation.baselines import by_category_alone
from engine.ml.heads.predictions import Predictions
from engine.training.checkpoints import RunCheckpoints
from engine.training.contract import (
    NEVER_TEACHES,
    Fitted,
    LearningCurve,
    PreparedMethod,
    Report,
    Training,
)
from engine.training.features import FeatureStore, forget_stale_features
from engine.training.finder import Finder
from engine.training.first_model import model_to_adapt
from engine.training.kits import fit_kit
from engine.training.methods.registry import SOURCE_ALONE
from engine.training.model_files import method_of
from engine.training.outlines import Outliner
from engine.training.raw_photos import MatchedDetection, detect
from engine.training.records import RunInfo
from engine.training.schemes import models_of
from engine.training.settings import FilmSettings, Scheme
from engine.training.sources import sources_to_hold_out
from engine.training.storing import store_results, store_rivals
from engine.training.verdicts import at_sensitivity

COMPARING = "Fitting the methods to compare with"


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
        """Fit one model. Given none, name those that are missing, or else store the results.

        A brisk run names none, and is all done in its first task.
        """
        wanted, kept = self._wanted, self._kept
        missing = [each for each in wanted if not kept.is_finished(each)]
        if model is not None:
            if model in missing:
                fitted = self._fit(model, done=len(wanted) - len(missing), with_rivals=True)
                kept.finish(
                    model, fitted, is_kept=model == (FINAL if FINAL in wanted else wanted[0])
                )
            return []
        if not missing:
            self._store({each: kept.finished(each) for each in wanted})
        elif self.prepare().is_brisk:
            self._train_briskly()
        else:
            return missing
        if kept.extracted:  # as after an update that has replaced a network
            forget_stale_features(self._training.workspace)
        return TrainingResult(
            objects=len(self._training.examples), features_extracted=kept.extracted
        )

    def prepare(self) -> PreparedMethod:
        """Do what all models share. That fills the feature cache, before other workers join in."""
        if self._prepared is None:
            self._prepared = method_of(self._run).prepare(self._training, self._progress)
            self._kept.note_extracted(self._prepared.features_extracted)
        return self._prepared

    def add_rivals(self) -> None:
        """Fit a brisk run's rivals, and add their answers to its results."""
        if rivals := self.prepare().rivals:
            turns = enumerate(self._wanted)
            answers = {model: rivals(model, self._report(COMPARING, done)) for done, model in turns}
            store_rivals(self._run, self._training, answers)
        self._kept.rivals_are_due = False

    def _train_briskly(self) -> None:
        """Fit every model here. The results are shown at once, and the rivals' follow."""
        self._kept.rivals_are_due = True
        turns = enumerate(self._wanted)
        self._store({model: self._fit(model, done, with_rivals=False) for done, model in turns})
        if not self._run.parts:  # a finding's wait until the other findings have their results
            self.add_rivals()

    def _fit(self, model: int, done: int, with_rivals: bool) -> Fitted:
        name = "the final model" if model == FINAL else self._run.model_name(model).lower()
        prepared, report = self.prepare(), self._report(f"Training {name}", done)
        fitted = prepared.fit(model, report)
        if with_rivals and prepared.rivals:
            fitted = replace(fitted, answers=fitted.answers | prepared.rivals(model, report))
        return _completed(self._training, model, fitted)

    def _report(self, stage: str, models_done: int) -> Report:
        """Announce a stage, and give the function that reports on it."""

        def report(done: float) -> None:
            self._progress(stage, (models_done + done) / len(self._wanted))

        report(0)
        return report

    def _store(self, models: dict[int, Fitted]) -> None:
        if self._run.main_method:  # an earlier start has stored them
            return
        refit = self.prepare().refit if sources_to_hold_out(self._training) else None
        store_results(self._run, self._training, models, refit, self._detections, self._progress)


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
        dataset_id=run.dataset.id,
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
    pairs = zip(training.examples, training.folds.tolist(), strict=False)
    folds = {example.object_id: fold for example, fold in pairs if fold != NEVER_TEACHES}
    teaching = [example for example in training.examples if example.object_id in folds]
    tested = models_of(teaching, folds, training.settings)
    return tested if run.scheme is Scheme.HOLDOUT else [*tested, FINAL]


def _completed(training: Training[Any], model: int, fitted: Fitted) -> Fitted:
    """Add what every model of films has: the user's threshold, and the source as a rival."""
    if not isinstance(training.settings, FilmSettings):
        return fitted
    if training.settings.sensitivity is not None:
        fitted = at_sensitivity(training, fitted, training.settings.sensitivity)
    _, sources = np.unique(training.sources, return_inverse=True)
    if len(np.unique(sources[training.folds != NEVER_TEACHES])) < 2:
        return fitted
    scores = by_category_alone(
        sources, training.labels, training.train_rows(model), training.n_classes
    )
    guesses = Predictions.by_margin(scores[training.eval_rows(model)])
    return replace(fitted, answers=fitted.answers | {SOURCE_ALONE: guesses})
