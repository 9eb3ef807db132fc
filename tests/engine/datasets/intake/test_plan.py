import json

import pandas as pd
import pytest

from db.errors import UserError
from engine.datasets.intake.labels.sheets import SheetChoices
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.sources.files import InputFile, gather, on_disk
from tests.hospital import dicom, write
from tests.support import encoded, noise, save


def plan(*names, sheet=None, files=(), classes=(), **options):
    """`names` are of empty files, and `files` go from a name to its bytes."""
    given = (
        dict.fromkeys(names, b"") | dict(files) | ({"sheet.csv": sheet.encode()} if sheet else {})
    )
    inputs = [InputFile(name, lambda data=data: data) for name, data in given.items()]
    return plan_import(inputs, ImportOptions(sheet=SheetChoices(classes=dict(classes)), **options))


def labels(planned):
    return {entry.file.name: entry.label for entry in planned.entries}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a/1.jpg", "b/1.jpg", "2.jpg"], ["a", "b", None]),
        (["export/a/day 1/1.jpg", "export/b/1.jpg"], ["a", "b"]),
        (["train/a/1.jpg", "test/b/1.jpg", "train/b/2.jpg"], ["a", "b", "b"]),
        (["images/1.jpg"], [None]),
        ([f"patient {n}/1.jpg" for n in range(30)], [None] * 30),
        (["Smith 100234/1.jpg", "Doe 100871/1.jpg"], [None, None]),
    ],
)
def test_the_outermost_folder_that_tells_files_apart_is_the_class(names, expected):
    assert [entry.label for entry in plan(*names).entries] == expected


LISTED = {"images": [{"id": n, "file_name": f"{n}.jpg"} for n in (1, 2)], "annotations": []}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"folder_classes": False},
        {"label": "a"},
        {"sheet": "file,label\n1.jpg,a\n2.jpg,a"},
        {"sheet": "file,label\n1.jpg,a"},
        {"files": {"coco.json": json.dumps(LISTED | {"categories": []}).encode()}},
    ],
)
def test_a_test_folder_never_teaches_wherever_the_labels_come_from(options):
    planned = plan("train/a/1.jpg", "Test/a/2.jpg", **options)
    assert [entry.role for entry in planned.entries] == ["teach", "test"]
    assert "In a test folder, so never teaching: 1 image." in planned.notes


def test_junk_files_are_passed_over_without_a_word():
    planned = plan("a/1.jpg", "a/.DS_Store", "a/Thumbs.db", "__MACOSX/a/._1.jpg")
    assert (labels(planned), planned.skipped) == ({"a/1.jpg": "a"}, [])


@pytest.mark.parametrize("reference", ["x/A.JPG", "a.jpg", "a", "a.png", r"C:\scans\x\a.jpg"])
def test_a_row_finds_its_file_with_or_without_folder_and_extension(reference):
    planned = plan("x/a.jpg", "x/b.jpg", sheet=f"file,label\n{reference},covid")
    assert labels(planned) == {"x/a.jpg": "covid", "x/b.jpg": None}
    assert planned.unlisted == ["x/b.jpg"]


def test_a_row_that_fits_two_files_labels_neither():
    planned = plan("x/a.jpg", "y/a.jpg", sheet="file,label\na.jpg,covid")
    assert set(labels(planned).values()) == {None}
    assert "2 files have this name" in planned.skipped[0].reason


def test_rows_that_disagree_about_a_file_keep_it_out():
    planned = plan("a.jpg", sheet="file,label\na.jpg,covid\na.jpg,clear")
    assert planned.entries == []
    assert planned.skipped[0].reason == "Lines 2 and 3 of the sheet disagree about its label."


def test_labels_that_differ_in_case_take_the_commoner_spelling():
    planned = plan(
        "a.jpg", "b.jpg", "c.jpg", "d.jpg", sheet="file,label\na,COVID\nb,covid\nc,covid\nd,Covid."
    )
    assert planned.class_counts == {"covid": 4}


def test_an_uploaded_sheet_never_reaches_a_file_on_the_server(tmp_path):
    private = save(noise(0), tmp_path / "private.png")
    planned = plan(sheet=f"file,label\n{private},x")
    assert (planned.entries, len(planned.rows)) == ([], 1)


def test_only_a_sheet_that_the_user_named_reaches_beyond_what_was_given(tmp_path):
    save(noise(0), tmp_path / "private.png")
    folder = write(tmp_path / "in", {"sheet.csv": "file,label\n../private.png,x"})
    assert plan_import(gather([folder]), ImportOptions()).image_count == 0
    assert plan_import(gather([folder / "sheet.csv"]), ImportOptions()).image_count == 1


def test_a_coco_file_of_crowded_photos_is_of_tables():
    coco = {
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(3)],
        "annotations": [{"image_id": n, "bbox": [0, 0, 5, 5]} for n in (0, 0, 1, 1, 2)],
    }
    files = [InputFile(f"{n}.jpg", bytes) for n in range(3)]
    planned = plan_import([*files, InputFile("c.json", json.dumps(coco).encode)], ImportOptions())
    assert [entry.is_table for entry in planned.entries] == [True] * 3


