import hashlib
import os
import shutil
import time
import zipfile
from types import SimpleNamespace

import pytest

from db.errors import NotAllowed, UserError
from db.tables import new_key
from db.workspace import LOW_ON_SPACE
from engine.basics.progress import silent
from engine.datasets.curation.patients import find_patient, patient_code
from engine.datasets.intake import import_jobs
from engine.datasets.intake.import_jobs import queue_import
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.sources.files import InputFile, gather, unpack
from engine.datasets.intake.sources.uploaded import files_of
from engine.datasets.uploads import ListedFile, Purpose, Uploads, all_uploads, remove_abandoned
from engine.operations.backups import write_backup
from engine.operations.erasure import erase_patient
from tests.hospital import bring_films, dicom, write, zipped
from tests.support import all_bytes, bring_in, encoded, images_of, noise, run_here
from tests.uploading import uploaded

IMPORT = Purpose.IMPORT
GONE = "no longer on the server"


@pytest.fixture
def uploads(workspace):
    return Uploads(workspace, workspace.owner_id)


def listing(**sizes):
    return [ListedFile(name=name, size=size) for name, size in sizes.items()]


def in_memory(contents):
    return [InputFile(name, lambda data=data: data) for name, data in contents.items()]


def leave(upload, minutes):
    os.utime(upload.folder, (time.time() - 60 * minutes,) * 2)


def test_pieces_may_repeat_and_cross_files_but_leave_no_gap(uploads):
    key = uploads.begin(new_key(), IMPORT, listing(b=3, empty=0, a=5)).key
    assert uploads.write(key, 0, b"bbba") == uploads.write(key, 0, b"bbba") == 4
    assert uploads.write(key, 6, b"aa") == 4
    with pytest.raises(UserError, match="Not all"):
        uploads.finish(key)
    with pytest.raises(UserError, match="More was sent"):
        uploads.write(key, 4, b"aaaaa")
    assert uploads.begin(key, IMPORT, listing(b=3, empty=0, a=5)).arrived == 4
    uploads.write(key, 4, b"aaaa")
    uploads.finish(key)
    uploads.finish(key)
    with pytest.raises(UserError):
        uploads.write(key, 0, b"x")
    files = files_of(*uploads.find([key], IMPORT))
    read = [(file.name, file.read(), file.open().read()) for file in files]
    assert read == [("a", b"aaaaa", b"aaaaa"), ("b", b"bbb", b"bbb"), ("empty", b"", b"")]


def test_an_archive_is_read_from_between_other_files(workspace):
    packed = {f"{n}.bin": os.urandom(100_000) for n in range(3)}
    contents = {"a": b"before", "b.zip": zipped(packed), "c.zip": b"PK\x03\x04", "d": b"after"}
    *members, damaged, _ = unpack(files_of(*uploaded(workspace, in_memory(contents))))[1:]
    assert [member.read() for member in members] == list(packed.values())
    assert "damaged" in damaged.refusal


def test_the_same_names_take_over_what_has_arrived_and_must_be_finished_anew(workspace, uploads):
    (first,) = uploaded(workspace, in_memory({"a": b"old", "b": b"same"}))
    second = uploads.begin(new_key(), IMPORT, listing(a=3, b=2), shown=[first.key])
    assert (second.header.continues, second.arrived, second.is_whole) == (first.key, 5, False)
    assert uploads.digest(second.key, 3, 2) == hashlib.sha256(b"sa").hexdigest()
    uploads.write(second.key, 0, b"new")
    uploads.finish(second.key)
    assert [file.read() for file in files_of(*all_uploads(workspace))] == [b"new", b"sa"]
    with pytest.raises(UserError, match=GONE):
        uploads.finish(first.key)


def test_another_tabs_upload_is_taken_over_only_once_it_is_left(workspace, uploads):
    def continued(**sizes):
        upload = uploads.begin(new_key(), IMPORT, listing(**sizes))
        uploads.remove(upload.key)
        return upload.header.continues

    (whole,) = uploaded(workspace, in_memory({"a": b"one"}))
    assert continued(a=3) is None
    leave(whole, 6)
    assert (continued(a=4), continued(b=3), continued(a=3)) == (None, None, whole.key)
    unfinished = uploads.begin(new_key(), IMPORT, listing(a=3))
    assert continued(a=3) == unfinished.key


