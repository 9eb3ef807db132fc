import pytest

from db.errors import UserError
from engine.intake.sheets import read_sheet

CLEAN = "file,label,patient,source\nMüller 1.png,Ödem,007,Zürich\nb.png,clear,,\n"
EXPECTED = [("Müller 1.png", "Ödem", "007", "Zürich"), ("b.png", "clear", None, None)]


def rows(data):
    return [(r.file, r.label, r.patient, r.source) for r in read_sheet(data).rows]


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
    ],
)
def test_an_ambiguous_sheet_is_refused_with_the_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        read_sheet(text.encode())
