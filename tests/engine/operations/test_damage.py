"""Damage to stored files is seen where they are used, and is repaired where it can be."""

import json
import shutil
import zipfile

import pytest

from db.errors import UserError
from db.store import hash_file
from db.tables import Picture
from db.workspace import Workspace
from engine.basics.progress import silent
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.patients import patient_code
from engine.datasets.pictures import views
from engine.datasets.pictures.stored import load_pixels
from engine.ml.masks.rle import Box
from engine.operations.blackout import black_out
from engine.operations.verifying import verify
from engine.platform.people.access import sign_in
from engine.training.model_files import damaged_model, read_model, write_model
from tests.formats.contents import FOLDER, contents
from tests.hospital import bring_films, dicom, write
from tests.serving import PASSWORD
from tests.support import bring_in, labels_of, noise, save, state_of, wardlens


def zero_a_block(path):
    data = bytearray(path.read_bytes())
    assert len(data) > 2 * 4096
    data[-4200:-104] = bytes(4096)
    path.write_bytes(data)


def first_picture(workspace, dataset):
    with workspace.db.read() as session:
        return session.get_one(Picture, state_of(workspace, dataset).picture)


@pytest.fixture
def photos(workspace, tmp_path):
    """Two JPEGs, which still decode with a block zeroed."""
    for number in range(2):
        save(noise(number, (400, 300)), tmp_path / "in" / f"{number}.jpg")
    return bring_in(workspace, tmp_path / "in", label="tray")[0]


@pytest.fixture
def released(tmp_path):
    """A workspace whose models were stored without a hash."""
    shutil.unpack_archive(FOLDER / "0001.zip", tmp_path / "released")
    return Workspace(tmp_path / "released")


@pytest.mark.parametrize("name", ["model.safetensors", "model.json"])
def test_a_model_with_one_digit_changed_is_refused_and_fails_the_check(released, name):
    write_model(released, 1, read_model(released, 1))
    path = released.root / "runs/1" / name
    path.write_bytes(path.read_bytes().replace(b"2", b"3", 1))
    with pytest.raises(UserError, match="run 1 is missing or damaged"):
        read_model(released, 1)
    assert verify(released, silent).problems == [damaged_model(1)]


def test_a_model_stored_without_a_hash_works_and_is_watched_from_then_on(released):
    path = released.root / "runs/1/model.safetensors"
    assert not hash_file(path).exists()
    assert read_model(released, 1).tensors
    zero_a_block(path)
    with pytest.raises(UserError, match="run 1 is missing or damaged"):
        read_model(released, 1)


def test_a_model_that_lost_a_block_before_it_had_a_hash_fails_the_check(released):
    zero_a_block(released.root / "runs/1/model.safetensors")
    assert verify(released, silent).problems == [damaged_model(1)]


@pytest.mark.parametrize("damage", [zero_a_block, lambda path: path.unlink()])
def test_a_damaged_image_is_not_used_and_its_original_repairs_it(
    workspace, tmp_path, photos, damage
):
    picture = first_picture(workspace, photos)
    pixels = load_pixels(workspace, picture.file)
    damage(workspace.images.path(picture.file))
    for use in (
        lambda: load_pixels(workspace, picture.file),
        lambda: views.full_view(workspace, picture.digest, None),
    ):
        with pytest.raises(UserError, match="missing or damaged: import its original again"):
            use()
    assert 'image 1 in "kit"' in verify(workspace, silent).problems[0]

    _, report = bring_in(workspace, tmp_path / "in", label="tray")
    assert report.sentence == "Added 0 images. Already here: 2 images. Repaired 1 damaged image."
    assert (load_pixels(workspace, picture.file) == pixels).all()
    assert verify(workspace, silent).problems == []


def test_a_repair_does_not_bring_back_what_was_blacked_out(workspace, tmp_path, photos):
    black_out(workspace, first_picture(workspace, photos).digest, Box(0, 0, 32, 32), 1)
    workspace.images.path(first_picture(workspace, photos).file).unlink()
    assert "Repaired" not in bring_in(workspace, tmp_path / "in", label="tray")[1].sentence
    assert len(list(workspace.root.glob("images/*/*"))) == 1


def test_a_damaged_thumbnail_is_drawn_again(workspace, photos):
    digest = first_picture(workspace, photos).digest
    whole = views.thumbnail(workspace, digest, None, None)
    zero_a_block(next(workspace.thumbnails_of(digest).glob(f"{digest}-*")))
    assert views.thumbnail(workspace, digest, None, None) == whole


def test_a_repair_says_what_it_did(workspace, photos):
    zero_a_block(next(workspace.root.glob("thumbnails/*/*")))
    left = {"unsettled/abc-abc.png": "", "images/ab/abc.png": "", "backups/unfinished/copy": ""}
    write(workspace.root, left)
    assert json.loads(wardlens(workspace.root, "check", "--repair", "--json").stdout) == {
        "ok": True,
        "repairs": [
            "Removed 1 picture that an unfinished import had left.",
            "Removed what an unfinished backup had left.",
            "Removed 1 damaged or outdated thumbnail, to be redrawn.",
        ],
        "pictures": 2,
        "runs": 0,
        "problems": [],
        "notes": [],
    }
    assert [name for name in left if (workspace.root / name).exists()] == []
    assert "There was nothing" in wardlens(workspace.root, "check", "--repair").stdout


def test_a_backup_takes_all_that_is_whole_and_a_restore_says_what_it_lacks(
    workspace, tmp_path, photos
):
    zero_a_block(workspace.images.path(first_picture(workspace, photos).file))
    exported = wardlens(workspace.root, "export", "kit", tmp_path / "out")
    assert (exported.returncode, list(tmp_path.glob("out/**/*.jpg"))) == (1, [])
    written = wardlens(workspace.root, "backup", file := tmp_path / "backup.zip", "--json")
    (lack,) = json.loads(written.stdout)["lacks"]
    assert (written.returncode, 'image 1 in "kit"' in lack) == (0, True)
    with zipfile.ZipFile(file) as archive:
        assert sum(name.startswith("images/") for name in archive.namelist()) == 1

    restored = wardlens(tmp_path / "restored", "restore", file)
    assert (restored.returncode, restored.stdout.split()) == (1, lack.split())
    assert labels_of(Workspace(tmp_path / "restored"), photos) == labels_of(workspace, photos)


@pytest.mark.parametrize("left", [None, b"another workspace's key"])
def test_a_lost_key_stops_only_what_needs_patient_ids(released, tmp_path, left):
    before, key = contents(released), (path := released.root / "pseudonym.key").read_bytes()
    path.write_bytes(left) if left else path.unlink()
    keyless = Workspace(released.root)
    assert contents(keyless) == before
    assert sign_in(keyless, "Sam", PASSWORD)
    assert set_label(keyless, 1, [3], "clear", keyless.owner_id).action_id
    assert wardlens(keyless.root, "export", "ward", tmp_path / "out").returncode == 0

    (problem,) = verify(keyless, silent).problems
    with pytest.raises(UserError, match=r"pseudonym\.key is missing"):
        patient_code(keyless, "p1")
    _, report = bring_films(keyless, write(tmp_path / "new", {"1.dcm": dicom(PatientID="p1")}))
    assert (report.added, report.skipped[0].reason) == (0, problem)
    path.write_bytes(key)
    assert patient_code(keyless, "p1") == patient_code(released, "p1")
