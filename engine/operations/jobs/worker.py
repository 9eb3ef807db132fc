"""The worker's process: launches DBOS, hands it the jobs that are asked for, and tidies up."""

import itertools
import logging
import shutil
import socket
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from dbos import DBOS, DBOSClient, SetEnqueueOptions
from dbos import error as dbos_errors
from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import select

from db.store import DRAFT
from db.tables import Job
from db.words import JobState, Lane
from db.workspace import Workspace
from engine.datasets.pictures.orphan_files import settle_files
from engine.datasets.uploads import remove_abandoned
from engine.inference.inspections.deleting import delete_old_photos
from engine.operations.jobs.idle_figures import IdleFigures
from engine.operations.jobs.idle_search import search_while_idle
from engine.operations.jobs.job_process import JobProcess
from engine.operations.jobs.workflows import JOB, VERSION, Workflows, task_queue
from engine.platform.jobs import presence, queue
from engine.platform.jobs.processes import told_to_stop

APPLICATION = "wardlens"
POLL_SECONDS = 0.25
SWEEP_EVERY_SECONDS = 60
SEARCH_EVERY_SECONDS = 30
# Scratch files are written before their job is queued, so a young folder may still get one.
ABANDONED_AFTER_SECONDS = 3600


def work(workspace: Workspace, processes: Mapping[Lane, JobProcess]) -> None:
    """Run these lanes' jobs until told to stop.

    The process must then end, and DBOS recovers what it had.
    """
    lanes, (name, lock) = list(processes), _free_name(workspace)
    presence.beat(workspace, name, lanes)
    beaten, swept = time.monotonic(), float("-inf")
    try:
        workflows = _launch(workspace, name, processes)
        _sweep_drafts(workspace)
        threading.Thread(target=_use_idle_time, args=[workspace], daemon=True).start()
        while not told_to_stop.is_set():
            _hand_over(workspace, workflows)
            _sweep_scratch(workspace)
            if time.monotonic() - beaten > presence.HEARTBEAT_SECONDS:
                presence.beat(workspace, name, lanes)
                _recover_from_silent_workers(workspace)
                beaten = time.monotonic()
            if time.monotonic() - swept > SWEEP_EVERY_SECONDS:
                settle_files(workspace)
                delete_old_photos(workspace)
                remove_abandoned(workspace)
                swept = time.monotonic()
            told_to_stop.wait(POLL_SECONDS)
        _sweep_scratch(workspace)
    finally:
        presence.leave(workspace, name)
        lock.release()


def _use_idle_time(workspace: Workspace) -> None:
    """Now and then, work ahead of the pages and search for text. One worker does so at a time."""
    failed: set[str] = set()
    figures = IdleFigures(workspace)
    while not told_to_stop.wait(SEARCH_EVERY_SECONDS):
        try:
            with suppress(Timeout), FileLock(workspace.root / "workers/text.lock", 0, 0o600):
                figures.catch_up()
                search_while_idle(workspace, failed)
        except Exception:
            logging.getLogger(__name__).exception("The work in idle time stopped")


def _free_name(workspace: Workspace) -> tuple[str, BaseFileLock]:
    """Take a name that no living worker has, and that this worker's successor will get again.

    DBOS gives a starting worker the workflows that were running under its name.
    """
    numbers = itertools.count(1)
    while True:
        name = f"{socket.gethostname()}-{next(numbers)}"
        lock = FileLock(workspace.root / "workers" / f"{name}.lock", mode=0o600)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            return name, lock


def _launch(workspace: Workspace, name: str, processes: Mapping[Lane, JobProcess]) -> Workflows:
    url = workspace.db.url
    if workspace.db.is_sqlite:
        url = url.set(database=str(workspace.root / "workers" / "queue.sqlite"))
    address = url.render_as_string(hide_password=False)
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # or it logs to the terminal
    logging.getLogger("dbos").addFilter(_is_a_fault)
    DBOS(
        config={
            "name": APPLICATION,
            "system_database_url": address,
            "application_version": VERSION,
            "executor_id": name,
            "log_level": "ERROR",
        }
    )
    workflows = Workflows(workspace, processes)
    DBOS.listen_queues(_queues(list(processes)))
    with FileLock(workspace.root / "workers" / "launching.lock", mode=0o600):
        _register_queues(address)
        DBOS.launch()
    return workflows


def _register_queues(address: str) -> None:
    """Store the queues before the launch. DBOS takes a second to notice one that comes later."""
    DBOS.migrate(address)
    client = DBOSClient(system_database_url=address, application_name=APPLICATION)
    for each in _queues(list(Lane)):
        client.register_queue(each, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)
    client.destroy()


def _is_a_fault(record: logging.LogRecord) -> bool:
    """DBOS logs a cancel as an error."""
    raised = record.exc_info[0] if record.exc_info else None
    return raised is not dbos_errors.DBOSAwaitedWorkflowCancelledError


def _queues(lanes: Sequence[Lane]) -> list[str]:
    return [each for lane in lanes for each in (lane.value, task_queue(lane))]


def _hand_over(workspace: Workspace, workflows: Workflows) -> None:
    """Enqueue each active job that has no workflow, and cancel the workflows of ended jobs."""
    live = DBOS.list_queued_workflows(name=JOB, load_input=False, load_output=False)
    jobs = {job.key: job for job in queue.active(workspace)}
    for process in workflows.processes.values():
        process.release([job.id for job in jobs.values()])
    last_id = max((job.id for job in jobs.values()), default=0)
    for workflow in live:
        if not jobs.pop(workflow.deduplication_id or "", None):
            DBOS.cancel_workflow(workflow.workflow_id, cancel_children=True)
    for job in jobs.values():
        gave_way = job.started_at and job.state is JobState.QUEUED
        options = SetEnqueueOptions(
            deduplication_id=job.key, priority=last_id + 1 if gave_way else job.id
        )
        with options, suppress(dbos_errors.DBOSQueueDeduplicatedError):  # by another worker
            DBOS.enqueue_workflow(job.kind.lane.value, workflows.job, job.kind.lane.value, job.id)
        if job.kind.lane in workflows.processes:
            DBOS.wake_queue(job.kind.lane.value)


def _recover_from_silent_workers(workspace: Workspace) -> None:
    pending = DBOS.list_queued_workflows(status="PENDING", load_input=False, load_output=False)
    names = {workflow.executor_id for workflow in pending if workflow.executor_id}
    DBOS.recover_workflows(list(names - presence.living(workspace)))


def _sweep_drafts(workspace: Workspace) -> None:
    """Remove the files that a killed process had begun to write."""
    for draft in workspace.root.rglob(f"*{DRAFT}"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                draft.unlink()


def _sweep_scratch(workspace: Workspace) -> None:
    """Remove the folders of ended jobs, and of none. Uploads still hold their metadata there."""
    for folder in queue.scratch_folder(workspace, "").glob("*"):
        with workspace.db.read() as session:
            active = session.scalar(select(queue.IS_ACTIVE).where(Job.key == folder.name))
        with suppress(OSError):  # its process may still be writing: the next sweep tries again
            abandoned = time.time() - folder.stat().st_mtime > ABANDONED_AFTER_SECONDS
            if abandoned if active is None else not active:
                shutil.rmtree(folder)
