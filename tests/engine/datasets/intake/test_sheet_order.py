"""The law of a sheet: the order of its rows and columns means nothing."""

import csv
import io
from itertools import permutations

from hypothesis import given, settings
from hypothesis import strategies as st

from engine.datasets.intake.labels.mapping import usual_spellings
from engine.datasets.intake.labels.sheets import SheetChoices
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.sources.files import InputFile
from tests.hospital import workbook
from tests.support import encoded, noise

FILMS = {name: encoded(noise(0, (4, 4), "L")) for name in ("a.png", "b.png", "007.png", "Öl.png")}
CELLS = {
    "File name": [*FILMS, "a", "7", "gone.png"],
    "Finding": ["covid", "COVID", "Covid.", "clear", "viral, mild", "+", "-", ""],
    "Patient ID": ["p1", "P1", "042", "42", ""],
    "Site": ["Zürich", "zürich", "a;b", ""],
    "view": ["PA", "pa", "AP", ""],
    "sex": ["F", "f", "M", ""],
    "": ["", "see; notes"],
}
OPTIONS = ImportOptions(kind="radiograph", sheet=SheetChoices(keep=["sex"]))


def saved(form, rows, headers):
    cells = [headers, *([row[header] for header in headers] for row in rows)]
    if form == "xlsx":
        return workbook(cells)
    csv.writer(text := io.StringIO(), delimiter=form).writerows(cells)
    return text.getvalue().encode()


def understood(form, rows, headers):
    sheet = {f"s.{'xlsx' if form == 'xlsx' else 'csv'}": saved(form, rows, headers)}
    files = [InputFile(name, data.__bytes__) for name, data in (FILMS | sheet).items()]
    plan = plan_import(files, OPTIONS)
    assert [sheet.fault for sheet in plan.sheets] == [None]
    films = {
        e.file.name: (e.label, d.patient and d.patient.casefold(), d.source, d.view, d.columns)
        for e in plan.entries
        for d in [e.details]
    }
    unmatched = sorted(row.file for row in plan.rows)
    return films, sorted(remark.file for remark in plan.skipped), unmatched


rows = st.fixed_dictionaries({header: st.sampled_from(cells) for header, cells in CELLS.items()})


@settings(max_examples=100)
@given(st.sampled_from([",", ";", "\t", "xlsx"]), st.lists(rows, min_size=1, max_size=6), st.data())
def test_a_sheet_reads_alike_in_any_order_of_rows_and_columns(form, rows, data):
    shuffled = [data.draw(st.permutations(list(each))) for each in (rows, CELLS)]
    assert understood(form, *shuffled) == understood(",", rows, list(CELLS))


def test_spellings_that_are_equally_common_give_one_class_in_any_order():
    for spellings in permutations(["Covid.", "COVID", "Covid"]):
        assert usual_spellings(spellings) == {"covid": "Covid"}
