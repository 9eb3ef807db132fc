"""What a job's own process does.

Most jobs are one task. A run's first task only names the models that it lacks. Each of those is
then a task, and a last one stores the results. A brisk run is one task. Each of several findings
has one, and a later one for its rivals.
"""

import logging
import time
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

from pydantic import BaseModel
from sqlalchemy.orm import configure_mappers

from db.errors import UserError, describe_fault
from db.tables import now
from db.words import JobKind, JobState
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.platform.derived import FEW
from engine.platform.jobs import queue
from engine.platform.jobs.priority import lower_compute_threads
from engine.platform.jobs.queue import JobInfo
from engine.platform.logs import log_to_workspace

log = logging.getLogger(__name__)

REPORT_EVERY_SECONDS = 0.3
ESTIMATE_AFTER_SECONDS = 1.5

Task: TypeAlias = Callable[[int | None], BaseModel | list[int]]  # a result, or models to fit
Starter: TypeAlias = Callable[[Workspace, JobInfo, Progress], Task]


class Tasks:
    """Performs one job's tasks, and records its progress and its end in its row."""

    def __init__(self, workspace: Workspace, job_id: int) -> None:
        self._workspace, self.job = workspace, queue.get(workspace, job_id)
        self._stage, self._done, self._written = "", 0.0, 0.0
        self._phase_began, self._done_then = time.monotonic(), 0.0

    def perform(self, model: int | None) -> list[int]:
        """Do one task, unless the job has ended. Returns the models that must be fitted next."""
        workspace, job = self._workspace, queue.get(self._workspace, self.job.id)
        if job.state is JobState.QUEUED:
            queue.change(workspace, job, state=JobState.RUNNING, stage="Starting", started_at=now())
        try:
            outcome = self._task(model) if job.active else []
            if isinstance(outcome, list):
                return outcome
            if job.kind is JobKind.TRAIN and outcome.model_dump()["objects"] > FEW:
                self._work_out_figures()
            queue.finish(workspace, job, outcome)
        except queue.GiveWay:
            queue.change(workspace, job, state=JobState.QUEUED, progress=0)
        except UserError as error:
            queue.fail(workspace, job, str(error))
        except Exception as error:
            if queue.fail(workspace, job, describe_fault(error)):
                log.exception("Job %s failed", job.id)
        return []

    def _work_out_figures(self) -> None:
        """Store a large run's figures. The run is whole without them, so a fault is only logged."""
        from engine.analysis.ahead import work_ahead_of_job

        try:
            work_ahead_of_job(self._workspace, self.job.id, self._report)
        except Exception:
            log.exception("The figures of job %s could not be stored", self.job.id)

    @cached_property
    def _task(self) -> Task:
        return _starter(self.job.kind)(self._workspace, self.job, self._report)

    def _report(self, stage: str, done: float) -> None:
        """Write the progress, with the time that is left at the pace so far."""
        moment = time.monotonic()
        if done < self._done or done == 0:
            self._phase_began, self._done_then = moment, done
        is_news = stage != self._stage or moment - self._written > REPORT_EVERY_SECONDS
        self._stage, self._done = stage, done
        if not is_news:
            return
        elapsed, gain = moment - self._phase_began, done - self._done_then
        left = elapsed * (1 - done) / gain if gain and elapsed > ESTIMATE_AFTER_SECONDS else None
        queue.change(self._workspace, self.job, stage=stage, progress=done, seconds_left=left)
        self._written = moment


def perform(root: Path, job_id: int, model: int | None) -> list[int]:
    return _tasks_of(root, job_id).perform(model)


def get_ready(kind: JobKind) -> None:
    """Import what a kind of job needs, in a process that is started ahead of it."""
    _starter(kind)
    if kind is JobKind.TRAIN:
        import scipy.linalg
        import scipy.optimize  # noqa: F401

        import engine.training.methods.films  # noqa: F401
    configure_mappers()  # or the first query would


def _starter(kind: JobKind) -> Starter:
    """Import a kind's function, here so that a job loads only what it needs."""
    match kind:
        case JobKind.AUDIT:
            from engine.analysis.audit.job import run_audit_job

            return _in_one_task(run_audit_job)
        case JobKind.IMPORT:
            from engine.datasets.intake.import_jobs import run_import_job

            return _in_one_task(run_import_job)
        case JobKind.SEGMENT:
            from engine.inference.assist.mask_search import run_segment_job

            return _in_one_task(run_segment_job)
        case JobKind.SHAPES:
            from engine.training.shape_job import run_shape_job

            return _in_one_task(run_shape_job)
        case JobKind.TRAIN:
            from engine.training.findings_job import training_job

            return lambda *given: training_job(*given).advance


def _in_one_task(run: Callable[[Workspace, JobInfo, Progress], BaseModel]) -> Starter:
    return lambda *given: lambda model: run(*given)


@cache
def _tasks_of(root: Path, job_id: int) -> Tasks:
    """Kept for the life of the process, so that a run prepares once for all of its folds."""
    workspace = Workspace(root)
    log_to_workspace(workspace)
    tasks = Tasks(workspace, job_id)
    if tasks.job.kind is not JobKind.IMPORT:  # for which someone is waiting
        lower_compute_threads()
    return tasks
