"""The job of a run of several findings. Each is one task, and its rivals may be another."""

from sqlalchemy import distinct, func, select

from db.tables import Run, SnapshotObject
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.platform.jobs.queue import JobInfo
from engine.training.checkpoints import RunCheckpoints
from engine.training.job import TrainingJob, TrainingResult
from engine.training.records import RunInfo, get_run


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
        """Train one finding's run, or add its rivals. Given none, name those that wait, or finish.

        No rival is fitted before every finding has its results, since those are shown together.
        """
        runs = [get_run(self._workspace, key) for key in self._ids]
        untrained = [run for run in runs if not run.main_method]
        due = [run for run in runs if RunCheckpoints(self._workspace, run).rivals_are_due]
        waiting = untrained or due
        if run_id is not None:
            for run in (each for each in waiting if each.id == run_id):
                self._work_on(run, done=len(runs) - len(waiting))
            return []
        if untrained:  # this fills the feature cache once, before other workers join in
            TrainingJob(self._workspace, untrained[0], self._progress).prepare()
        if waiting:
            return [run.id for run in waiting]
        films = select(func.count(distinct(SnapshotObject.object_id))).join(
            Run, Run.snapshot_id == SnapshotObject.snapshot_id
        )
        with self._workspace.db.read() as session:
            objects = session.execute(films.where(Run.job_id == self._job.id)).scalar_one()
        extracted = sum(RunCheckpoints(self._workspace, run).extracted for run in runs)
        return TrainingResult(objects=objects, features_extracted=extracted)

    def _work_on(self, run: RunInfo, done: int) -> None:
        total = len(self._ids)
        reached = 0.0

        def progress(stage: str, share: float) -> None:
            nonlocal reached
            reached = max(reached, share)  # or each of a finding's phases would move the bar back
            self._progress(f"Finding {done + 1} of {total}: {stage}", (done + reached) / total)

        training = TrainingJob(self._workspace, run, progress)
        if run.main_method:
            training.add_rivals()
            return
        while isinstance(models := training.advance(None), list):
            for model in models:
                training.advance(model)
