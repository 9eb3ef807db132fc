import json

import pytest

from engine.intake.files import InputFile
from engine.intake.folders import folder_labels
from engine.intake.plan import ImportOptions, plan_import
from tests.support import noise, save


def plan(*names, sheet=None, **options):
    files = [InputFile(name, bytes) for name in names]
    if sheet:
        files.append(InputFile("sheet.csv", sheet.encode))
    return plan_import(files, ImportOptions(**options))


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
    ],
)
def test_the_outermost_folder_that_tells_files_apart_is_the_class(names, expected):
    assert folder_labels(names) == expected


def test_a_test_folder_never_teaches():
    assert [e.is_test for e in plan("train/a/1.jpg", "Test/a/2.jpg").entries] == [False, True]


def test_junk_files_are_passed_over_without_a_word():
    planned = plan("a/1.jpg", "a/.DS_Store", "a/Thumbs.db", "__MACOSX/a/._1.jpg")
    assert (labels(planned), planned.skipped) == ({"a/1.jpg": "a"}, [])


@pytest.mark.parametrize("reference", ["x/A.JPG", "a.jpg", "a", "a.png", r"C:\scans\x\a.jpg"])
def test_a_row_finds_its_file_with_or_without_folder_and_extension(reference):
    planned = plan("x/a.jpg", "x/b.jpg", sheet=f"file,label\n{reference},covid")
    assert labels(planned) == {"x/a.jpg": "covid", "x/b.jpg": None}
    assert "x/b.jpg" in planned.notes[-1]


def test_a_row_that_fits_two_files_labels_neither():
    planned = plan("x/a.jpg", "y/a.jpg", sheet="file,label\na.jpg,covid")
    assert set(labels(planned).values()) == {None}
    assert "2 files have this name" in planned.skipped[0].reason


def test_rows_that_disagree_about_a_file_keep_it_out():
    (entry,) = plan("a.jpg", sheet="file,label\na.jpg,covid\na.jpg,clear").entries
    assert entry.refusal == "Lines 2 and 3 of the sheet disagree about it."


def test_labels_that_differ_in_case_take_the_commoner_spelling():
    planned = plan("a.jpg", "b.jpg", "c.jpg", sheet="file,label\na,COVID\nb,covid\nc,covid")
    assert planned.class_counts == {"covid": 3}


def test_an_uploaded_sheet_never_reaches_a_file_on_the_server(tmp_path):
    private = save(noise(0), tmp_path / "private.png")
    planned = plan(sheet=f"file,label\n{private},x")
    assert planned.entries == []
    assert "no such file" in planned.skipped[0].reason


def test_a_coco_file_of_crowded_photos_is_of_tables():
    coco = {
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(3)],
        "annotations": [{"image_id": n, "bbox": [0, 0, 5, 5]} for n in (0, 0, 1, 1, 2)],
    }
    files = [InputFile(f"{n}.jpg", bytes) for n in range(3)]
    planned = plan_import([*files, InputFile("c.json", json.dumps(coco).encode)], ImportOptions())
    assert [entry.is_table for entry in planned.entries] == [True] * 3
