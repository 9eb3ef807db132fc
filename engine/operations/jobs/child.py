"""The process that does one job, so that a cancel or a memory kill ends that job alone."""

import logging
import os
import sys
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import psutil

from db.errors import UserError, describe_fault
from db.tables import now
from db.words import JobKind, JobState
from db.workspace import Workspace
from engine.platform.jobs import processes, queue
from engine.platform.jobs.queue import JobInfo
from engine.platform.logs import log_to_workspace

log = logging.getLogger(__name__)

# By name, so that a job loads only the libraries that it needs.
# Each takes the workspace, the job and a Progress, and returns the job's result.
TASKS = {
    JobKind.AUDIT: "engine.analysis.audit.job:run_audit_job",
    JobKind.HELP: "engine.training.job:run_helping_job",
    JobKind.IMPORT: "engine.datasets.intake.uploads:run_import_job",
    JobKind.SEGMENT: "engine.inference.assist.mask_search:run_segment_job",
    JobKind.SHAPES: "engine.training.shape_job:run_shape_job",
    JobKind.TRAIN: "engine.training.job:run_training_job",
}
READY_FOR = (
    "engine.training.job",
    "engine.training.methods.films",
    "engine.training.methods.prototypes",
)
REPORT_EVERY_SECONDS = 0.3
ESTIMATE_AFTER_SECONDS = 1.5


class Reporter:
    """Writes a job's progress to its row, with the time left at the pace so far."""

    def __init__(self, workspace: Workspace, job: JobInfo) -> None:
        self._workspace, self._job = workspace, job
        self._stage, self._done, self._written = "", 0.0, 0.0
        self._phase_began = time.monotonic()

    def __call__(self, stage: str, done: float) -> None:
        moment = time.monotonic()
        if done < self._done or done == 0:
            self._phase_began = moment
        is_news = stage != self._stage or moment - self._written > REPORT_EVERY_SECONDS
        self._stage, self._done = stage, done
        if not is_news:
            return
        elapsed = moment - self._phase_began
        left = elapsed * (1 - done) / done if done and elapsed > ESTIMATE_AFTER_SECONDS else None
        with self._workspace.db.write() as session:
            queue.change(session, self._job, stage=stage, progress=done, seconds_left=left)
        self._written = moment


def run_job(workspace: Workspace, job: JobInfo) -> None:
    try:
        result = resolve_name(TASKS[job.kind])(workspace, job, Reporter(workspace, job))
    except queue.GiveWay:
        queue.put_back(workspace, job)
        return
    except Exception as error:
        if not isinstance(error, UserError):
            log.exception("Job %s failed", job.id)
        queue.fail(
            workspace, job, str(error) if isinstance(error, UserError) else describe_fault(error)
        )
        return
    with workspace.db.write() as session:
        queue.change(session, job, state=JobState.DONE, progress=1, result=result, ended_at=now())


def _lower_priority() -> None:
    """Let pages and labelling have the processor first."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(19)


def _wait_for_job() -> list[str]:
    """Its id and attempt. A process that is started ahead of its job loads what runs need."""
    if given := sys.argv[2:]:
        return given
    _lower_priority()
    for module in READY_FOR:
        import_module(module)
    return processes.read_line().split() or sys.exit()


if __name__ == "__main__":
    job_id, attempt = map(int, _wait_for_job())
    processes.exit_with_parent()
    opened = Workspace(Path(sys.argv[1]))
    log_to_workspace(opened)
    # As it was claimed. If it has been claimed again since, this process may write nothing.
    claimed = replace(queue.get(opened, job_id), attempt=attempt)
    if claimed.kind is not JobKind.IMPORT:
        _lower_priority()
    run_job(opened, claimed)
