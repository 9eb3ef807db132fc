"""Sheets and masks, with their images or after them."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from engine.datasets.curation.classes import rename_class
from engine.datasets.curation.grouping import image_groups
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.undo import undo_action
from tests.hospital import bring_films, dicom, write
from tests.support import bring_in, images_of, labels_of, masks_of, noise, save, write_shapes

pytestmark = pytest.mark.both_databases

FILMS = {f"{n}.dcm": dicom(n, PatientID=f"00{n}", AccessionNumber=f"A{n}") for n in (1, 2, 3)}


@pytest.fixture
def chest(workspace, tmp_path):
    """One film labelled by an import, one by a person, and one not at all."""
    folder = write(tmp_path / "in", FILMS | {"first.csv": "file,label\n1,clear\n2,covid"})
    dataset, _ = bring_films(workspace, folder)
    (folder / "first.csv").unlink()
    set_label(workspace, dataset.id, [2], "clear", workspace.owner_id)
    return dataset


def later(workspace, tmp_path, sheet, *paths, **choices):
    path = write(tmp_path, {"later.csv": sheet}) / "later.csv"
    return bring_films(workspace, *paths, labels=path, **choices)[1]


def labels(workspace, dataset):
    return [label for (label,) in labels_of(workspace, dataset).values()]


@pytest.mark.parametrize("with_films", [False, True])
@pytest.mark.parametrize(
    ("column", "key"),
    [("file", "{}.dcm"), ("accession", "A{}"), ("patient", "00{}"), ("MRN", "{}")],
)
def test_a_later_sheet_is_one_action_and_keeps_a_persons_label(
    workspace, tmp_path, chest, column, key, with_films
):
    sheet = f"{column},label\n" + "".join(f"{key.format(n)},edema\n" for n in (1, 2, 3, 4))
    report = later(workspace, tmp_path, sheet, *[tmp_path / "in"] * with_films)
    assert labels(workspace, chest) == ["edema", "clear", "edema"]
    assert (report.added, report.updated, report.duplicates, len(report.missing)) == (0, 2, 1, 1)
    assert [(c.file, c.reason) for c in report.conflicts] == [
        ("1.dcm", 'The sheet says "edema", which replaces "clear".'),
        ("2.dcm", 'The sheet says "edema", but it keeps "clear", given here.'),
    ]
    undo_action(workspace, chest.id, report.action_id, workspace.owner_id)
    assert labels(workspace, chest) == ["clear", "clear", None]
    later(workspace, tmp_path, sheet)
    assert labels(workspace, chest) == ["edema", "clear", "edema"]
    later(workspace, tmp_path, sheet, overwrite=True)
    assert labels(workspace, chest) == ["edema"] * 3


def test_the_same_sheet_again_changes_nothing_after_a_rename_or_a_correction(
    workspace, tmp_path, chest
):
    rename_class(workspace, chest.id, 1, "normal", workspace.owner_id)
    report = later(workspace, tmp_path, "file,label\n1,clear\n2,covid")
    assert (report.updated, report.conflicts, report.action_id) == (0, [], None)
    assert (labels(workspace, chest), report.unlisted) == (["normal", "normal", None], ["3.dcm"])


def test_the_sheet_of_new_films_leaves_the_patients_old_ones_alone(workspace, tmp_path, chest):
    follow_up = write(tmp_path / "new", {"9.dcm": dicom(9, PatientID="001")})
    report = later(workspace, tmp_path, "patient,label\n001,edema\n003,edema", follow_up)
    assert labels(workspace, chest) == ["clear", "clear", None, "edema"]
    assert [remark.file for remark in report.missing] == ["later.csv, line 3"]


def test_a_later_sheet_gives_details_and_sets_laterals_aside(workspace, tmp_path, chest):
    sheet = "file,patient,view,sex,name\n1,S1,PA,F,Doe\n3,S1,lateral,F,Doe"
    later(workspace, tmp_path, sheet, keep=["sex"])
    assert [(i.view, i.columns, i.objects[0].status) for i in images_of(workspace, chest)] == [
        ("PA", {"sex": "F"}, "active"),
        (None, {}, "active"),
        ("lateral", {"sex": "F"}, "excluded"),
    ]
    assert image_groups(workspace, chest.id) == {1: 1, 2: 2, 3: 1}


def test_a_row_of_another_patient_leaves_its_namesake_alone(workspace, tmp_path, chest):
    later(workspace, tmp_path, "file,patient\n1,S1")
    report = later(workspace, tmp_path, "file,patient,label\n1,S9,edema")
    assert "another patient" in report.conflicts[0].reason
    assert labels(workspace, chest)[0] == "clear"


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize("frame", ["as shown", "as stored"])
def test_a_mask_file_stays_on_its_object_in_a_sideways_photo(workspace, tmp_path, frame, is_later):
    tags = Image.Exif()
    tags[274] = 6
    photo = Image.new("L", (64, 48))
    photo.paste(255, (0, 0, 16, 8))
    path = save(photo, tmp_path / "in/images/bar/1.jpg", exif=tags)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(path))) > 127
    if is_later:
        bring_in(workspace, tmp_path / "in")
        path.unlink()
    save(
        photo if frame == "as stored" else Image.fromarray(upright), tmp_path / "in/masks/bar/1.png"
    )
    dataset, _ = bring_in(workspace, tmp_path / "in")
    assert labels_of(workspace, dataset) == {"images/bar/1.jpg": ["bar"]}
    assert np.array_equal(masks_of(workspace, dataset)[0], upright)


def test_each_value_of_a_tables_mask_is_an_object(workspace, tmp_path):
    values = np.zeros((30, 40), np.uint8)
    values[:5, :5], values[:5, 5:9] = 1, 2
    save(noise(0), tmp_path / "in/table.jpg")
    save(Image.fromarray(values), tmp_path / "in/table_mask.png")
    dataset, _ = bring_in(workspace, tmp_path / "in", tables=True)
    assert np.array_equal(masks_of(workspace, dataset), [values == 1, values == 2])


def test_photos_of_oxygen_masks_are_no_mask_files(workspace, tmp_path):
    save(noise(0), tmp_path / "in/oxygen mask/1.png")
    save(noise(1), tmp_path / "in/syringe/1.png")
    dataset, _ = bring_in(workspace, tmp_path / "in")
    assert labels(workspace, dataset) == ["oxygen mask", "syringe"]


def test_a_coco_file_without_its_images_masks_those_in_the_dataset(workspace, tmp_path):
    coco = write_shapes(tmp_path / "first", 1)
    dataset, _ = bring_in(workspace, tmp_path / "first/photos")
    _, report = bring_in(workspace, coco.rename(tmp_path / "alone.json"))
    assert report.updated == 2
    assert masks_of(workspace, dataset)[0].any()
