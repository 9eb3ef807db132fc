"""Real workers and real child processes."""

import os
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta

import psutil
import pytest
from sqlalchemy import create_engine, text

from db.errors import UserError
from db.tables import Worker, now
from db.words import JobState
from engine.basics.progress import silent
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.mask_jobs import SearchResult, queue_search
from engine.datasets.intake.import_jobs import latest_import, queue_import
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.sources.files import InputFile
from engine.operations.jobs.supervisor import supervised_worker, wait_for
from engine.platform.jobs import presence, queue
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import get_run
from tests.support import (
    bring_in,
    children,
    encoded,
    eventually,
    labels_of,
    load_predictions,
    noise,
    write_shapes,
)
from tests.uploading import uploaded

pytestmark = pytest.mark.both_databases

SCRIPT_WITHOUT_A_MAIN_GUARD = """
import pathlib, sys
from db.workspace import Workspace
from engine.operations.jobs.supervisor import wait_for

print("Begun")
stages = set()
wait_for(Workspace(pathlib.Path(sys.argv[1])), int(sys.argv[2]), lambda stage, _: stages.add(stage))
print("Waiting in the queue" in stages)
"""


def upload(workspace, dataset):
    files = [InputFile("a/1.png", lambda: encoded(noise(0))), InputFile("a/2.png", bytes)]
    return queue_import(
        workspace,
        dataset,
        uploaded(workspace, files),
        ImportOptions(suggest_masks=False),
        workspace.owner_id,
    )


def reaches(workspace, job_id, state):
    return eventually(lambda: (job := queue.get(workspace, job_id)).state is state and job, 300)


def hold_up(workspace, run):
    """Stop a run's process once it has begun, and give that."""
    reaches(workspace, run.job.id, JobState.RUNNING)
    with workspace.db.write():  # so that it is not stopped while it has the writer's turn
        (child,) = eventually(lambda: children("job"))
        child.suspend()
    return child


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def workflow_states(workspace):
    url, table = workspace.db.url, "dbos.workflow_status"
    if workspace.db.is_sqlite:
        url, table = f"sqlite:///{workspace.root}/workers/queue.sqlite", "workflow_status"
    engine = create_engine(url)
    with engine.connect() as connection:
        states = set(connection.scalars(text(f"SELECT status FROM {table}")))
    engine.dispose()
    return states


@pytest.fixture
def run(workspace, tmp_path, dinov2):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, 2))
    request = RunRequest(settings={"folds": 2, "raw_photos": False})
    return start_run(workspace, dataset, request, workspace.owner_id)


def test_a_script_runs_a_job_with_nothing_else_running_and_leaves_nothing(workspace, tmp_path):
    dataset, _ = bring_in(workspace)
    (abandoned,) = uploaded(workspace, [InputFile("left.png", bytes)])
    os.utime(abandoned.folder, (0, 0))
    (script := tmp_path / "script.py").write_text(SCRIPT_WITHOUT_A_MAIN_GUARD)
    command = [sys.executable, script, workspace.root, str(upload(workspace, dataset))]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.stdout, done.stderr) == ("Begun\nTrue\n", "")
    report = latest_import(workspace, dataset).report
    assert (report.added, [s.file for s in report.skipped]) == (1, ["a/2.png"])
    assert labels_of(workspace, dataset) == {"a/1.png": ["a"]}
    assert list((workspace.root / "scratch").iterdir()) == []
    assert not abandoned.folder.exists()
    assert presence.living(workspace) == set()


def test_imports_and_labels_go_through_while_training_is_stuck_and_a_cancel_ends_it(workspace, run):
    with supervised_worker(workspace):
        child = hold_up(workspace, run)
        assert child.nice() == os.nice(0)  # the thread that takes the write lock
        reaches(workspace, upload(workspace, run.dataset), JobState.DONE)
        set_label(workspace, run.dataset.id, [1], "ring", workspace.owner_id)
        queue.cancel(workspace, run.job.id)
        eventually(lambda: is_gone(child))
        eventually(lambda: workflow_states(workspace) <= {"SUCCESS", "CANCELLED"})
    assert children("worker") == []
    assert not (workspace.root / "logs/wardlens.log").exists()
    with pytest.raises(UserError, match="it was cancelled"):
        load_predictions(workspace, get_run(workspace, run.id))


def test_a_job_that_keeps_being_killed_says_why_and_one_killed_once_finishes(workspace):
    dataset, _ = bring_in(workspace)
    first, following = upload(workspace, dataset), upload(workspace, dataset)

    def kill_jobs():
        for child in (found := children("job")):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        return found

    with supervised_worker(workspace):
        while queue.get(workspace, first).active:
            eventually(lambda: kill_jobs() or not queue.get(workspace, first).active)
        assert "memory" in queue.get(workspace, first).error
        eventually(kill_jobs)
        reaches(workspace, following, JobState.DONE)


def test_a_run_outlives_a_killed_worker_a_shutdown_and_the_loss_of_the_queue(workspace, run):
    with supervised_worker(workspace):
        (child,) = eventually(lambda: children("job"))
        child.parent().kill()
        eventually(lambda: is_gone(child))
        held = hold_up(workspace, run)
    held.kill()
    assert queue.get(workspace, run.job.id).active
    for file in (workspace.root / "workers").glob("queue.sqlite*"):
        file.unlink()
    wait_for(workspace, run.job.id, silent)
    assert len(load_predictions(workspace, get_run(workspace, run.id))) == 4


def test_a_search_that_steps_aside_for_an_import_ends_after_it(workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, 1).with_name("photos"))
    search = queue_search(workspace, dataset, "opencv", workspace.owner_id)
    importing = upload(workspace, bring_in(workspace, name="other")[0])
    searched = wait_for(workspace, search, silent)
    assert searched.result_as(SearchResult).suggested == 2
    assert queue.get(workspace, importing).ended_at < searched.ended_at


def test_a_failed_job_keeps_its_reason(workspace):
    job_id = upload(workspace, bring_in(workspace)[0])
    next((workspace.root / "scratch").glob("*/request.json")).write_text("Jane Doe")
    with pytest.raises(UserError, match="fault of its own"):
        wait_for(workspace, job_id, silent)
    assert "fault of its own" in queue.get(workspace, job_id).error
    assert "ERROR" not in workflow_states(workspace)  # so DBOS has stored no message


def test_a_silent_worker_counts_as_gone(workspace):
    presence.beat(workspace, "here")
    with workspace.db.write() as session:
        session.add(Worker(name="gone", lanes=[], seen_at=now() - timedelta(minutes=1)))
    assert presence.living(workspace) == {"here"}
