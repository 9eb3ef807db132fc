import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from db.tables import Action, Edit, Image, Picture
from db.words import Role
from engine.curation.labels import set_label
from engine.intake.files import gather
from engine.intake.importer import import_now
from engine.intake.plan import ImportOptions, plan_import
from tests.support import (
    all_bytes,
    bring_in,
    images_of,
    labels_of,
    noise,
    save,
    write_films,
    write_shapes,
)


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
    assert [(s.file, s.reason) for s in report.skipped] == [
        ("syringe/2.jpg", "It is not a JPEG or PNG image.")
    ]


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


def test_a_later_sheet_fills_in_blanks_and_reports_contradictions(workspace, tmp_path):
    sheet = write_films(tmp_path / "in", [("covid", "p1", "A"), ("clear", "p2", "A")])
    dataset, _ = bring_in(workspace, tmp_path / "in/0.png", kind="radiograph")
    bring_in(workspace, tmp_path / "in/1.png", kind="radiograph", label="covid")
    _, report = bring_in(workspace, sheet, kind="radiograph")
    assert (report.added, report.updated) == (0, 1)
    assert [s.reason for s in report.skipped] == [
        "It is already here with another label, which was kept."
    ]
    assert labels_of(workspace, dataset) == {"0.png": ["covid"], "1.png": ["covid"]}
    with workspace.db.read() as session:
        assert session.get_one(Image, 1).patient == workspace.pseudonym("p1")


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


def test_an_interrupted_import_leaves_whole_images_and_a_second_completes_it(workspace, tmp_path):
    sheet = write_films(tmp_path / "in", [("clear", f"p{n}", "A") for n in range(40)])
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
    assert 0 < first < 40
    assert (report.added, report.duplicates) == (40 - first, first)
    assert list(labels_of(workspace, dataset).values()) == [["clear"]] * 40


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


def test_the_eight_real_orientations_all_come_out_landscape(workspace, real_data):
    bring_in(workspace, real_data / "files/orientation")
    with workspace.db.read() as session:
        assert session.execute(select(Picture.width, Picture.height)).all() == [(1800, 1200)] * 8
