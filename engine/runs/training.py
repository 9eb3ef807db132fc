"""The training job: hands a run's snapshot to its recipe, and stores what comes back."""

import json
import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any

import numpy as np
from safetensors.numpy import save
from sqlalchemy import delete, insert, select

from db.store import write_whole
from db.tables import Curve, Prediction, Run
from db.words import Layout, Role, Split
from db.workspace import Workspace
from engine.curation.datasets import get_dataset
from engine.curation.snapshots import Example, thaw
from engine.jobs import queue
from engine.jobs.queue import JobInfo
from engine.progress import Progress
from engine.runs.contract import NEVER_TEACHES, LearningCurve, Trained, Training
from engine.runs.recipes import RECIPES
from engine.runs.records import stored_folds

LIBRARIES = ("wardlens", "torch", "timm", "numpy", "scipy", "scikit-learn")


def run_training_job(workspace: Workspace, job: JobInfo, progress: Progress) -> dict[str, Any]:
    with workspace.db.read() as session:
        run = session.scalars(select(Run).where(Run.job_id == job.id)).one()
        snapshot = run.snapshot
        examples = thaw(session, snapshot)
        folds = stored_folds(session, run.plan_id)
        kind = get_dataset(session, run.dataset_id).kind

    def show_curve(curve: LearningCurve) -> None:
        with workspace.db.write() as session:
            session.merge(Curve(run_id=run.id, repeat=0, **asdict(curve)))

    recipe = RECIPES[run.recipe]
    training = Training(
        workspace=workspace,
        kind=kind,
        examples=examples,
        labels=np.array([snapshot.class_ids.index(e.class_id) for e in examples]),
        folds=np.array([folds.get(e.object_id, NEVER_TEACHES) for e in examples]),
        n_classes=len(snapshot.class_ids),
        settings=recipe.settings.model_validate(run.settings),
        seed=run.seed,
        progress=progress,
        show_curve=show_curve,
    )
    trained: Trained = resolve_name(recipe.function)(training)

    _save_model(workspace, run, snapshot.class_names, trained)
    rows = list(_prediction_rows(run.id, training, trained))
    versions = {name: version(name) for name in LIBRARIES} | {"python": platform.python_version()}
    with workspace.db.write() as session:
        if queue.change(session, job, stage="Saving the results"):
            # An earlier attempt may have got this far before it was cut short.
            session.execute(delete(Prediction).where(Prediction.run_id == run.id))
            session.execute(insert(Prediction), rows)
            stored = session.get_one(Run, run.id)
            stored.main_method, stored.versions = (
                trained.main_method,
                versions | trained.description,
            )
    return {"objects": len(examples), "features_extracted": trained.features_extracted}


def _save_model(workspace: Workspace, run: Run, classes: list[str], trained: Trained) -> None:
    folder = workspace.root / "runs" / str(run.id)
    about = {"recipe": run.recipe, "method": trained.main_method, "classes": classes}
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in trained.tensors.items()}
    write_whole(folder / "model.safetensors", save(tensors))
    write_whole(folder / "model.json", json.dumps(about | trained.description, indent=2).encode())


def _prediction_rows(
    run_id: int, training: Training[Any], trained: Trained
) -> Iterator[dict[str, Any]]:
    for answers in trained.answers:
        judged = (training.examples[row] for row in training.judged(answers.model))
        for example, scores, reliability, verdict in zip(
            judged, answers.scores, answers.reliability, answers.verdicts, strict=True
        ):
            yield {
                "run_id": run_id,
                "method": answers.method,
                "fold": answers.model,
                "object_id": example.object_id,
                "image_id": example.image_id,
                "split": _split(example),
                "predicted": int(scores.argmax()),
                "scores": scores.tolist(),
                "reliability": float(reliability),
                "verdict": verdict,
            }


def _split(example: Example) -> Split:
    if example.role is Role.TEACH:
        return Split.OUT_OF_FOLD
    return Split.TABLE if example.layout is Layout.TABLE else Split.EXTERNAL
