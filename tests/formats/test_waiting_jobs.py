"""`waiting/0001.zip` is a workspace of version 0.1.0 whose worker was killed during a run."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from db.database import sqlite_at
from db.migrations import copy_database
from db.words import JobKind
from db.workspace import DATABASE, Workspace, database_for
from engine.basics.progress import silent
from engine.operations.jobs.supervisor import supervised_worker, wait_for
from engine.platform.jobs import presence, queue
from tests.support import eventually


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_the_jobs_that_an_older_version_left_still_run(
    database, tmp_path, monkeypatch, another_postgres, dinov2
):
    shutil.unpack_archive(Path(__file__).with_name("waiting") / "0001.zip", tmp_path)
    if database == "postgres":
        monkeypatch.setenv("WARDLENS_DATABASE_URL", another_postgres())
        with closing(sqlite_at(tmp_path / DATABASE)) as old, closing(database_for(tmp_path)) as new:
            copy_database(old, new)
    workspace = Workspace(tmp_path)
    with closing(workspace.db), supervised_worker(workspace):
        eventually(lambda: presence.living(workspace))
        jobs = [wait_for(workspace, job.id, silent) for job in queue.active(workspace)]
    assert {job.kind for job in jobs} == set(JobKind) - {JobKind.SHAPES}
