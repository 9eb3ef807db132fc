"""Keeps a worker running for as long as the server, or a waiting command, needs one."""

import logging
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from db.errors import UserError
from db.words import JobState, Lane
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.platform.jobs import presence, processes, queue
from engine.platform.jobs.queue import JobInfo

log = logging.getLogger(__name__)

POLL_SECONDS = 0.2
RESTART_AFTER_SECONDS = 1
MAX_STARTS_FOR_A_COMMAND = 5


class WorkerProcess:
    def __init__(self, workspace: Workspace, *lanes: Lane) -> None:
        self._lanes = lanes
        self._workspace = workspace
        self._process: subprocess.Popen[bytes] | None = None
        self.starts = 0

    def ensure_running(self) -> None:
        if self._process is not None:
            if self._process.poll() is None:
                return
            log.error("The worker ended with code %s", self._process.returncode)
            self.stop()
        self._process = processes.spawn(
            "engine.operations.jobs.worker", self._workspace.root, *self._lanes
        )
        self.starts += 1

    def stop(self) -> None:
        if self._process is not None:
            processes.stop(self._process, patience=15)


@contextmanager
def supervised_worker(workspace: Workspace, after: float = 0) -> Iterator[None]:
    """A worker that starts `after` so many seconds, and whenever it dies, until the block ends."""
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
    """Wait until a job is done, with a worker of our own if none runs. Ctrl+C cancels the job."""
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
