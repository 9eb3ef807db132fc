import json

import pytest

from tests.hospital import write
from tests.support import encoded, noise, wardlens

SHEET = "Bild;Befund;Geschlecht\n0;COVID-19;w\n1;SARS;m\n2;offen;m\n9;SARS;w"
COLUMNS = ("--column", "file=Bild", "--column", "label=Befund")


def test_the_command_takes_the_columns_and_the_mapping_that_the_page_offers(tmp_path):
    films = write(tmp_path / "in", {f"{n}.png": encoded(noise(n)) for n in range(4)})
    sheet = write(tmp_path, {"s.csv": SHEET}) / "s.csv"
    mapping = ("--map", "COVID-19=covid", "--map", "*=other", "--leave-out", "offen")
    command = ("import", "chest", "--labels", sheet, *COLUMNS, "--json")
    first = wardlens(tmp_path / "w", *command, films, *mapping, "--kind", "radiograph")
    answer = json.loads(first.stdout)
    assert (answer["classes"], answer["unlisted"]) == ({"covid": 1, "other": 1}, ["3.png"])
    assert [item["file"] for item in answer["skipped"]] == ["2.png", "9"]
    later = json.loads(wardlens(tmp_path / "w", *command, "--keep", "Geschlecht").stdout)
    assert (later["updated"], len(later["conflicts"])) == (2, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--column", "colour=Bild"], "Write --column as WORD=HEADER"),
        (["--map", "SARS"], "Write --map as LABEL=CLASS"),
        ([*COLUMNS, "--keep", "Alter"], 'No sheet has a column called "Alter"'),
        (COLUMNS, "No image was found to import. 0: It is listed"),
    ],
)
def test_a_slip_in_the_options_imports_nothing(tmp_path, options, message):
    sheet = write(tmp_path, {"s.csv": SHEET}) / "s.csv"
    result = wardlens(tmp_path / "w", "import", "chest", sheet, *options)
    assert result.returncode == 1
    assert message in result.stderr
