"""The job of a run of several findings. Each finding is one task, which any idle worker takes."""

from sqlalchemy import distinct, func, select

from db.tables import Run, SnapshotObject
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.platform.jobs.queue import JobInfo
from engine.training.checkpoints import RunCheckpoints
from engine.training.job import TrainingJob, TrainingResult
from engine.training.records import get_run


def training_job(
    workspace: Workspace, job: JobInfo, progress: Progress
) -> "TrainingJob | FindingsJob":
    with workspace.db.read() as session:
        run_ids = session.scalars(select(Run.id).filter_by(job_id=job.id).order_by(Run.id)).all()
    if len(run_ids) > 1:
        return FindingsJob(workspace, job, progress, list(run_ids))
    return TrainingJob(workspace, get_run(workspace, run_ids[0]), progress)


class FindingsJob:
    def __init__(
        self, workspace: Workspace, job: JobInfo, progress: Progress, run_ids: list[int]
    ) -> None:
        self._workspace, self._job, self._progress, self._ids = workspace, job, progress, run_ids

    def advance(self, run_id: int | None) -> TrainingResult | list[int]:
        """Train one finding's run. Given none, name those that are missing, or else finish."""
        missing = self._missing()
        if run_id is not None:
            if run_id in missing:
                self._train(run_id, done=len(self._ids) - len(missing))
            return []
        if missing:
            # This fills the feature cache once, before other workers join in.
            first = get_run(self._workspace, missing[0])
            TrainingJob(self._workspace, first, self._progress).prepare()
            return missing
        runs = [get_run(self._workspace, key) for key in self._ids]
        films = select(func.count(distinct(SnapshotObject.object_id))).join(
            Run, Run.snapshot_id == SnapshotObject.snapshot_id
        )
        with self._workspace.db.read() as session:
            objects = session.execute(films.where(Run.job_id == self._job.id)).scalar_one()
        extracted = sum(RunCheckpoints(self._workspace, run).extracted for run in runs)
        return TrainingResult(objects=objects, features_extracted=extracted)

    def _missing(self) -> list[int]:
        query = select(Run.id).filter_by(job_id=self._job.id, main_method=None).order_by(Run.id)
        with self._workspace.db.read() as session:
            return list(session.scalars(query))

    def _train(self, run_id: int, done: int) -> None:
        total = len(self._ids)
        reached = 0.0

        def progress(stage: str, share: float) -> None:
            nonlocal reached
            reached = max(reached, share)  # or each of a finding's phases would move the bar back
            self._progress(f"Finding {done + 1} of {total}: {stage}", (done + reached) / total)

        training = TrainingJob(self._workspace, get_run(self._workspace, run_id), progress)
        while isinstance(models := training.advance(None), list):
            for model in models:
                training.advance(model)
