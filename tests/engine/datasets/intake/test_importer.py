import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import pytest
from sqlalchemy import func, select

from db.tables import Action, Edit, Picture
from db.words import Kind, Role
from engine.basics.progress import silent
from engine.datasets.curation.grouping import image_groups
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.undo import undo_action
from engine.datasets.decoding.pixels import NOT_AN_IMAGE
from engine.datasets.intake import importer
from engine.datasets.intake.entries import Entry
from engine.datasets.intake.importer import begin_import, carry_out, import_now
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.prepare import prepare_all
from engine.datasets.intake.sources.files import InputFile, gather
from engine.datasets.kinds import TRAITS
from engine.datasets.pictures import orphan_files
from tests.hospital import dicom, write
from tests.support import (
    all_bytes,
    bring_in,
    encoded,
    images_of,
    labels_of,
    noise,
    save,
    write_films,
    write_shapes,
)

pytestmark = pytest.mark.both_databases


def count(workspace, table):
    with workspace.db.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_a_bad_file_is_listed_with_its_reason_and_the_rest_go_in(workspace, tmp_path):
    save(noise(0), tmp_path / "in/scalpel/1.jpg")
    save(noise(1), tmp_path / "in/syringe/1.PNG")
    (tmp_path / "in/syringe/2.jpg").write_text("not an image")
    dataset, report = bring_in(workspace, tmp_path / "in")
    assert labels_of(workspace, dataset) == {
        "scalpel/1.jpg": ["scalpel"],
        "syringe/1.PNG": ["syringe"],
    }
    assert [(s.file, s.reason) for s in report.skipped] == [("syringe/2.jpg", NOT_AN_IMAGE)]


def test_importing_the_same_files_again_changes_nothing_even_after_a_correction(
    workspace, tmp_path
):
    coco = write_shapes(tmp_path, 2)
    dataset, _ = bring_in(workspace, coco)
    set_label(
        workspace,
        dataset.id,
        [images_of(workspace, dataset)[0].objects[0].id],
        "ring",
        workspace.owner_id,
    )
    before, edits = images_of(workspace, dataset), count(workspace, Edit)
    _, report = bring_in(workspace, coco)
    assert (report.added, report.duplicates, report.skipped) == (0, 4, [])
    assert (images_of(workspace, dataset), count(workspace, Edit)) == (before, edits)


def test_a_copy_keeps_its_own_label_and_shares_the_stored_pixels(workspace, tmp_path):
    save(noise(0), tmp_path / "in/covid/1.png")
    save(noise(0), tmp_path / "in/clear/1.png")
    dataset, _ = bring_in(workspace, tmp_path / "in", kind="radiograph")
    assert labels_of(workspace, dataset) == {"clear/1.png": ["clear"], "covid/1.png": ["covid"]}
    assert count(workspace, Picture) == len(list((workspace.root / "images").rglob("*.png"))) == 1


def test_a_film_that_is_filed_under_two_patients_is_kept_for_each(workspace, tmp_path):
    for patient in "aba":
        folder = write(tmp_path / patient, {"IM1": dicom(PatientID=patient)})
        dataset, _ = bring_in(workspace, folder, kind="radiograph")
    patients = [image.patient for image in images_of(workspace, dataset)]
    assert patients == [workspace.pseudonym("a"), workspace.pseudonym("b")]


def test_a_class_folder_never_replaces_a_label(workspace, tmp_path):
    path = save(noise(0), tmp_path / "1.png")
    dataset, _ = bring_in(workspace, path, label="covid")
    _, report = bring_in(workspace, path, label="clear")
    assert [s.reason for s in report.skipped] == [
        "It is already here with another label, which was kept."
    ]
    assert labels_of(workspace, dataset) == {"1.png": ["covid"]}


def test_a_later_coco_file_gives_masks_to_photos_from_class_folders(workspace, tmp_path):
    coco = write_shapes(tmp_path, 1)
    dataset, _ = bring_in(workspace, tmp_path / "photos")
    _, report = bring_in(workspace, coco)
    assert (report.added, report.updated) == (0, 2)
    assert [
        [o.mask_digest is not None for o in i.objects] for i in images_of(workspace, dataset)
    ] == [[True]] * 2


def test_tables_test_and_singles_teach_unless_told_otherwise(workspace, tmp_path):
    options = [{}, {"tables": True}, {"role": Role.TEST}, {"tables": True, "role": Role.TEACH}]
    for number, chosen in enumerate(options):
        dataset, _ = bring_in(workspace, save(noise(number), tmp_path / f"{number}.png"), **chosen)
    assert [(i.layout, i.role) for i in images_of(workspace, dataset)] == [
        ("single", "teach"),
        ("table", "test"),
        ("single", "test"),
        ("table", "teach"),
    ]


def test_no_patient_id_is_anywhere_in_the_workspace(workspace, tmp_path):
    bring_in(
        workspace, write_films(tmp_path / "in", [("covid", "MARKER-77", "A")]), kind="radiograph"
    )
    assert b"marker-77" not in all_bytes(workspace.root).lower()


@pytest.fixture
def in_tens(monkeypatch):
    monkeypatch.setattr(importer, "FILES_A_TRANSACTION", 10)