def test_an_upload_is_its_users_alone_and_closed_to_a_viewer(workspace):
    (upload,) = uploaded(workspace, in_memory({"a": b"one"}))
    leave(upload, 6)
    others = Uploads(workspace, workspace.owner_id + 1)
    assert others.find([upload.key, f"../{workspace.owner_id}/{upload.key}"], IMPORT) == []
    assert others.begin(new_key(), IMPORT, listing(a=3), shown=[upload.key]).arrived == 0

    def as_viewer(role):
        raise NotAllowed(role)

    with pytest.raises(NotAllowed, match="annotator"):
        Uploads(workspace.guarded(as_viewer, lambda _: ()), workspace.owner_id)


def test_what_will_not_fit_is_refused_before_a_byte_is_sent(workspace, uploads, monkeypatch):
    disk = SimpleNamespace(free=LOW_ON_SPACE + 3 * 2**30)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    with pytest.raises(UserError, match=r"take 2\.0 GB, and as much again .* room for 3\.0 GB"):
        uploads.begin(new_key(), IMPORT, listing(a=2 * 2**30))
    assert all_uploads(workspace) == []
    under_way = uploads.begin(new_key(), IMPORT, listing(a=2**30))
    with pytest.raises(UserError, match=r"room for 2\.0 GB"):
        uploads.begin(new_key(), IMPORT, listing(b=2**30 + 1))
    disk.free = LOW_ON_SPACE - 1
    with pytest.raises(UserError, match="disk is full"):
        uploads.write(under_way.key, 0, b"a")


@pytest.mark.parametrize(
    ("purpose", "sizes", "message"),
    [
        (IMPORT, {}, "no file"),
        (Purpose.MODEL, {"a": 1, "b": 1}, "the limit here is 1"),
        (Purpose.FILMS, {"a": 1, "b": 201 * 2**20}, "b cannot be used"),
    ],
)
def test_more_than_a_purpose_takes_is_refused(uploads, purpose, sizes, message):
    with pytest.raises(UserError, match=message):
        uploads.begin(new_key(), purpose, listing(**sizes))


def test_abandoned_uploads_are_removed_and_one_that_is_shown_is_kept(workspace, uploads):
    def left(minutes, purpose):
        (upload,) = uploaded(workspace, in_memory({new_key(): b"a"}), purpose=purpose)
        leave(upload, minutes)
        return upload

    kept = [left(23 * 60, IMPORT), left(59, Purpose.FILMS), shown := left(25 * 60, IMPORT)]
    left(25 * 60, IMPORT)
    left(61, Purpose.FILMS)
    (half_made := left(0, IMPORT)).data.unlink()
    leave(half_made, 6)
    uploads.find([shown.key], IMPORT)
    remove_abandoned(workspace)
    assert set(workspace.root.glob("uploads/*/*")) == {upload.folder for upload in kept}


def test_an_import_takes_its_uploads_once_and_gives_them_back_if_it_fails(workspace, monkeypatch):
    dataset, _ = bring_in(workspace)
    photos = [in_memory({f"kit/{n}.png": encoded(noise(n))}) for n in (2, 1)]
    chosen = [upload for files in photos for upload in uploaded(workspace, files)]
    given = (workspace, dataset, chosen, ImportOptions(suggest_masks=False), workspace.owner_id)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(import_jobs, "begin_import", lambda *_: 1 / 0)
        queue_import(*given)
    assert (len(all_uploads(workspace)), list(workspace.root.glob("scratch/*"))) == (2, [])
    job_id = queue_import(*given)
    with pytest.raises(UserError, match=GONE):
        queue_import(*given)
    run_here(workspace, job_id)
    assert [image.name for image in images_of(workspace, dataset)] == ["kit/1.png", "kit/2.png"]
    assert all_uploads(workspace) == []


def test_no_backup_holds_an_upload_and_an_erasure_removes_it(workspace, uploads, tmp_path):
    bring_films(workspace, write(tmp_path / "in", {"1.dcm": dicom(1, PatientID="MRN-1")}))
    late = write(tmp_path / "late", {"ZQMARK.dcm": dicom(2, PatientName="ZQMARK")})
    (film,) = files_of(*uploaded(workspace, gather([late])))
    write_backup(workspace, tmp_path / "backup.zip", workspace.owner_id, silent)
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert not any(b"ZQMARK" in backup.read(name) for name in backup.namelist())
    patient = find_patient(workspace, patient_code(workspace, "MRN-1"))
    assert "Removed 1 upload" in " ".join(erase_patient(workspace, patient, workspace.owner_id))
    assert b"ZQMARK" not in all_bytes(workspace.root)
    with pytest.raises(UserError, match=GONE):
        film.read()
