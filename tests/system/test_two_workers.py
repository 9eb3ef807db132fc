import subprocess

import psutil
import pytest

from db.tables import Worker, now
from engine.analysis.results.predictions import load_methods
from engine.platform.jobs import presence, queue
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import get_run
from tests.films import fair, ward
from tests.support import WARDLENS, children, eventually, run_here

pytestmark = pytest.mark.both_databases

BRIEF = {"backbone": "mobilenetv2", "epochs": 1, "twin_epochs": 2, "repeats": 2}
REQUEST = RunRequest("paper", settings=BRIEF)


@pytest.fixture
def start_worker(workspace):
    started = []

    def start():
        started.append(subprocess.Popen([WARDLENS, "--workspace", workspace.root, "worker"]))
        eventually(lambda: len(presence.living(workspace)) == len(started))
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        process.wait(60)


@pytest.mark.slow
def test_two_workers_share_the_folds_and_one_finishes_what_the_other_died_in(
    workspace, tmp_path, start_worker, backbones
):
    dataset = ward(workspace, tmp_path, fair(3, 3))
    alone = start_run(workspace, dataset, REQUEST, workspace.owner_id)
    run_here(workspace, alone.job.id)

    first = start_worker()
    (its_name,) = presence.living(workspace)
    run = start_run(workspace, dataset, REQUEST, workspace.owner_id)
    eventually(lambda: queue.get(workspace, run.job.id).stage.startswith("Training"), 300)
    (held_up,) = children("job", first.pid)
    with workspace.db.write():  # so that it is not stopped while it has the writer's turn
        held_up.suspend()
    try:
        start_worker()
        folder = queue.scratch_folder(workspace, run.job.key)
        eventually(lambda: len(list(folder.glob("fitted-?"))) == 1, 600)
        assert queue.get(workspace, run.job.id).active
    finally:
        for process in [psutil.Process(first.pid), held_up.parent(), held_up]:
            process.kill()
    with workspace.db.write() as session:  # in place of waiting for that long
        session.get_one(Worker, its_name).seen_at = now() - presence.GONE_AFTER
    eventually(lambda: not queue.get(workspace, run.job.id).active, 600)
    shared, unshared = (get_run(workspace, each.id) for each in (run, alone))
    assert load_methods(workspace, shared) == load_methods(workspace, unshared)
