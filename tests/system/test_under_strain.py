"""The real server with people labelling, an import and a run all at once.

WARDLENS_TEST_KILLS and WARDLENS_TEST_SECONDS make these long.
"""

import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from sqlalchemy import select

from db.tables import Action, Job
from db.words import JobKind, JobState, Kind
from engine.basics.progress import silent
from engine.datasets.curation.datasets import count_contents, ensure_dataset
from engine.datasets.intake.import_jobs import queue_import
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.sources.files import InputFile
from engine.operations.verifying import verify
from engine.platform.jobs import queue
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import list_runs
from tests.films import cohort, fair, ward
from tests.serving import Server, keep_labelling, signed_in
from tests.support import children, encoded, eventually, images_of, load_predictions, noise
from tests.uploading import uploaded

KILLS = int(os.environ.get("WARDLENS_TEST_KILLS", 4))
SECONDS = int(os.environ.get("WARDLENS_TEST_SECONDS", 6))
FILES_AN_IMPORT = 150


class Department:
    def __init__(self, workspace, folder):
        self.workspace, self.imports = workspace, 0
        self.labelled = ward(workspace, folder / "a", cohort(10, "clear"), name="labelled")
        self.trained = ward(workspace, folder / "b", fair(5, 10), 100, name="trained")
        self.filled = ensure_dataset(workspace, "filled", Kind.RADIOGRAPH, workspace.owner_id)

    def keep_busy(self):
        kinds, owner = {job.kind for job in queue.active(self.workspace)}, self.workspace.owner_id
        if JobKind.TRAIN not in kinds:
            start_run(self.workspace, self.trained, RunRequest(), owner)
        if JobKind.IMPORT not in kinds:
            numbers = range(self.imports * FILES_AN_IMPORT, (self.imports + 1) * FILES_AN_IMPORT)
            files = [
                InputFile(f"{n}.png", lambda n=n: encoded(noise(n, (200, 200), "L")))
                for n in numbers
            ]
            queue_import(
                self.workspace, self.filled, uploaded(self.workspace, files), ImportOptions(), owner
            )
            self.imports += 1

    @contextmanager
    def labelling(self, server, people, *, patient):
        """Afterwards, it checks that nothing at all was lost."""
        clients, until = [signed_in(server, f"nurse {n}") for n in range(people)], threading.Event()
        with ThreadPoolExecutor(people) as pool:
            work = [
                pool.submit(keep_labelling, client, n + 1, until, patient=patient)
                for n, client in enumerate(clients)
            ]
            try:
                yield
            finally:
                until.set()
        eventually(lambda: not queue.active(self.workspace), 600)
        self._check([each.result() for each in work])

    def _check(self, acknowledged):
        workspace = self.workspace
        with workspace.db.read() as session:
            stored = set(session.scalars(select(Action.key).where(Action.key.is_not(None))))
            jobs = session.execute(select(Job.state, Job.error)).all()
        assert stored == {action["key"] for actions in acknowledged for action in actions}
        for image, actions in zip(images_of(workspace, self.labelled), acknowledged, strict=False):
            assert image.objects[0].label == actions[-1]["changes"][0]["label"]
        assert set(jobs) == {(JobState.DONE, None)}
        assert count_contents(workspace, self.filled).images == self.imports * FILES_AN_IMPORT
        first, *others = (
            load_predictions(workspace, run) for run in list_runs(workspace, self.trained)
        )
        assert all(other == first for other in others)
        assert verify(workspace, silent).problems == []
        print(f"{len(stored)} edits, {self.imports} imports and {1 + len(others)} runs")


@pytest.mark.slow
@pytest.mark.both_databases
def test_killing_the_server_or_the_worker_loses_nothing(workspace, tmp_path, dinov2):
    department, rng = Department(workspace, tmp_path), random.Random(0)

    with Server(workspace) as server, department.labelling(server, 2, patient=True):
        for number in range(KILLS):
            department.keep_busy()
            time.sleep(rng.uniform(0, 5))
            if number % 2:
                server.process.kill()
                server.process.wait()
                server.start()
            else:
                eventually(lambda: children("worker", server.process.pid))[0].kill()


@pytest.mark.slow
def test_ten_people_label_during_a_run_and_an_import(workspace, tmp_path, dinov2):
    department = Department(workspace, tmp_path)
    with Server(workspace) as server, department.labelling(server, 10, patient=False):
        for _ in range(SECONDS):
            department.keep_busy()
            time.sleep(1)
    log = workspace.root / "logs/wardlens.log"
    assert not log.exists() or "ERROR" not in log.read_text()


def test_stopping_the_server_answers_a_click_that_is_waiting(workspace, tmp_path):
    dataset = ward(workspace, tmp_path, cohort(1, "clear"))
    click = {"picture": images_of(workspace, dataset)[0].picture_digest, "clicks": [[5, 5, True]]}
    with ThreadPoolExecutor() as pool, Server(workspace) as server:
        waiting = pool.submit(signed_in(server, "nurse").post, "/editor/outline", json=click)
        eventually(lambda: children("inference", server.process.pid))
    assert "stopped: try again" in waiting.result().json()["error"]
    assert not (workspace.root / "logs/wardlens.log").exists()
