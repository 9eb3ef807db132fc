"""Keeps a worker running for as long as the server, or a waiting command, needs one."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from db.errors import UserError
from db.words import JobState, Lane
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.operations.jobs.job_process import JobProcess
from engine.platform.jobs import presence, queue
from engine.platform.jobs.processes import Child
from engine.platform.jobs.queue import JobInfo
from engine.platform.logs import log_to_workspace

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
RESTART_AFTER_SECONDS = 1
MAX_STARTS_FOR_A_COMMAND = 5


class WorkerProcess:
    def __init__(self, workspace: Workspace, *lanes: Lane) -> None:
        self._work = partial(_work, workspace.root, lanes)
        self._child: Child | None = None
        self.starts = 0

    def ensure_running(self) -> None:
        if self._child is not None:
            if self._child.process.poll() is None:
                return
            log.error("The worker ended with code %s", self._child.stop())
        self._child = Child("worker", patience=15)
        self._child.begin(self._work)
        self.starts += 1

    def stop(self) -> None:
        if self._child is not None:
            self._child.stop()


def _work(root: Path, lanes: tuple[Lane, ...]) -> None:
    workspace = Workspace(root)
    log_to_workspace(workspace)
    processes = {lane: JobProcess(workspace, lane) for lane in lanes}
    for job in queue.active(workspace):  # their processes start up while DBOS does
        if job.kind.lane in lanes:
            processes[job.kind.lane].get_ready(job.kind)

    from engine.operations.jobs.worker import work  # only the worker's process loads DBOS

    work(workspace, processes)


@contextmanager
def supervised_worker(workspace: Workspace, after: float = 0) -> Iterator[None]:
    """Keep a worker running until the block ends. The first starts `after` so many seconds."""
    worker, leaving = WorkerProcess(workspace, *Lane), threading.Event()

    def watch() -> None:
        wait = after
        while not leaving.wait(wait):
            worker.ensure_running()
            wait = RESTART_AFTER_SECONDS

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        leaving.set()
        watcher.join()
        worker.stop()


def wait_for(workspace: Workspace, job_id: int, progress: Progress) -> JobInfo:
    """Run a queued job to its end, and raise a UserError unless it succeeds. Ctrl+C cancels it.

    If no worker is running, one is started for as long as the job takes. That is safe from any
    script or notebook.
    """
    lane = queue.get(workspace, job_id).kind.lane
    worker = WorkerProcess(workspace, lane)
    try:
        while (job := queue.get(workspace, job_id)).active:
            if worker.starts or not presence.living(workspace, lane):
                worker.ensure_running()
            if worker.starts > MAX_STARTS_FOR_A_COMMAND:
                queue.fail(
                    workspace, job, "The worker keeps stopping: see the workspace's logs folder."
                )
            progress(
                job.stage if job.state is JobState.RUNNING else "Waiting in the queue", job.progress
            )
            time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        queue.cancel(workspace, job_id)
        raise
    finally:
        worker.stop()
    if job.state is not JobState.DONE:
        raise UserError(job.error or "The job was cancelled.")
    return job
