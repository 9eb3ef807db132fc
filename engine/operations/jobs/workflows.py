"""Jobs as DBOS workflows, and the processes in which their tasks run.

Each lane has two queues, from each of which a worker takes one workflow at a time. A `job` only
enqueues tasks and waits for them. A `task` does the work, on whichever worker is free.
"""

import logging
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, wait

from dbos import DBOS, SetEnqueueOptions
from dbos import error as dbos_errors

from db.errors import UserError, describe_fault
from db.words import Lane
from db.workspace import Workspace
from engine.operations.jobs import tasks
from engine.platform.jobs import queue
from engine.platform.jobs.processes import Child, Crashed

log = logging.getLogger(__name__)

# Pinned, or DBOS would strand running jobs after any edit. Raise it if a workflow's steps change.
VERSION = "2"
JOB = "job"
POLL_SECONDS = 0.25
STARTS_OF_A_CRASHING_TASK = 3
RECOVERIES_OF_A_TASK = 25  # after its worker stopped or died


def task_queue(lane: str) -> str:
    return f"{lane} tasks"


class JobProcess:
    """A lane's process. It serves a single job, so a cancel or a memory kill ends no other."""

    def __init__(self, workspace: Workspace, lane: Lane) -> None:
        self._root, self._lane = workspace.root, lane
        self._child: Child | None = None
        self._job_id: int | None = None
        self._busy = threading.Lock()

    def perform(self, job_id: int, model: int | None) -> list[int]:
        """Run a task, and kill it if DBOS cancels its workflow or gives that to another worker."""
        with self._busy, ThreadPoolExecutor(1) as caller:
            if self._child and self._job_id not in (None, job_id):
                self._child.stop()
            if self._child is None or self._child.process.poll() is not None:
                self._child = Child(JOB)
            self._job_id = job_id
            answer = caller.submit(self._child.call, tasks.perform, self._root, job_id, model)
            try:
                while not wait([answer], POLL_SECONDS).done and _is_still_ours():
                    pass
                return answer.result() if answer.done() else []
            finally:
                if not answer.done():
                    self._child.stop()

    def release(self, active: Collection[int]) -> None:
        """End the process once its job has ended. For training, get a new one ready."""
        if self._busy.acquire(blocking=False):
            try:
                if self._child and self._job_id and self._job_id not in active:
                    self._child.stop()
                    self._child = self._job_id = None
                    if self._lane is Lane.TRAINING:
                        self._child = Child(JOB)
                        self._child.begin(tasks.load_training)
            finally:
                self._busy.release()


class Workflows:
    """Registers the two workflows with DBOS, which stores only their ids and numbers."""

    def __init__(self, workspace: Workspace) -> None:
        self.processes = {lane: JobProcess(workspace, lane) for lane in Lane}

        @DBOS.step(
            name="perform",
            retries_allowed=True,
            max_attempts=STARTS_OF_A_CRASHING_TASK,
            should_retry=lambda error: isinstance(error, Crashed),
        )
        def perform(lane: str, job_id: int, model: int | None) -> list[int]:
            try:
                return self.processes[Lane(lane)].perform(job_id, model)
            except Crashed:
                raise
            except Exception as error:  # DBOS would store its message, which may name a patient
                log.exception("Job %s failed", job_id)
                raise UserError(describe_fault(error)) from None

        @DBOS.workflow(name="task", max_recovery_attempts=RECOVERIES_OF_A_TASK)
        def task(lane: str, job_id: int, model: int | None) -> list[int]:
            return perform(lane, job_id, model)

        def run_tasks(lane: str, job_id: int, models: Collection[int | None]) -> list[int]:
            with SetEnqueueOptions(priority=job_id):  # the oldest run ends first
                handles = [
                    DBOS.enqueue_workflow(task_queue(lane), task, lane, job_id, model)
                    for model in models
                ]
            DBOS.wake_queue(task_queue(lane))
            try:
                return [n for h in handles for n in h.get_result(polling_interval_sec=POLL_SECONDS)]
            except Exception:
                DBOS.cancel_workflows([handle.workflow_id for handle in handles])
                raise

        @DBOS.workflow(name=JOB, max_recovery_attempts=None)
        def job(lane: str, job_id: int) -> None:
            try:
                while models := run_tasks(lane, job_id, [None]):
                    run_tasks(lane, job_id, models)
            except dbos_errors.DBOSAwaitedWorkflowCancelledError:
                pass
            except Exception as error:
                if queue.fail(workspace, queue.get(workspace, job_id), _reason(error)):
                    log.error("Job %s was given up: %r", job_id, error)

        self.job = job


def _is_still_ours() -> bool:
    """Whether the calling step's workflow is still running, and on this worker."""
    status = DBOS.get_workflow_status(DBOS.workflow_id or "")
    return bool(status and (status.status, status.executor_id) == ("PENDING", DBOS.executor_id))


def _reason(error: Exception) -> str:
    """Say why a task was given up, in words that are fit to show."""
    if isinstance(error, dbos_errors.DBOSAwaitedWorkflowMaxRecoveryAttemptsExceeded):
        return "Its worker stopped again and again at the same place, so it was given up."
    if not isinstance(error, dbos_errors.DBOSMaxStepRetriesExceeded):
        return str(error) if isinstance(error, UserError) else describe_fault(error)
    if (code := error.errors[-1].args[0]) == -9:  # the memory killer's signal
        return (
            "Its process was killed each time, most likely for lack of memory: close other "
            "programs, and start it again."
        )
    return f"Its process crashed each time (code {code}): see the workspace's logs folder."