def test_an_interrupted_import_leaves_whole_images_and_a_second_completes_it(
    workspace, tmp_path, in_tens
):
    sheet = write_films(tmp_path / "in", [("clear", f"p{n}", "A") for n in range(80)])
    dataset, _ = bring_in(workspace, kind="radiograph")

    def interrupt(stage, done):
        if done > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_now(
            workspace,
            dataset,
            plan_import(gather([sheet]), ImportOptions()),
            ImportOptions(),
            1,
            interrupt,
        )
    first = len(images_of(workspace, dataset))
    _, report = bring_in(workspace, sheet, kind="radiograph")
    assert 0 < first < 80
    assert (report.added, report.duplicates) == (80 - first, first)
    assert list(labels_of(workspace, dataset).values()) == [["clear"]] * 80


def test_labelling_during_an_import_never_fails_and_each_edit_is_kept(workspace, tmp_path):
    dataset, _ = bring_in(workspace, save(noise(999), tmp_path / "first.png"), kind="radiograph")
    sheet = write_films(tmp_path / "in", [("clear", f"p{n}", "A") for n in range(300)])
    edits = 0
    with ThreadPoolExecutor(1) as pool:
        importing = pool.submit(bring_in, workspace, sheet, kind="radiograph")
        while not importing.done():
            set_label(workspace, dataset.id, [1], "ab"[edits % 2], workspace.owner_id)
            edits += 1
            time.sleep(0.01)
    assert importing.result()[1].added == 300
    with workspace.db.read() as session:
        assert session.scalar(select(func.count()).where(Action.verb == "label")) == edits > 0


def test_a_job_that_resumes_reads_no_entered_file_again_and_is_still_one_action(workspace, in_tens):
    dataset, _ = bring_in(workspace, kind="radiograph")
    reads = Counter()

    def read(number):
        reads[number] += 1
        return encoded(noise(number)) if number else b"broken"

    def interrupt(stage, done):
        if done > 0.5:
            raise KeyboardInterrupt

    plan = plan_import(
        [InputFile(f"{n}.png", partial(read, n)) for n in range(80)], ImportOptions()
    )
    reads.clear()
    with workspace.db.write() as session:
        import_id = begin_import(session, dataset, ImportOptions(), workspace.owner_id).id
    with pytest.raises(KeyboardInterrupt):
        carry_out(workspace, import_id, plan, interrupt)
    report = carry_out(workspace, import_id, plan, silent)
    assert (report.added, report.duplicates, len(report.skipped)) == (79, 0, 1)
    assert {reads[number] for number in range(40)} == {1}
    undo_action(workspace, dataset.id, report.action_id, workspace.owner_id)
    assert images_of(workspace, dataset) == []


def test_pixels_that_never_got_their_row_are_removed_and_no_others(workspace, tmp_path):
    bring_in(workspace, save(noise(0), tmp_path / "kept.png"))
    workspace.images.put("00.png", b"of an image that another database knows")
    before = set(workspace.root.glob("*/*/*"))
    file = InputFile("lost.png", lambda: encoded(noise(1).resize((400, 300))))
    for batch in prepare_all(workspace, [[Entry(file)]], TRAITS[Kind.RADIOGRAPH], None):
        assert next(batch).new_picture
        orphan_files.settle_files(workspace)
        assert len(set(workspace.root.glob("*/*/*")) - before) == 2  # its import is still going on
    assert set(workspace.root.glob("*/*/*")) == before


def test_tags_give_the_details_and_keep_laterals_and_scans_from_training(workspace, tmp_path):
    device = {"Manufacturer": "Acme", "ManufacturerModelName": "X1"}
    files = {
        "1": dicom(1, PatientID="A", ViewPosition="PA", InstitutionName="North", **device),
        "2.DCM": dicom(2, PatientID="a", ViewPosition="LL", **device),
        "3.dcm": dicom(3, PatientID="Anonymous", Modality="CT"),
        "4.dcm": dicom(4, AccessionNumber="77", BurnedInAnnotation="YES"),
        "5.dcm": dicom(5, AccessionNumber="77"),
    }
    dataset, report = bring_in(
        workspace, write(tmp_path / "in", files), kind="radiograph", label="x"
    )
    assert [
        (i.source, i.device, i.view, i.objects[0].status, i.burned_in)
        for i in images_of(workspace, dataset)
    ] == [
        ("North", "Acme X1", "PA", "active", False),
        ("Acme X1", "Acme X1", "LL", "excluded", False),
        (None, None, None, "excluded", False),
        (None, None, None, "active", True),
        (None, None, None, "active", False),
    ]
    assert [remark.file for remark in report.flagged] == ["2.DCM", "3.dcm", "4.dcm"]
    assert image_groups(workspace, dataset.id) == {1: 1, 2: 1, 3: 3, 4: 4, 5: 4}


def test_every_real_dicom_file_goes_in_or_has_the_reason_that_its_index_gives(workspace, real_data):
    dataset, report = bring_in(workspace, real_data / "files/dicom", kind="radiograph")
    images = {image.name: image for image in images_of(workspace, dataset)}
    reasons = {remark.file: remark.reason for remark in report.skipped}
    for file in pd.read_csv(real_data / "files/dicom-index.csv").itertuples():
        if file.frames == 1:
            (item,) = images[file.file].objects
            is_frontal = file.modality == "CR" and not re.match("RG[23]|cd_export", file.file)
            assert (item.label, item.status) == (None, "active" if is_frontal else "excluded")
        else:
            assert (f"{file.frames:.0f} frames" if file.frames > 1 else "no image") in reasons[
                file.file
            ]


def test_the_eight_real_orientations_all_come_out_landscape(workspace, real_data):
    bring_in(workspace, real_data / "files/orientation")
    with workspace.db.read() as session:
        assert session.execute(select(Picture.width, Picture.height)).all() == [(1800, 1200)] * 8
