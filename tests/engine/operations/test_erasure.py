from dataclasses import replace

import pytest
from sqlalchemy import func, select

from db.errors import UserError
from db.tables import Feature
from engine.analysis.results.metrics import load_metrics
from engine.datasets.curation.bin import look_in_bin
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.patients import find_patient, patient_code
from engine.datasets.curation.undo import undo_action
from engine.datasets.pictures import views
from engine.operations.erasure import empty_bin, erase_patient
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from tests.hospital import bring_films, dicom, write
from tests.support import (
    all_bytes,
    bring_in,
    edit,
    encoded,
    images_of,
    labels_of,
    noise,
    save,
    state_of,
    train_here,
    write_shapes,
)

pytestmark = pytest.mark.both_databases


def delete(workspace, dataset, *ids):
    return Selection(workspace, dataset.id, ids, workspace.owner_id).delete()


def empty(workspace, dataset):
    return empty_bin(workspace, dataset.id, look_in_bin(workspace, dataset.id), workspace.owner_id)


def numbers_of(workspace, run):
    (evaluation,) = load_metrics(workspace, run).evaluations
    return replace(
        evaluation, predictions=[replace(j, example=None) for j in evaluation.predictions]
    )


def test_an_erasure_leaves_no_trace_and_the_run_keeps_its_figures(workspace, tmp_path, dinov2):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, first_seed=770077))
    (tmp_path / "sheet.csv").write_text("file,patient\nphotos/bar/770077.png,A-1")
    bring_in(workspace, tmp_path / "sheet.csv")
    run = train_here(workspace, dataset)
    metrics = numbers_of(workspace, run)
    image = state_of(workspace, dataset)
    (item,) = image.objects
    edit(workspace, 1, {"key": item.key, "status": "unsure", "note": "MARKER"})
    views.thumbnail(
        workspace, image.picture, None, images_of(workspace, dataset)[0].objects[0].mask_digest
    )
    traces = ["770077.png", "MARKER", workspace.pseudonym("A-1"), image.picture, item.mask]
    stored = len(list((workspace.root / "images").rglob("*.png")))
    if workspace.db.is_sqlite:
        assert all(trace.encode() in all_bytes(workspace.root) for trace in traces)

    done = delete(workspace, dataset, 1)
    assert "backup, export or copy" in empty(workspace, dataset)[-1]
    assert [trace for trace in traces if trace.encode() in all_bytes(workspace.root)] == []
    assert list(workspace.root.rglob(f"{image.picture}*")) == []
    assert len(list((workspace.root / "images").rglob("*.png"))) == stored - 1
    with workspace.db.read() as session:
        assert session.scalar(select(func.count(Feature.picture_digest.distinct()))) == 11
    assert numbers_of(workspace, run) == metrics

    undo_action(workspace, dataset.id, done.action_id, workspace.owner_id)
    assert "erased" in edit(workspace, 1, {"key": item.key, "label": "ring"}).refusal
    assert (len(images_of(workspace, dataset)), look_in_bin(workspace, dataset.id).size) == (11, 0)


def test_pixels_stay_for_a_copy_and_the_report_says_so(workspace, tmp_path):
    dataset, _ = bring_in(
        workspace, *(save(noise(0), tmp_path / name) for name in ("a.png", "b.png"))
    )
    delete(workspace, dataset, 1)
    assert "a copy is still in a dataset" in empty(workspace, dataset)[1]
    assert views.screen_view(workspace, state_of(workspace, dataset, 2).picture, None, None)


def test_a_mask_that_another_object_once_had_survives(workspace, tmp_path):
    dataset, _ = bring_in(workspace, save(noise(0, (4, 3)), tmp_path / "1.png"), tables=True)
    edit(workspace, 1, {"key": "a", "mask": [0, 3, 9]}, {"key": "b", "mask": [0, 3, 9]})
    edit(workspace, 1, {"key": "a", "mask": [9, 3]}, key="redraw")
    edit(workspace, 1, {"key": "b", "deleted": True})
    empty(workspace, dataset)
    edit(workspace, 1, verb="undo", undoes="redraw")
    assert [item.box for item in state_of(workspace, dataset).objects] == [[0, 0, 1, 3]]


def test_an_erased_file_can_be_imported_afresh(workspace, tmp_path):
    path = save(noise(0), tmp_path / "a.png")
    dataset, _ = bring_in(workspace, path, label="old")
    delete(workspace, dataset, 1)
    empty(workspace, dataset)
    bring_in(workspace, path, label="new")
    assert labels_of(workspace, dataset) == {"a.png": ["new"]}


def test_nothing_is_erased_unseen_or_from_under_a_run(workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path))
    start_run(workspace, dataset, RunRequest(), workspace.owner_id)
    delete(workspace, dataset, 1)
    seen = look_in_bin(workspace, dataset.id)
    delete(workspace, dataset, 2)
    with pytest.raises(UserError, match="changed since you looked"):
        empty_bin(workspace, dataset.id, seen, workspace.owner_id)
    with pytest.raises(UserError, match="still needs its images"):
        empty(workspace, dataset)
    assert look_in_bin(workspace, dataset.id).image_ids == [1, 2]


def test_a_patient_is_erased_from_every_dataset_and_bin_and_nobody_else_is(workspace, tmp_path):
    films = {
        "1.dcm": dicom(1, PatientID="real", AccessionNumber="A1"),
        "2.png": encoded(noise(2)),
        "3.dcm": dicom(3, PatientID="other", AccessionNumber="real"),
        "s.csv": "file,patient\n1,S1\n2,S1",
    }
    first, _ = bring_films(workspace, write(tmp_path / "in", films))
    second, _ = bring_films(workspace, tmp_path / "in/1.dcm", name="second")
    delete(workspace, first, 2, 3)
    assert find_patient(workspace, patient_code(workspace, "a1")).image_ids == [1, 2]
    patient = find_patient(workspace, patient_code(workspace, " REAL "))
    assert patient.description == '2 images in "chest" and 1 image in "second"'
    erase_patient(workspace, patient, workspace.owner_id)
    assert images_of(workspace, first) == images_of(workspace, second) == []
    assert look_in_bin(workspace, first.id).image_ids == [3]
    assert len(list(workspace.root.glob("images/*/*"))) == 1


def test_a_patients_folder_that_became_a_class_goes_with_the_patient(workspace, tmp_path):
    files = {"Doe Jane/1.png": encoded(noise(0)), "covid/2.png": encoded(noise(1))}
    dataset, _ = bring_films(
        workspace, write(tmp_path / "in", files | {"covid/3.png": encoded(noise(2))})
    )
    delete(workspace, dataset, 1, 2)
    empty(workspace, dataset)
    assert labels_of(workspace, dataset) == {"covid/3.png": ["covid"]}
    assert b"Doe Jane" not in all_bytes(workspace.root)
