"""Sheets of findings, laid out as the public datasets lay them out."""

import pytest
from sqlalchemy import select

from db.errors import UserError
from db.tables import Reading
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import find_dataset
from engine.datasets.curation.findings import State
from engine.datasets.curation.labels import set_label
from engine.datasets.intake.labels.sheets import SheetChoices
from tests.films import findings_in
from tests.support import bring_in, images_of, labels_of, noise, save


@pytest.fixture
def bring(workspace, tmp_path):
    """Imports films a to d with a sheet. Later calls bring the sheet alone."""

    def run(*lines, **choices):
        (sheet := tmp_path / "data/sheet.csv").parent.mkdir(exist_ok=True)
        sheet.write_text("\n".join(lines), encoding="utf-8")
        options = {"kind": "radiograph", "sheet": SheetChoices(**choices)}
        if (tmp_path / "data/a.png").exists():
            known = find_dataset(workspace, "kit").has_findings
            return bring_in(workspace, labels=sheet, has_findings=known, **options)[1]
        for seed, name in enumerate("abcd"):
            save(noise(seed, mode="L"), tmp_path / f"data/{name}.png")
        return bring_in(workspace, tmp_path / "data", **options)[1]

    return run


@pytest.fixture
def read(workspace):
    return lambda: findings_in(workspace, "kit")


LISTED = {
    "a.png": "+Effusion -Mass",
    "b.png": "+Effusion +Mass",
    "c.png": "+Effusion +Mass",
    "d.png": "-Effusion -Mass",
}


@pytest.mark.parametrize(
    "cells",
    [
        ("Effusion", "Effusion|Mass", "Mass | effusion|", "No Finding"),
        ("Effusion", "Effusion;Mass", "Mass; Effusion", "normal"),
        ("['Effusion']", "['Effusion', 'Mass']", '[""Mass"",""Effusion""]', "[]"),
        ("[Effusion]", "[Effusion, Mass]", "[Mass,Effusion]", "['No finding']"),
    ],
)
def test_a_list_names_what_is_present_and_the_rest_is_absent(bring, read, cells):
    bring("Image Index,Finding Labels", *map('{}.png,"{}"'.format, "abcd", cells))
    assert read() == LISTED


def test_a_cell_may_have_a_finding_on_each_line_or_a_name_that_wraps(bring, read):
    bring("file,label", "a.png,Edema", 'b.png,"Edema\nMass"', "c.png,Mass", 'd.png,"No\nFinding"')
    assert list(read().values()) == ["+Edema -Mass", "+Edema +Mass", "-Edema +Mass", "-Edema -Mass"]


def test_a_map_applies_to_each_finding_of_a_list(bring, read):
    lines = ("a.png,Effusion", "b.png,Effusion|Mass", "c.png,Nodule|Mass", "d.png,No Finding")
    bring("file,label", *lines, classes={"Effusion": "fluid", "*": "other"})
    assert read() == {
        "a.png": "+fluid -other",
        "b.png": "+fluid +other",
        "c.png": "-fluid +other",
        "d.png": "-fluid -other",
    }


COMMAS = ("file,label", "a.png,Effusion", 'b.png,"Effusion, Mass"', 'c.png,"Mass, Effusion"')


def test_a_separator_that_may_be_part_of_a_name_is_asked_about(bring):
    with pytest.raises(UserError, match="one class, or a list of findings"):
        bring(*COMMAS)


def test_the_answer_makes_it_a_list(bring, read):
    bring(*COMMAS, "d.png,No Finding", separator=",")
    assert read() == LISTED


@pytest.mark.parametrize(
    ("label", "choices"), [("Pneumonia, viral", {}), ("Mass|Pneumonia", {"findings": False})]
)
def test_one_class_a_film_stays_so(workspace, bring, label, choices):
    bring("file,label,ICU,smoker", "a.png,Pneumonia,1,0", f'b.png,"{label}",0,1', **choices)
    dataset = find_dataset(workspace, "kit")
    assert not dataset.has_findings
    assert labels_of(workspace, dataset)["b.png"] == [label]


def test_a_list_is_refused_by_a_dataset_of_one_class_a_film(bring):
    bring("file,label", "a.png,Mass", "b.png,Effusion")
    with pytest.raises(UserError, match="has one class a film"):
        bring("file,label", "c.png,Mass|Effusion")


COLUMNS = (
    "Path,Sex,Follow-up #,No Finding,Edema,Pneumonia,Fracture",
    "a.png,1,0,,1.0,-1.0,",
    "b.png,0,1,,0.0,,",
    "c.png,0,0,1.0,,,",
    "d.png,1,0,,,,",
)


