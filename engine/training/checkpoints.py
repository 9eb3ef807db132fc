"""Keeps a run's finished models and last epochs in its scratch folder, until the run ends."""

import json
from dataclasses import asdict, replace

import numpy as np
from safetensors.numpy import load

from db.workspace import Workspace
from engine.ml.checkpoints.store import CheckpointStore
from engine.ml.evaluation.ticks import Rehearsal
from engine.ml.heads.predictions import Predictions
from engine.platform.jobs import queue
from engine.training.contract import Fitted, Saved, Validation
from engine.training.model_files import packed
from engine.training.records import RunInfo


class RunCheckpoints:
    def __init__(self, workspace: Workspace, run: RunInfo) -> None:
        self._workspace, self._job = workspace, run.job
        self._prefix = f"run-{run.id}-" if run.lead_id else ""  # findings share a job's folder

    def _store(self, name: str) -> CheckpointStore:
        return queue.checkpoints(self._workspace, self._job, self._prefix + name)

    def is_finished(self, model: int) -> bool:
        folder = queue.scratch_folder(self._workspace, self._job.key)
        return (folder / f"{self._prefix}fitted-{model}").exists()

    def finish(self, model: int, fitted: Fitted, *, is_kept: bool) -> None:
        """Store a model's answers, and its weights if it is the one that the run keeps."""
        parts = {f"answers {method}": asdict(each) for method, each in fitted.answers.items()}
        if validation := fitted.validation:
            parts["validation"] = asdict(validation.predictions) | {"rows": validation.rows}
        if rehearsal := fitted.rehearsal:
            parts["rehearsal"] = {k: v for k, v in vars(rehearsal).items() if k != "predictions"}
            parts["rehearsed"] = asdict(rehearsal.predictions)
        about = json.dumps([list(fitted.answers), fitted.saved.description]).encode()
        parts["about"] = {"json": np.frombuffer(about, np.uint8)}
        parts["unlike"] = {"rows": fitted.unlike}
        parts["saved"] = fitted.saved.tensors if is_kept else {}
        self._store(f"fitted-{model}").write(packed(Saved.of({}, **parts)))
        self.epochs(model).write(b"")  # its last epoch can be large

    def finished(self, model: int) -> Fitted:
        stored = Saved(load(self._store(f"fitted-{model}").read() or b""), {})
        methods, description = json.loads(stored.part("about")["json"].tobytes())
        fitted = Fitted(
            {method: Predictions(**stored.part(f"answers {method}")) for method in methods},
            Saved(stored.part("saved"), description),
        )
        if unlike := stored.part("unlike"):
            fitted = replace(fitted, unlike=unlike["rows"])
        if rehearsal := stored.part("rehearsal"):
            predictions = Predictions(**stored.part("rehearsed"))
            fitted = replace(fitted, rehearsal=Rehearsal(predictions=predictions, **rehearsal))
        if not (validation := stored.part("validation")):
            return fitted
        return replace(
            fitted, validation=Validation(validation.pop("rows"), Predictions(**validation))
        )

    def epochs(self, model: int) -> CheckpointStore:
        return self._store(f"last-epoch-{model}")

    @property
    def extracted(self) -> int:
        """How many objects' features the run had to compute, in whichever process."""
        return int(self._store("extracted").read() or 0)

    def note_extracted(self, count: int) -> None:
        if count:
            self._store("extracted").write(b"%d" % (self.extracted + count))

    @property
    def rivals_are_due(self) -> bool:
        """Whether its results are stored without the rivals' answers, which are still to come."""
        return bool(self._store("rivals-due").read())

    @rivals_are_due.setter
    def rivals_are_due(self, are_due: bool) -> None:
        self._store("rivals-due").write(b"yes" if are_due else b"")
