import subprocess

import psutil
import pytest
from sqlalchemy import select

from db.tables import Job, Part
from db.words import JobKind
from engine.analysis.results.predictions import load_methods
from engine.platform.jobs import presence, queue
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import get_run
from tests.films import fair, ward
from tests.support import WARDLENS, eventually

pytestmark = pytest.mark.parametrize("workspace", ["postgres"], indirect=True)

REQUEST = RunRequest("paper", settings={"backbone": "mobilenetv2", "epochs": 2, "repeats": 3})


@pytest.fixture
def start_worker(workspace):
    """Returns the living workers' processes, by name."""
    processes, started = {}, []

    def start():
        others = presence.living(workspace)
        started.append(subprocess.Popen([WARDLENS, "--workspace", workspace.root, "worker"]))
        (name,) = eventually(lambda: presence.living(workspace) - others)
        processes[name] = started[-1]
        return processes

    yield start
    for process in started:
        process.terminate()
        process.wait(60)


def holders(workspace, run):
    """For each kind of job that has taken a fold of the run, its worker."""
    query = select(Job.kind, Job.worker).join(Part, Part.holder_id == Job.id)
    with workspace.db.read() as session:
        return dict(session.execute(query.where(Part.job_id == run.job.id)).all())


def predictions(workspace, run):
    eventually(lambda: not queue.get(workspace, run.job.id).active, 600)
    return load_methods(workspace, get_run(workspace, run.id))


def test_two_workers_share_the_folds_and_either_may_die(
    workspace, tmp_path, start_worker, backbones, dinov2
):
    dataset = ward(workspace, tmp_path, fair(3, 3))
    start_worker()
    alone = predictions(workspace, start_run(workspace, dataset, REQUEST, workspace.owner_id))
    for victim in (JobKind.HELP, JobKind.TRAIN):
        eventually(lambda: len(presence.living(workspace)) == 1)
        processes, run = start_worker(), start_run(workspace, dataset, REQUEST, workspace.owner_id)
        # The run's own job is held up until the other worker has a fold too.
        first = eventually(lambda run=run: holders(workspace, run).get(JobKind.TRAIN), 300)
        children = psutil.Process(processes[first].pid).children()
        with workspace.db.write():  # so that it is not stopped while it has the writer's turn
            for child in children:
                child.suspend()
        eventually(lambda run=run: JobKind.HELP in holders(workspace, run), 300)
        at_work = holders(workspace, run)
        for child in children:
            child.resume()
        assert set(at_work.values()) == set(processes)
        processes.pop(at_work[victim]).kill()
        assert predictions(workspace, run) == alone
