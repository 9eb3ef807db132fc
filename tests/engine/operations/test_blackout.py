import numpy as np
import pytest
from sqlalchemy import select

from db.errors import UserError
from db.tables import Feature, Picture
from engine.datasets.curation.patients import find_patient
from engine.datasets.pictures import stored
from engine.ml.masks.rle import Box
from engine.operations.blackout import black_out
from engine.operations.erasure import count_erasures, erase_patient
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from tests.hospital import bring_films, dicom, film, write
from tests.support import (
    bring_in,
    images_of,
    load_predictions,
    masks_of,
    save,
    shape_photo,
    train_here,
    write_shapes,
)

pytestmark = pytest.mark.both_databases

BOX = Box(2, 3, 10, 5)


def first_picture(workspace, dataset):
    with workspace.db.read() as session:
        return session.get_one(Picture, images_of(workspace, dataset)[0].picture_digest)


def test_only_the_box_changes_in_every_dataset_and_an_import_does_not_bring_it_back(
    workspace, tmp_path
):
    values = film(shape=(30, 400), bits=10)  # wide enough to get a thumbnail at once
    values[BOX.slices] = 4095  # the text is brighter than anything else
    folder = write(tmp_path / "in", {"1.dcm": dicom(values, PatientID="p")})
    datasets = [bring_films(workspace, folder, name=name)[0] for name in "ab"]
    old = first_picture(workspace, datasets[0])
    look = stored.load_pixels(workspace, old.file).copy()
    black_out(workspace, old.digest, BOX, workspace.owner_id)
    black_out(workspace, first_picture(workspace, datasets[0]).digest, Box(0, 0, 1, 1), 1)
    assert bring_films(workspace, folder, name="a")[1].duplicates == 1

    values[BOX.slices] = look[BOX.slices] = values[0, 0] = look[0, 0] = 0
    for dataset in datasets:
        new = first_picture(workspace, dataset)
        assert np.array_equal(stored.stored_image(workspace, new.file), values)
        assert np.array_equal(stored.load_pixels(workspace, new.file), look)
    assert [path.name for path in workspace.root.glob("images/*/*")] == [new.file]
    assert [path.name[:64] for path in workspace.root.glob("thumbnails/*/*")] == [new.digest]
    erase_patient(workspace, find_patient(workspace, workspace.pseudonym("p")), workspace.owner_id)
    assert list(workspace.root.glob("images/*/*")) == []


def test_a_finished_run_keeps_its_answers_and_masks_but_not_the_pixels(workspace, tmp_path, dinov2):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path))
    run = train_here(workspace, dataset)
    old, mask = first_picture(workspace, dataset), masks_of(workspace, dataset)
    before = load_predictions(workspace, run)
    black_out(workspace, old.digest, BOX, workspace.owner_id)
    after = load_predictions(workspace, run)
    assert [j.scores for j in after] == [j.scores for j in before]
    assert old.digest not in {j.example.picture_digest for j in after}
    with workspace.db.read() as session:
        assert old.digest not in set(session.scalars(select(Feature.picture_digest)))
    assert np.array_equal(masks_of(workspace, dataset), mask)
    assert count_erasures(workspace) == 1


def test_a_photo_stays_a_jpeg(workspace, tmp_path):
    dataset, _ = bring_in(workspace, save(shape_photo("bar", 0)[0], tmp_path / "1.jpg"))
    black_out(workspace, first_picture(workspace, dataset).digest, Box(0, 0, 32, 32), 1)
    file = first_picture(workspace, dataset).file
    assert file.endswith(".jpg")
    assert stored.load_pixels(workspace, file)[:28, :28].max() < 8


def test_nothing_is_blacked_out_beyond_the_picture_or_from_under_a_run(workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path))
    digest = first_picture(workspace, dataset).digest
    with pytest.raises(UserError, match="not in the picture"):
        black_out(workspace, digest, Box(150, 0, 20, 5), workspace.owner_id)
    start_run(workspace, dataset, RunRequest(), workspace.owner_id)
    with pytest.raises(UserError, match="still needs its images"):
        black_out(workspace, digest, BOX, workspace.owner_id)
    assert first_picture(workspace, dataset).digest == digest
