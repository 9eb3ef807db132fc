"""A mark is planted in every input, and must be in no byte after the patient's erasure."""

import json
import os
import shutil
from fnmatch import fnmatch

import pytest
from sqlalchemy import func, select, text

from db.errors import UserError
from db.tables import Base, Class, Picture
from db.words import Decision, JobState
from db.workspace import Workspace
from engine.analysis.audit.checks import start_check
from engine.analysis.review.decisions import settle
from engine.basics.progress import silent
from engine.datasets.curation.classes import merge_classes, rename_class
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.patients import find_patient, patient_code
from engine.datasets.intake import importer
from engine.datasets.intake.import_jobs import queue_import
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.sources.files import gather
from engine.datasets.pictures import orphan_files, views
from engine.datasets.readings.imported import ImportedReading, store_readings
from engine.inference.portable import export_model
from engine.operations import erasure
from engine.operations.backups import write_backup
from engine.operations.traces.places import FILES, TABLES
from engine.operations.verifying import UNFINISHED, repair, verify
from engine.platform.jobs import queue
from engine.training.managing import annotate_run
from engine.training.records import get_run
from tests.films import cohort, ward
from tests.forking import exit_code_of
from tests.hospital import bring_films, dicom, film, write
from tests.support import (
    all_bytes,
    bring_in,
    edit,
    encoded,
    labels_of,
    noise,
    run_here,
    state_of,
    train_here,
    wardlens,
)
from tests.uploading import uploaded

pytestmark = pytest.mark.both_databases

MARK = "ZQMARK"
TAGS = {"PatientID": f"{MARK}-id", "AccessionNumber": f"{MARK}-exam", "PatientName": MARK}


def their_film(seed):
    pixels = film(seed, (30, 400))  # wide enough to get a thumbnail at once
    return dicom(pixels, InstitutionName=f"{MARK} home", Manufacturer=f"{MARK} device", **TAGS)


def import_and_die(root, folder):
    importer._Work._enter = lambda *_: os._exit(9)  # the pixels are stored, and have no row
    bring_films(Workspace(root), folder, name="ward")


def back_up_and_die(root, path):
    write_backup(Workspace(root), path, 1, lambda stage, done: done > 0.5 and os._exit(9))


def erase_and_die(root):
    orphan_files.settle_files = lambda _: None
    erasure.finish_erasure = lambda _: os._exit(9)  # the tables have changed, and no file has
    erase(Workspace(root))


def killed(function, *arguments):
    assert exit_code_of(function, *arguments) == 9


def erase(workspace, typed=TAGS["PatientID"]):
    patient = find_patient(workspace, patient_code(workspace, typed))
    return erasure.erase_patient(workspace, patient, workspace.owner_id)


def every_byte(workspace, *folders):
    """Of the folders with their files' names, and of the files of a PostgreSQL database."""
    found = b""
    for folder in (workspace.root, *folders):
        names = " ".join(str(path.relative_to(folder)) for path in folder.rglob("*"))
        found += all_bytes(folder) + names.encode()
    if not workspace.db.is_sqlite:
        files = """SELECT pg_read_binary_file(folder || name, 0, 1000000000, true)
            FROM (SELECT 'base/' || oid || '/' AS folder FROM pg_database
                  WHERE datname = current_database()) AS ours, pg_ls_dir(folder) AS name"""
        with workspace.db.engine.connect() as connection:
            connection.exec_driver_sql("CHECKPOINT")
            found += b"".join(filter(None, connection.scalars(text(files))))
    return found.lower()


def class_id(workspace, name):
    with workspace.db.read() as session:
        return session.scalars(select(Class.id).filter_by(name=name)).one()


def use_every_feature(workspace, dataset, folder):
    """On the patient's images. Returns a run that learned from them."""
    owner = workspace.owner_id

    def bring_sheet(header, cells, **choices):
        rows = [f"file,{header}", *(f"{MARK}{n},{cells}" for n in range(10))]  # one has no film
        sheet = write(folder, {f"{MARK}.csv": "\n".join(rows)})
        bring_films(workspace, sheet, name="ward", **choices)

    bring_sheet("source,bed", f"{MARK} home,{MARK} bed", keep=("bed",))
    set_label(workspace, dataset.id, [9], "clear", owner)
    with workspace.db.write() as session:
        read = [ImportedReading(key, "R1", class_id=1) for key in range(1, 10)]
        store_readings(session, dataset.id, owner, read)
    run_here(workspace, start_check(workspace, dataset))
    run = train_here(workspace, dataset, positive="covid", settings={"folds": 2})
    bring_sheet("patient", f"{MARK}-study")  # a class of one patient would not have trained
    annotate_run(workspace, run, f"With {MARK} Doe", f"{MARK} Doe is hard")
    rename_class(workspace, dataset.id, class_id(workspace, f"{MARK} Doe"), "renamed", owner)
    merged, into = class_id(workspace, f"{MARK} Jane"), class_id(workspace, "covid")
    merge_classes(workspace, dataset.id, merged, into, owner)
    settle(workspace, dataset.id, 1, Decision.EXCLUDED, owner, note=f"{MARK} moved")
    image = state_of(workspace, dataset, 2)
    edit(workspace, 2, {"key": image.objects[0].key, "status": "unsure", "note": MARK})
    views.thumbnail(workspace, image.picture, views.Box(0, 0, 9, 9), None)
    write(workspace.root, {"logs/wardlens.log": f"KeyError: '{MARK}0.dcm'"})
    return run


