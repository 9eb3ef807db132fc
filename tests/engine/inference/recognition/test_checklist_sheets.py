import io
from dataclasses import astuple

import pytest
from openpyxl import Workbook

from db.errors import UserError
from engine.inference.recognition.checklist_sheets import read_items

CLASSES = ["dental_mirror", "Tube, 7"]
TRAY = [("dental_mirror", 1, True), ("Sérum 10 ml", 2, False), ("Tape", 1, False)]


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def read(data):
    data = data.encode() if isinstance(data, str) else data
    return [astuple(item)[:3] for item in read_items(data, CLASSES)]


@pytest.mark.parametrize(
    "data",
    [
        "Dental mirror, critical\n2 x Sérum 10 ml\nTape",
        "1. dental mirror (critical)\r\n2. Sérum 10 ml x2\r\n\r\n3. Tape\r\n",
        "• Dental-mirror!\n• Sérum 10 ml\n• Tape\n• sérum 10 ML",
        "dental mirror,1,yes\nSérum 10 ml,2,no\nTape,1,\n",
        "1\tDental mirror\t1\tYes\n2\tSérum 10 ml\t2\t\n3\tTape\t\t",
        "Ward 4\n\nQty;Item;Critical\n1;Dental mirror;x\n2,0;Sérum 10 ml;\n;Tape;no\n0;Pad;\n;;",
        'Item,Quantity,Critical\nDental mirror,1,yes\n"Sérum 10 ml",2\nTape'.encode("utf-16"),
        workbook(
            ["Trolley"],
            ["Equipment", "Critical", "Quantity"],
            ["Dental mirror", True, 1],
            ["Sérum 10 ml", None, 2.0],
            ["Tape"],
        ),
    ],
    ids=range(8),
)
def test_a_list_reads_the_same_however_it_was_typed_or_saved(data):
    assert read(data) == TRAY


@pytest.mark.parametrize("name", ["Gauze 4 x 4", "4 x 4 gauze", "Needle 0,5", "Tube, 7", "Mask 3"])
def test_a_size_is_no_quantity(name):
    assert read(name) == [(name, 1, False)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("Item,Quantity\nTape,a few", 'quantity of "Tape" is "a few"'),
        ("Item,Critical\nTape,perhaps", "yes or no"),
        ("Tape x100", "limit of 99"),
        ("Item\n", "0 items"),
        ("\n".join(f"pad {number}" for number in range(501)), "1 to 500"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
    ids=range(6),
)
def test_what_is_unclear_is_refused_with_its_cause(data, message):
    with pytest.raises(UserError, match=message):
        read(data)
