"""Real workers and real child processes."""

from contextlib import suppress
from datetime import timedelta

import psutil
import pytest

from db.errors import UserError
from db.tables import Worker, now
from db.words import JobState
from engine.basics.progress import silent
from engine.datasets.curation.labels import set_label
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.sources.files import InputFile
from engine.datasets.intake.uploads import latest_upload, queue_import
from engine.operations.jobs.running import STARTS_OF_A_CRASHING_JOB
from engine.operations.jobs.supervisor import supervised_worker, wait_for
from engine.platform.jobs import presence, queue
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import get_run
from tests.support import (
    bring_in,
    encoded,
    eventually,
    labels_of,
    load_predictions,
    noise,
    write_shapes,
)

pytestmark = pytest.mark.both_databases


def our_processes(module):
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if module in process.cmdline():
                found.append(process)
    return found


def upload(workspace, dataset):
    files = [InputFile("a/1.png", lambda: encoded(noise(0))), InputFile("a/2.png", bytes)]
    return queue_import(
        workspace, dataset, files, ImportOptions(suggest_masks=False), workspace.owner_id
    )


def reaches(workspace, job_id, state):
    return eventually(lambda: (job := queue.get(workspace, job_id)).state is state and job)


@pytest.fixture
def run(workspace, tmp_path, dinov2):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path))
    return start_run(workspace, dataset, RunRequest(), workspace.owner_id)


def test_an_upload_is_imported_by_a_worker_that_the_waiter_starts_and_stops(workspace):
    dataset, _ = bring_in(workspace)
    wait_for(workspace, upload(workspace, dataset), silent)
    report = latest_upload(workspace, dataset).report
    assert (report.added, [s.file for s in report.skipped]) == (1, ["a/2.png"])
    assert labels_of(workspace, dataset) == {"a/1.png": ["a"]}
    assert list((workspace.root / "scratch").iterdir()) == []
    assert (our_processes("engine.operations.jobs.worker"), presence.living(workspace)) == (
        [],
        set(),
    )


def test_imports_and_labels_go_through_while_training_is_stuck_and_a_cancel_ends_it(workspace, run):
    with supervised_worker(workspace):
        (child,) = eventually(lambda: our_processes("engine.operations.jobs.child"))
        eventually(lambda: child.nice() > psutil.Process().nice())
        eventually(lambda: queue.get(workspace, run.job.id).stage == "Loading the network")
        child.suspend()
        reaches(workspace, upload(workspace, run.dataset), JobState.DONE)
        set_label(workspace, run.dataset.id, [1], "ring", workspace.owner_id)
        queue.cancel(workspace, run.job.id)
        eventually(lambda: not child.is_running())
    with pytest.raises(UserError, match="it was cancelled"):
        load_predictions(workspace, get_run(workspace, run.id))


def test_a_job_that_keeps_being_killed_says_why_and_one_killed_once_finishes(workspace, run):
    following = start_run(workspace, run.dataset, RunRequest(), workspace.owner_id)
    with supervised_worker(workspace):
        for _ in range(STARTS_OF_A_CRASHING_JOB + 1):
            (child,) = eventually(lambda: our_processes("engine.operations.jobs.child"))
            child.kill()
            child.wait()
        assert "memory" in reaches(workspace, run.job.id, JobState.FAILED).error
        reaches(workspace, following.job.id, JobState.DONE)


def test_a_job_whose_worker_keeps_dying_is_given_up_unless_it_gets_further(workspace, run):
    def dies_at(job_id, progress):
        if job := queue.claim(workspace, job_id):
            with workspace.db.write() as session:
                queue.change(session, job, stage="Training", progress=progress)
        return job

    steady = start_run(workspace, run.dataset, RunRequest(), workspace.owner_id)
    assert all(dies_at(steady.job.id, n / 100) for n in range(3 * queue.MAX_SETBACKS))
    assert not all(dies_at(run.job.id, 0.5) for _ in range(3 * queue.MAX_SETBACKS))
    assert "died again and again" in queue.get(workspace, run.job.id).error


def test_a_killed_worker_takes_its_child_along_and_its_successor_finishes_the_job(workspace, run):
    with supervised_worker(workspace):
        (child,) = eventually(lambda: our_processes("engine.operations.jobs.child"))
        child.parent().kill()
        assert reaches(workspace, run.job.id, JobState.DONE).attempt == 2
        assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
    assert len(load_predictions(workspace, get_run(workspace, run.id))) == 12


def test_a_job_cut_short_by_a_shutdown_runs_at_the_next_start_even_with_the_queue_lost(
    workspace, run
):
    with supervised_worker(workspace):
        reaches(workspace, run.job.id, JobState.RUNNING)
    assert queue.get(workspace, run.job.id).state is JobState.QUEUED
    for file in (workspace.root / "workers").glob("queue.sqlite*"):
        file.unlink()
    assert wait_for(workspace, run.job.id, silent).state is JobState.DONE


def test_a_failed_job_keeps_its_reason(workspace, run):
    next((workspace.root / "images").rglob("*.png")).unlink()
    with pytest.raises(UserError, match="missing or damaged"):
        wait_for(workspace, run.job.id, silent)
    assert "missing or damaged" in get_run(workspace, run.id).job.error


def test_a_silent_worker_counts_as_gone(workspace):
    presence.beat(workspace, "here")
    with workspace.db.write() as session:
        session.add(Worker(name="gone", lanes=[], seen_at=now() - timedelta(minutes=1)))
    assert presence.living(workspace) == {"here"}
