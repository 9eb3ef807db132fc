"""Shares a run's models out among jobs. A finished one waits in the run's scratch folder."""

import json
from dataclasses import asdict, replace

import numpy as np
from safetensors.numpy import load

from db.tables import Job, Part
from db.words import JobState
from db.workspace import Workspace
from engine.ml.checkpoints.store import CheckpointStore
from engine.ml.heads.predictions import Predictions
from engine.platform.jobs import presence, queue
from engine.platform.jobs.queue import JobInfo
from engine.training.contract import Fitted, Saved, Validation
from engine.training.model_files import packed


class Parts:
    """A model comes out the same whoever fits it, so two who fit one only waste their time."""

    def __init__(self, workspace: Workspace, run_job: JobInfo, own_job: JobInfo) -> None:
        self._workspace, self._run_job, self._own = workspace, run_job, own_job

    def take(self, model: int) -> bool:
        """Unless it is finished, or a living worker is at it."""
        if self.is_finished(model):
            return False
        living = presence.living(self._workspace)
        with self._workspace.db.write() as session:
            part = session.get(Part, (self._run_job.id, model))
            if part and part.holder_id != self._own.id:
                holder = session.get_one(Job, part.holder_id)
                is_at_it = holder.state is JobState.RUNNING and holder.attempt == part.attempt
                if is_at_it and holder.worker in living:
                    return False
            session.merge(
                Part(
                    job_id=self._run_job.id,
                    model=model,
                    holder_id=self._own.id,
                    attempt=self._own.attempt,
                )
            )
        return not self.is_finished(model)

    def is_finished(self, model: int) -> bool:
        folder = queue.scratch_folder(self._workspace, self._run_job.key)
        return (folder / f"model-{model}").exists()

    def finish(self, model: int, fitted: Fitted, *, is_kept: bool) -> None:
        """Only the model that `is_kept` needs its weights."""
        parts = {f"answers {method}": asdict(each) for method, each in fitted.answers.items()}
        if validation := fitted.validation:
            parts["validation"] = asdict(validation.predictions) | {"rows": validation.rows}
        about = json.dumps([list(fitted.answers), fitted.saved.description]).encode()
        parts["about"] = {"json": np.frombuffer(about, np.uint8)}
        parts["saved"] = fitted.saved.tensors if is_kept else {}
        self._store(f"model-{model}").write(packed(Saved.of({}, **parts)))
        self.epochs(model).write(b"")  # its last epoch can be large

    def finished(self, model: int) -> Fitted:
        stored = Saved(load(self._store(f"model-{model}").read() or b""), {})
        methods, description = json.loads(stored.part("about")["json"].tobytes())
        fitted = Fitted(
            {method: Predictions(**stored.part(f"answers {method}")) for method in methods},
            Saved(stored.part("saved"), description),
        )
        if not (validation := stored.part("validation")):
            return fitted
        return replace(
            fitted, validation=Validation(validation.pop("rows"), Predictions(**validation))
        )

    def epochs(self, model: int) -> CheckpointStore:
        return self._store(f"epoch-{model}")

    def _store(self, name: str) -> CheckpointStore:
        return queue.checkpoints(self._workspace, self._run_job, name)
