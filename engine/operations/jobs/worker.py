"""The worker: one DBOS queue for each lane, and one workflow for each job."""

import itertools
import logging
import shutil
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from dbos import DBOS, SetWorkflowID
from filelock import FileLock, Timeout
from sqlalchemy import select

from db.errors import describe_fault
from db.store import DRAFT
from db.tables import Job
from db.words import Lane
from db.workspace import Workspace
from engine.datasets.pictures.orphan_files import settle_files
from engine.operations.jobs.running import POLL_SECONDS, Runner
from engine.platform.jobs import presence, processes, queue
from engine.platform.logs import log_to_workspace

log = logging.getLogger(__name__)

# Pinned, or DBOS would strand running jobs after any edit. Raise it if the workflow's steps change.
WORKFLOW_VERSION = "1"
SWEEP_EVERY_SECONDS = 60
# Scratch files are written before their job is queued, so a young folder may still get one.
ABANDONED_AFTER_SECONDS = 3600


def work(
    workspace: Workspace, stopping: threading.Event, lanes: Sequence[Lane] = tuple(Lane)
) -> None:
    """Run jobs until `stopping` is set. A job that is cut short goes back into the queue."""
    with _free_name(workspace) as name:
        presence.beat(workspace, name, lanes)
        runner = Runner(workspace, name, stopping)
        workflow = _launch(workspace, name, runner, lanes)
        _sweep_drafts(workspace)
        beaten = swept = float("-inf")
        try:
            while not stopping.is_set():
                if time.monotonic() - beaten > presence.HEARTBEAT_SECONDS:
                    presence.beat(workspace, name, lanes)
                    beaten = time.monotonic()
                if time.monotonic() - swept > SWEEP_EVERY_SECONDS:
                    _sweep_scratch(workspace)
                    settle_files(workspace)
                    swept = time.monotonic()
                _reconcile(workspace, workflow)
                stopping.wait(POLL_SECONDS)
        finally:
            stopping.set()
            DBOS.destroy(workflow_completion_timeout_sec=5)
            runner.close()
            presence.leave(workspace, name)


@contextmanager
def _free_name(workspace: Workspace) -> Iterator[str]:
    """A name that no living worker has, and that this worker's successor will get again.

    DBOS gives a starting worker the jobs that were running under its name.
    """
    for number in itertools.count(1):
        name = f"{socket.gethostname()}-{number}"
        lock = FileLock(workspace.root / "workers" / f"{name}.lock", mode=0o600)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            continue
        with held:
            yield name
        return


def _launch(
    workspace: Workspace, name: str, runner: Runner, lanes: Sequence[Lane]
) -> Callable[[int], None]:
    url = workspace.db.url
    if workspace.db.is_sqlite:
        url = url.set(database=str(workspace.root / "workers" / "queue.sqlite"))
    DBOS(
        config={
            "name": "wardlens",
            "system_database_url": url.render_as_string(hide_password=False),
            "application_version": WORKFLOW_VERSION,
            "executor_id": name,
            "log_level": "ERROR",
        }
    )

    @DBOS.step(name="run_child")
    def step(job_id: int) -> None:
        runner.run(job_id)

    @DBOS.workflow(name="job", max_recovery_attempts=None)  # queue.claim does the counting
    def workflow(job_id: int) -> None:
        step(job_id)

    DBOS.listen_queues([lane.value for lane in lanes])
    with FileLock(workspace.root / "workers" / "launching.lock", mode=0o600):
        DBOS.launch()
        for lane in Lane:
            DBOS.register_queue(lane.value, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)
    return workflow


def _reconcile(workspace: Workspace, workflow: Callable[[int], None]) -> None:
    """Give every active job a workflow that is waiting, or running on a living worker."""
    jobs = queue.active(workspace)
    if not jobs:
        return
    found = DBOS.list_workflows(workflow_ids=[job.workflow_id for job in jobs], load_input=False)
    workflows = {status.workflow_id: status for status in found}
    living = presence.living(workspace)
    for job in jobs:
        status = workflows.get(job.workflow_id)
        if status is None:
            with SetWorkflowID(job.workflow_id):
                DBOS.enqueue_workflow(job.kind.lane.value, workflow, job.id)
        elif status.status == "PENDING" and status.executor_id not in living:
            DBOS.resume_workflow(job.workflow_id, queue_name=job.kind.lane.value)
        elif status.status == "ERROR":
            log.error("The workflow of job %s failed: %r", job.id, status.error)
            queue.fail(workspace, job, describe_fault(status.error or RuntimeError()))


def _sweep_drafts(workspace: Workspace) -> None:
    """Remove the files that a killed process had begun to write."""
    for draft in workspace.root.rglob(f"*{DRAFT}"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                draft.unlink()


def _sweep_scratch(workspace: Workspace) -> None:
    """Remove what a crash left behind. Uploads still hold their metadata there."""
    for folder in queue.scratch_folder(workspace, "").glob("*"):
        with workspace.db.read() as session:
            job = session.scalar(select(Job).where(Job.key == folder.name))
        with suppress(FileNotFoundError):
            abandoned = time.time() - folder.stat().st_mtime > ABANDONED_AFTER_SECONDS
            if abandoned if job is None else not queue.info(job).active:
                shutil.rmtree(folder)


if __name__ == "__main__":
    parent_gone = threading.Event()
    processes.when_parent_ends(parent_gone.set)
    opened = Workspace(Path(sys.argv[1]))
    log_to_workspace(opened)
    work(opened, parent_gone, [Lane(name) for name in sys.argv[2:]])
