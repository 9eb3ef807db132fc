import errno
import json
import os
import stat
import zipfile

import pytest
from sqlalchemy import event

from db.errors import DISK_FULL, UserError, describe_fault
from db.tables import Job
from db.words import JobState
from db.workspace import Workspace
from engine.basics.progress import silent
from engine.datasets.curation.bin import read_bin
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.datasets import find_dataset
from engine.datasets.curation.labels import set_label
from engine.operations.backups import restore_backup, write_backup
from engine.operations.erasure import empty_bin
from engine.operations.verifying import verify
from engine.platform.jobs import queue
from engine.training.launch import start_run
from engine.training.managing import delete_run
from engine.training.recipes import RunRequest
from engine.training.records import get_run
from tests.films import cohort, ward
from tests.formats.contents import contents, fill
from tests.support import bring_in, edit, labels_of, state_of, wardlens, write_shapes


@pytest.mark.both_databases
@pytest.mark.parametrize("onto", ["sqlite", "postgres"])
def test_a_backup_comes_back_whole_on_either_database(
    workspace, tmp_path, onto, monkeypatch, another_postgres
):
    fill(workspace, tmp_path)
    owner, kit = workspace.owner_id, find_dataset(workspace, "kit")
    waiting, deleted = (
        start_run(workspace, kit, RunRequest(settings={"folds": 2}), owner) for _ in range(2)
    )
    with workspace.db.write() as session:
        session.get_one(Job, waiting.job.id).state = JobState.RUNNING
    queue.cancel(workspace, deleted.job.id)
    delete_run(workspace, get_run(workspace, deleted.id), owner)
    write_backup(workspace, tmp_path / "backup.zip", owner, silent)

    monkeypatch.setenv("WARDLENS_DATABASE_URL", another_postgres() if onto == "postgres" else "")
    restore_backup(tmp_path / "backup.zip", tmp_path / "restored", silent)
    restored = Workspace(tmp_path / "restored")
    assert restored.db.is_sqlite == (onto == "sqlite")
    assert contents(restored) == contents(workspace)
    assert verify(restored, silent).problems == []
    assert restored.pseudonym("p1") == workspace.pseudonym("p1")
    assert get_run(restored, waiting.id).job.state is JobState.QUEUED
    assert start_run(restored, kit, RunRequest(settings={"folds": 2}), owner).id == deleted.id + 1

    for taken in ["restored", *(["other folder"] if onto == "postgres" else [])]:
        with pytest.raises(UserError, match="never overwrites"):
            restore_backup(tmp_path / "backup.zip", tmp_path / taken, silent)


def test_a_backup_is_of_one_moment_though_people_edit_and_erase_meanwhile(workspace, tmp_path):
    dataset, owner, acts = (
        ward(workspace, tmp_path / "in", cohort(3, "clear")),
        workspace.owner_id,
        [],
    )

    def meanwhile(stage, done):
        if stage == "Copying the images" and done == 0:
            acts.append(stage)
            set_label(workspace, dataset.id, [1], f"label {len(acts)}", owner)
            if len(acts) == 1:
                Selection(workspace, dataset.id, [3], owner).delete()
                with workspace.db.read() as session:
                    expected = read_bin(session, dataset.id)
                empty_bin(workspace, dataset.id, expected, owner)

    write_backup(workspace, tmp_path / "backup.zip", owner, meanwhile)
    restore_backup(tmp_path / "backup.zip", tmp_path / "restored", silent)
    restored = Workspace(tmp_path / "restored")
    assert labels_of(restored, dataset) == {"f0.png": ["label 1"], "f1.png": ["clear"]}
    assert verify(restored, silent).problems == []


def test_a_backup_without_a_whole_database_restores_nothing(workspace, tmp_path):
    ward(workspace, tmp_path / "in", cohort(3, "clear"))
    write_backup(workspace, file := tmp_path / "backup.zip", workspace.owner_id, silent)
    whole = file.read_bytes()
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("../outside", "x")
    for data in (file.read_bytes(), whole[:-200], whole[:200] + b"??" + whole[202:]):
        file.write_bytes(data)
        with pytest.raises(UserError, match="Nothing was restored"):
            restore_backup(file, tmp_path / "restored", silent)
        assert list((tmp_path / "restored").iterdir()) == []
    assert not (tmp_path / "outside").exists()

    at = whole.rindex(b"IDAT") + 20
    file.write_bytes(whole[:at] + b"??" + whole[at + 2 :])
    restore_backup(file, tmp_path / "restored", silent)
    (problem,) = verify(Workspace(tmp_path / "restored"), silent).problems
    assert "import its original again" in problem


def test_check_names_what_is_missing_or_damaged(workspace, tmp_path):
    fill(workspace, tmp_path)
    first, second, *_ = sorted(workspace.images.root.glob("*/*"))
    first.unlink()
    second.write_bytes(second.read_bytes()[:-1])
    (workspace.root / "runs/2/model.json").unlink()
    result = wardlens(workspace.root, "check", "--json")
    missing, damaged, model = json.loads(result.stdout)["problems"]
    assert first.name in missing and second.name in damaged and "run 2" in model
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1] == "The workspace has 3 problems."
    assert "no workspace" in wardlens(tmp_path / "mistyped", "check").stderr


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes.")
def test_the_command_leaves_nothing_that_others_can_read(tmp_path):
    (root := tmp_path / "workspace").mkdir(0o755)
    wardlens(root, "import", "kit", write_shapes(tmp_path / "in", 1), "--kind", "equipment")
    wardlens(root, "users", "add", "Sam", input="correct horse battery\n")
    wardlens(root, "backup", backup := tmp_path / "backup.zip")
    restored = tmp_path / "restored"
    assert wardlens(restored, "restore", backup).returncode == 0
    assert "Sam" in wardlens(restored, "users", "list").stdout
    paths = [backup, root, restored, *root.rglob("*"), *restored.rglob("*")]
    assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_full_disk_is_named_and_damages_nothing(workspace, tmp_path, monkeypatch):
    dataset = ward(workspace, tmp_path / "in", cohort(2, "clear"))
    key = state_of(workspace, dataset).objects[0].key

    def no_more_pages(connection, *_):
        connection.execute("PRAGMA max_page_count=1")  # or as many as it has

    def no_room(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    event.listen(workspace.db.engine, "checkout", no_more_pages)
    with pytest.raises(Exception, match="full") as database_fault:
        for number in range(10_000):
            edit(workspace, 1, {"key": key, "label": f"class {number % 2}"})
    event.remove(workspace.db.engine, "checkout", no_more_pages)
    workspace.db.close()
    assert labels_of(workspace, dataset)["f0.png"] == [f"class {(number - 1) % 2}"]

    with monkeypatch.context() as patched, pytest.raises(OSError, match="No space") as file_fault:
        patched.setattr(os, "fsync", no_room)
        bring_in(workspace, write_shapes(tmp_path / "more", 1))
    assert [describe_fault(fault.value) for fault in (database_fault, file_fault)] == [
        DISK_FULL
    ] * 2
    assert (verify(workspace, silent).problems, list(workspace.root.rglob("*.part"))) == ([], [])
    assert bring_in(workspace, write_shapes(tmp_path / "more", 1))[1].added == 2
