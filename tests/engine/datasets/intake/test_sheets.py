import pytest

from db.errors import UserError
from engine.datasets.intake.labels.sheets import SheetChoices, read_sheets
from tests.hospital import workbook

CLEAN = "file,label,patient,source\nMüller 1.png,Ödem,007,Zürich\nb.png,clear,,\n"
EXPECTED = [("Müller 1.png", "Ödem", "007", "Zürich"), ("b.png", "clear", None, None)]


def read(data, **choices):
    sheets = read_sheets("sheet", data, SheetChoices(**choices))
    for sheet in sheets:
        if sheet.fault:
            raise UserError(sheet.fault)
    return [row for sheet in sheets for row in sheet.rows]


def rows(data, **choices):
    return [(r.file, r.label, r.patient, r.source) for r in read(data, **choices)]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.replace(",,", ",N/A,-").encode(),
        CLEAN.replace("\n", "\n,,,\n\n").encode(),
        ("Films of ward 3, March\n\n" + CLEAN).encode(),
        ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
        CLEAN.replace(
            "file,label,patient,source", '"File name","Finding","Patient ID","Site"'
        ).encode(),
        workbook([["Ward 3"], [], *(line.split(",") for line in CLEAN.splitlines())]),
    ],
)
def test_a_sheet_as_people_save_it_reads_like_a_clean_one(data):
    assert rows(data) == EXPECTED


def test_the_column_with_our_own_word_wins_over_a_synonym():
    assert rows(b"file,finding,label\na.png,x,y") == [("a.png", "y", None, None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.png,covid\nb.png,clear", "no header row"),
        ("file,finding,diagnosis\na.png,x,y", '"finding" and "diagnosis" could each be the label'),
        ("file,label\na.png,viral, severe", "Line 2 has more cells"),
        ('file,label\na.png,"covid\nb.png,clear\n', "never closed"),
        ('file,label,notes\na.png,covid,"see\nb.png,clear,\n', "never closed"),
        ("patient,label\n1.23457E+11,x", "patient on line 2 is a long number"),
        ("file,label\na.png,#REF!", "label on line 2 is a formula that failed"),
        ("file,remarks\na.png,x", 'no "label" column'),
        ("", "empty"),
    ],
)
def test_an_ambiguous_sheet_is_refused_with_the_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        read(text.encode())


def test_columns_of_any_name_can_be_chosen_and_only_chosen_ones_are_kept():
    data = "Station 3\nBild;Befund;Name;Geschlecht\na.png;Ödem;Doe;w".encode()
    (row,) = read(data, columns={"file": "bild", "label": "Befund"}, keep=["geschlecht"])
    assert (row.file, row.label, row.columns) == ("a.png", "Ödem", {"Geschlecht": "w"})


@pytest.mark.parametrize("choices", [{"keep": ["MRN"]}, {"columns": {"source": "MRN"}}])
def test_a_column_of_ids_is_never_kept_as_text(choices):
    with pytest.raises(UserError, match="identifies patients"):
        read(b"file,label,MRN\na.png,x,123", **choices)


def test_a_dash_is_a_label_beside_a_plus():
    assert [row.label for row in read(b"file,label\na,+\nb,-\nc,")] == ["+", "-", None]


def test_a_workbook_is_read_as_excel_shows_it():
    def change(sheet):
        sheet["C2"].number_format = "00000"
        sheet.merge_cells("C2:C3")
        sheet.parent.create_sheet("Notes", 0).append(["Read me", "first"])
        sheet.parent.create_sheet("April").append(["label", "file"])
        sheet.parent["April"].append([0, "c"])

    data = workbook([["file", "label", "patient"], [12, 1.0, 42], ["b", True]], change)
    assert rows(data) == [
        ("12", "1", "00042", None),
        ("b", "TRUE", "00042", None),
        ("c", "0", None, None),
    ]


def test_a_workbook_past_the_limit_is_refused_before_its_cells_are_walked():
    with pytest.raises(UserError, match="cells a worksheet"):
        read(workbook([["file", "label"]], lambda sheet: sheet.cell(1_000_000, 16_000, "x")))
