"""Jobs as DBOS workflows.

Each lane has two queues, from each of which a worker takes one workflow at a time. A `job` only
enqueues tasks and waits for them. A `task` does the work, on whichever worker is free.
"""

import logging
from collections.abc import Collection, Mapping

from dbos import DBOS, SetEnqueueOptions
from dbos import error as dbos_errors

from db.errors import UserError, describe_fault
from db.words import Lane
from db.workspace import Workspace
from engine.operations.jobs.job_process import JobProcess
from engine.platform.jobs import queue
from engine.platform.jobs.processes import Crashed

log = logging.getLogger(__name__)

# Pinned, or DBOS would strand running jobs after any edit. Raise it if a workflow's steps change.
VERSION = "2"
JOB = "job"
RESULT_POLL_SECONDS = 0.04  # a run waits for it after each model
STARTS_OF_A_CRASHING_TASK = 3
RECOVERIES_OF_A_TASK = 25  # after its worker stopped or died


def task_queue(lane: str) -> str:
    return f"{lane} tasks"


class Workflows:
    """Registers the two workflows with DBOS, which stores only their ids and numbers."""

    def __init__(self, workspace: Workspace, processes: Mapping[Lane, JobProcess]) -> None:
        self.processes = processes

        @DBOS.step(
            name="perform",
            retries_allowed=True,
            max_attempts=STARTS_OF_A_CRASHING_TASK,
            should_retry=lambda error: isinstance(error, Crashed),
        )
        def perform(lane: str, job_id: int, model: int | None) -> list[int]:
            try:
                return processes[Lane(lane)].perform(job_id, model, _is_still_ours)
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
            following = []
            try:
                for handle in handles:
                    DBOS.wake_queue(task_queue(lane))  # or each task would wait for the next poll
                    following += handle.get_result(polling_interval_sec=RESULT_POLL_SECONDS)
                return following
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