def leave_work_half_done(workspace, dataset, folder, backups):
    """Returns the job of an upload that is still waiting."""
    files = gather([write(folder, {f"{MARK} late.dcm": their_film(50)})])
    options = ImportOptions(kind="radiograph")
    waiting, cancelled = (
        queue_import(workspace, dataset, uploaded(workspace, files), options, 1) for _ in range(2)
    )
    uploaded(workspace, files)  # chosen on the page, and never imported
    queue.cancel(workspace, cancelled)
    write_backup(workspace, backups / "whole.zip", 1, silent)
    shutil.move(backups / "whole.zip", workspace.root)
    killed(back_up_and_die, workspace.root, backups / "killed.zip")
    killed(import_and_die, workspace.root, folder)
    return waiting


def unlisted(workspace):
    names = (path.name for path in workspace.root.iterdir())
    return [name for name in names if not any(fnmatch(name, pattern) for pattern in FILES)]


def test_every_table_is_on_the_list():
    assert {table.__tablename__ for table in TABLES} == set(Base.metadata.tables)


def test_no_byte_names_a_patient_after_their_erasure(workspace, tmp_path, shrinker):
    theirs = {f"{MARK} {('Doe', 'Jane')[n % 2]}/{MARK}{n}.png": encoded(noise(n)) for n in range(8)}
    folder = write(tmp_path / "theirs", theirs)
    dataset, _ = bring_in(workspace, folder, kind="radiograph", name="ward", folder_classes=True)
    bring_films(workspace, write(tmp_path / "tags", {f"{MARK}8.dcm": their_film(8)}), name="ward")
    ward(workspace, tmp_path / "others", cohort(8, "covid") + cohort(8, "clear"))
    run = use_every_feature(workspace, dataset, tmp_path / "sheet")
    assert unlisted(workspace) == []
    (outside := tmp_path / "outside").mkdir()
    waiting = leave_work_half_done(workspace, dataset, tmp_path / "late", outside)
    pictures = [state_of(workspace, dataset, key).picture for key in range(1, 10)]
    codes = map(workspace.pseudonym, (f"{MARK}-id", f"{MARK}-exam", f"{MARK}-study"))
    traces = [trace.lower().encode() for trace in (MARK, *pictures, *codes)]
    if not workspace.db.is_sqlite:
        with workspace.db.engine.begin() as connection:
            connection.exec_driver_sql("ANALYZE")
    before = every_byte(workspace, outside)
    assert [trace for trace in traces if trace not in before] == []
    workspace.db.close()  # reading SQLite's file has dropped this process's locks on it
    assert queue.get(workspace, waiting).active

    erased = wardlens(workspace.root, "erase", TAGS["AccessionNumber"], "--yes", "--json")
    assert json.loads(erased.stdout)["erased"] == 9, erased.stderr
    assert (unlisted(workspace), list(outside.iterdir())) == ([], [])
    assert queue.get(workspace, waiting).state is JobState.FAILED
    assert len(list(workspace.root.glob("images/*/*"))) == 16
    assert list(workspace.root.glob("thumbnails/*/*")) == []
    wardlens(workspace.root, "report", run.id, "--html", outside / "report.html", check=True)
    (outside / "model").write_bytes(export_model(workspace, get_run(workspace, run.id)))
    write_backup(workspace, outside / "after.zip", 1, silent)
    shutil.unpack_archive(outside / "after.zip", outside / "after")
    assert verify(workspace, silent).problems == []
    after = every_byte(workspace, outside)
    assert [after[at - 80 : at + 80] for t in traces if (at := after.find(t)) >= 0] == []


def test_an_erasure_that_was_killed_is_reported_and_then_finished(workspace, tmp_path):
    bring_films(workspace, write(tmp_path / "in", {f"{MARK}.dcm": their_film(0)}))
    if not workspace.db.is_sqlite:  # the tables will be empty, and those keep their statistics
        with workspace.db.engine.begin() as connection:
            connection.exec_driver_sql("ANALYZE")
    with workspace.db.read() as session:
        digest = session.scalar(select(func.min(Picture.digest)))
    killed(erase_and_die, workspace.root)
    assert verify(workspace, silent).problems == [UNFINISHED]
    assert "Finished an erasure that had been cut short." in repair(workspace)
    assert verify(workspace, silent).problems == []
    after = every_byte(workspace)
    assert (MARK.lower().encode() in after, digest.encode() in after) == (False, False)


@pytest.mark.parametrize(("others", "name"), [(1, "Unnamed class 1"), (2, "effusion")])
def test_a_class_from_the_patients_folder_keeps_its_name_if_it_mostly_labels_others(
    workspace, tmp_path, others, name
):
    files = {f"z/{n}.png": encoded(noise(n)) for n in range(others)}
    theirs = {"effusion/a.png": encoded(noise(9))}
    dataset, _ = bring_films(workspace, write(tmp_path / "in", theirs | files))
    bring_films(workspace, write(tmp_path / "sheet", {"s.csv": f"file,patient\na.png,{MARK}-id"}))
    set_label(workspace, dataset.id, range(2, 2 + others), "effusion", workspace.owner_id)
    assert f'"{name}"' in erase(workspace)[1]
    assert labels_of(workspace, dataset) == {file: [name] for file in files}


def test_a_backup_is_not_written_where_an_erasure_would_have_to_remove_it(workspace):
    with pytest.raises(UserError, match="outside the workspace"):
        write_backup(workspace, workspace.root / "backup.zip", 1, silent)