FILMS = {
    "a/1": dicom(PatientID="007", AccessionNumber="A1"),
    "a/2": dicom(PatientID="007", AccessionNumber="A2"),
    "b/1": dicom(PatientID="120", AccessionNumber="A3"),
}


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("accession,label\na2,x\nA3,y", [None, "x", "y"]),
        ("patient,label\n007,x\n120,y", ["x", "x", "y"]),
        ("patient,label\n7,x\n120,y", ["x", "x", "y"]),
        ("patient,label\n7,x\n009,y", [None, None, None]),
        ("file,accession,label\n,A1,x\nb/1,,y", ["x", None, "y"]),
        ("file,patient,label\na/1,007,x\nlost,007,y", ["x", None, None]),
    ],
    ids=["accession", "patient", "zeros lost", "zeros intact", "either", "missing file"],
)
def test_rows_find_films_by_their_tags(sheet, expected):
    assert list(labels(plan(files=FILMS, sheet=sheet)).values()) == expected


def test_an_accession_number_of_two_patients_needs_the_patient_too():
    films = {name: dicom(PatientID=name, AccessionNumber="1") for name in "ab"}
    assert "several patients" in plan(files=films, sheet="accession,label\n1,x").skipped[0].reason
    planned = plan(files=films, sheet="accession,patient,label\n1,b,x")
    assert labels(planned) == {"a": None, "b": "x"}


def test_a_row_for_another_extension_yields_to_the_files_own_row():
    planned = plan("a.jpg", sheet="file,label\na.png,x\na.jpg,y")
    assert (labels(planned), [row.file for row in planned.rows]) == ({"a.jpg": "y"}, ["a.png"])


def test_labels_are_mapped_to_classes_or_left_out():
    sheet = "file,label\na,COVID-19\nb,SARS\nc,todo\nd,"
    classes = {"covid-19": "covid", "TODO": None, "*": "other"}
    planned = plan("a.jpg", "b.jpg", "c.jpg", "d.jpg", sheet=sheet, classes=classes)
    assert labels(planned) == {"a.jpg": "covid", "b.jpg": "other", "d.jpg": None}
    assert [remark.file for remark in planned.skipped] == ["c.jpg"]
    with pytest.raises(UserError, match='No row has the label "covid19": there is COVID-19'):
        plan("a.jpg", sheet=sheet, classes={"covid19": "covid", "*": "other"})


def test_folders_of_one_patient_each_name_no_class_unless_the_user_says_so():
    assert set(labels(plan(files=FILMS)).values()) == {None}
    assert list(labels(plan(files=FILMS, folder_classes=True)).values()) == ["a", "a", "b"]
    sorted_films = {f"{'xy'[n % 2]}/{n}.dcm": dicom(PatientID=f"p{n}") for n in range(4)}
    assert plan(files=sorted_films).class_counts == {"x": 2, "y": 2}


def test_a_disc_gives_its_films_and_not_its_viewer_or_its_folder_names():
    disc = {f"cd/{name}": data for name, data in FILMS.items()}
    extras = {"cd/DICOMDIR": b"", "cd/viewer/logo.png": encoded(noise(0))}
    planned = plan(files=disc | extras, folder_classes=True)
    assert labels(planned) == dict.fromkeys(disc)
    assert [remark.file for remark in planned.skipped] == list(extras)


def test_the_real_sheet_labels_the_real_films(real_data):
    sheet = real_data / "chest/cohen-metadata.csv"
    planned = plan_import(
        gather([real_data / "chest/images/cohen"]), ImportOptions(), on_disk(sheet)
    )
    rows = pd.read_csv(sheet)
    findings = dict(zip(rows.filename.str.rsplit(".", n=1).str[0], rows.finding, strict=True))
    assert len(planned.entries) == 527
    assert all(label == findings.get(name[:-4]) for name, label in labels(planned).items())
    assert {remark.reason[-27:] for remark in planned.skipped} == {"disagree about its patient."}


@pytest.mark.parametrize(
    ("folders", "are_classes"),
    [
        (("Doe, Jane", "MÜLLER,K."), False),
        (("patient 1", "Patient_02"), False),
        (("Mrs Doe", "Mr. Roe"), False),
        (("Lung Opacity", "Normal"), True),
        (("forceps, curved", "forceps, straight"), True),
        (("Ann Lee", "Bo Li", "Cy Fox", "Di Day", "Ed Orr", "Flo Ng", "Gus Roy"), False),
        (("patient monitor", "case"), True),
    ],
)
def test_folders_that_are_named_after_people_name_no_class_of_films(folders, are_classes):
    files = [f"{folder}/1.jpg" for folder in folders]
    films, photos = (plan(*files, kind=kind).class_counts for kind in ("radiograph", "equipment"))
    assert set(films) == (set(folders) if are_classes else set())
    assert set(photos) == set(folders)
