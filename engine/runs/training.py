"""The training job: hands a run's snapshot to its recipe, and stores what comes back."""

import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sqlalchemy import delete, insert, select

from db.tables import Curve, Prediction, Run
from db.words import FINAL, Layout, MaskOrigin, Role, Split
from db.workspace import Workspace
from engine.curation.snapshots import Example, thaw
from engine.jobs import queue
from engine.jobs.queue import JobInfo
from engine.progress import Progress
from engine.runs.contract import NEVER_TEACHES, LearningCurve, Method, Trained, Training
from engine.runs.judging import thresholds_of, verdicts_of
from engine.runs.model_files import write_model
from engine.runs.raw_photos import Detection, detect, raw_tables
from engine.runs.recipes import RECIPES
from engine.runs.records import RunInfo, get_run, stored_folds

LIBRARIES = ("wardlens", "torch", "timm", "numpy", "scipy", "scikit-learn")


def run_training_job(workspace: Workspace, job: JobInfo, progress: Progress) -> dict[str, Any]:
    with workspace.db.read() as session:
        run_id = session.scalars(select(Run.id).where(Run.job_id == job.id)).one()
    run = get_run(workspace, run_id)
    training, detections = prepare_training(workspace, run, progress)
    method: Method = resolve_name(RECIPES[run.dataset.kind][run.recipe].method)
    trained = method.train(training)

    write_model(workspace, run.id, trained.saved)
    rows = [
        {"run_id": run.id, "method": trained.method} | row
        for row in _prediction_rows(run, training, trained, detections)
    ]
    thresholds = thresholds_of(training, trained.answers, FINAL)
    versions = {name: version(name) for name in LIBRARIES} | {"python": platform.python_version()}
    with workspace.db.write() as session:
        if queue.change(session, job, stage="Saving the results"):
            # An earlier attempt may have got this far before it was cut short.
            session.execute(delete(Prediction).where(Prediction.run_id == run.id))
            session.execute(insert(Prediction).execution_options(render_nulls=True), rows)
            stored = session.get_one(Run, run.id)
            stored.main_method, stored.versions = trained.method, versions
            stored.thresholds = asdict(thresholds) if thresholds else None
    return {"objects": len(training.examples), "features_extracted": trained.features_extracted}


def prepare_training(
    workspace: Workspace, run: RunInfo, progress: Progress
) -> tuple[Training[Any], list[Detection]]:
    with workspace.db.read() as session:
        row = session.get_one(Run, run.id)
        examples, folds = thaw(session, row.snapshot), stored_folds(session, row.plan_id)
    detections = detect(workspace, examples, progress) if run.settings.get("raw_photos") else []

    def show_curve(curve: LearningCurve) -> None:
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
        settings=RECIPES[run.dataset.kind][run.recipe].settings.model_validate(run.settings),
        seed=run.seed,
        progress=progress,
        show_curve=show_curve,
    )
    return training, detections


def _prediction_rows(
    run: RunInfo, training: Training[Any], trained: Trained, detections: list[Detection]
) -> Iterator[dict[str, Any]]:
    def subject(
        item: Example | Detection, split: Split, origin: MaskOrigin, box: object = None
    ) -> dict[str, Any]:
        return {
            "object_id": item.object_id,
            "image_id": item.image_id,
            "split": split,
            "mask_origin": origin,
            "box": box,
        }

    subjects = [
        subject(example, _split(example), MaskOrigin.GIVEN) for example in training.examples
    ]
    subjects += [
        subject(found, Split.TABLE, MaskOrigin.AUTOMATIC, found.region.box) for found in detections
    ]
    tables = raw_tables(training.examples) if run.settings.get("raw_photos") else {}
    seen = {found.object_id for found in detections}
    missed = [e for objects in tables.values() for e in objects if e.object_id not in seen]

    for model, opinions in trained.answers.items():
        verdicts = verdicts_of(opinions, thresholds_of(training, trained.answers, model))
        for row, scores, reliability, verdict in zip(
            training.judged(model), opinions.scores, opinions.reliability, verdicts, strict=True
        ):
            answer = {
                "predicted": int(scores.argmax()),
                "scores": scores.tolist(),
                "reliability": float(reliability),
                "verdict": verdict,
            }
            yield subjects[row] | answer | {"fold": model}
        for example in missed:
            silence = dict.fromkeys(("predicted", "scores", "reliability", "verdict"))
            yield subject(example, Split.TABLE, MaskOrigin.AUTOMATIC) | silence | {"fold": model}


def _split(example: Example) -> Split:
    if example.role is Role.TEACH:
        return Split.OUT_OF_FOLD
    return Split.TABLE if example.layout is Layout.TABLE else Split.EXTERNAL