@pytest.mark.parametrize("columns", [{}, {"label": "Pneumonia"}])
def test_a_blank_in_a_findings_column_is_not_read(bring, read, columns):
    bring(*COLUMNS, columns=columns)
    assert read() == {
        "a.png": "+Edema ?Pneumonia",
        "b.png": "-Edema",
        "c.png": "-Edema -Fracture -Pneumonia",
        "d.png": "",
    }


def test_a_slip_in_a_findings_column_is_refused_by_its_line(bring):
    with pytest.raises(UserError, match=r'line 4: "Edema" must be 1, 0, -1 or blank'):
        bring("file,Mass,Edema,Nodule", "a.png,1,0,0", "b.png,0,1,1", "c.png,0,11,0", "d.png,0,0,0")


def test_a_mapped_column_gives_one_class_a_film(workspace, bring):
    bring(*COLUMNS, columns={"label": "Edema"}, classes={"1": "wet", "0": "dry"})
    labels = labels_of(workspace, find_dataset(workspace, "kit"))
    assert [labels["a.png"], labels["b.png"]] == [["wet"], ["dry"]]


def test_a_list_of_boxes_says_nothing_of_other_findings(bring, read):
    lines = ("a.png,Mass,1,2,3,4", "a.png,Nodule,1,2,3,4", "b.png,Mass,1,2,3,4")
    bring("Image Index,Finding Label,Bbox [x,y,w,h]", *lines)
    assert read() == {"a.png": "+Mass +Nodule", "b.png": "+Mass", "c.png": "", "d.png": ""}


@pytest.mark.both_databases
def test_each_reader_is_kept_and_most_of_them_decide(workspace, bring, read):
    bring(
        "image_id,class_name,class_id,rad_id",
        *(f"a,No finding,14,R{n}" for n in (1, 2, 3)),
        *("b,Edema,3,R1", "b,Edema,3,R2", "b,Mass,0,R2", "b,Mass,0,R2"),
        *("c,Edema,3,R1", "c,Edema,3,R2", "c,No finding,14,R3"),
    )
    assert read() == {
        "a.png": "-Edema -Mass",
        "b.png": "+Edema ?Mass",
        "c.png": "+Edema -Mass",
        "d.png": "",
    }
    edema = str(list_classes(workspace, 1)[0].id)
    with workspace.db.read() as session:
        readings = session.scalars(select(Reading).order_by(Reading.object_id, Reading.reader))
        assert [r.findings[edema][0] + r.reader for r in readings] == (
            ["aR1", "aR2", "aR3", "pR1", "pR2", "pR1", "pR2", "aR3"]
        )


def test_a_row_may_give_its_findings_state(bring, read):
    bring("file,finding,present", "a.png,Mass,yes", "a.png,Edema,?", "b.png,Mass,no")
    assert read() == {"a.png": "?Edema +Mass", "b.png": "-Mass", "c.png": "", "d.png": ""}


def test_one_sheet_names_the_patients_and_another_their_findings(workspace, tmp_path, bring, read):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/whose.csv").write_text("uid,filename\n1,a.png\n1,b.png\n2,c.png")
    lines = ("uid,Problems,image", "1,Mass;Edema,Chest two views", "2,Edema,Chest two views")
    bring(*lines, columns={"patient": "uid", "label": "Problems", "file": "filename"})
    both = "+Edema +Mass"
    assert read() == {"a.png": both, "b.png": both, "c.png": "+Edema -Mass", "d.png": ""}
    patients = [i.patient for i in images_of(workspace, find_dataset(workspace, "kit"))]
    assert patients[0] == patients[1] != patients[2]


def test_a_later_sheet_fills_in_and_replaces_but_not_what_a_person_read(workspace, bring, read):
    first = ("file,Edema,Mass", "a.png,1,0", "b.png,1,0")
    bring(*first)
    set_label(workspace, 1, [2], "Mass", workspace.owner_id, State.UNCERTAIN)
    assert bring(*first).updated == 0
    report = bring("file,Mass,Nodule", "a.png,1,0", "b.png,1,1")
    assert [read()["a.png"], read()["b.png"]] == ["+Edema +Mass -Nodule", "+Edema ?Mass +Nodule"]
    assert [remark.reason for remark in report.conflicts] == [
        'The sheet says that "Mass" is present, in place of absent.',
        'The sheet says that "Mass" is present, but it stays uncertain, as given here.',
    ]


def test_a_class_folder_adds_one_finding_to_a_dataset_of_findings(workspace, tmp_path, bring, read):
    bring("file,label", "a.png,Edema|Mass")
    for seed, name in enumerate(("Mass/e.png", "normal/f.png"), start=9):
        save(noise(seed, mode="L"), tmp_path / "more" / name)
    bring_in(workspace, tmp_path / "more", kind="radiograph")
    assert [read()["e.png"], read()["f.png"]] == ["+Mass", "-Edema -Mass"]
