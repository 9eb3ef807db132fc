import json
from itertools import product

import pytest
from PIL import Image
from typer.testing import CliRunner

from dashboard.cli.main import app
from db.errors import UserError
from tests.hospital import write
from tests.support import encoded, noise, wardlens
from wardlens import open as open_workspace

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


def run(tmp_path, *arguments):
    command = ["--workspace", tmp_path / "w", "import", "d", *arguments]
    return CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)


def datasets(tmp_path):
    with open_workspace(tmp_path / "w") as workspace:
        return list(workspace.datasets()["name"])


def test_a_dry_run_says_what_was_understood_and_changes_nothing(tmp_path):
    names = [f"{a}/{b}/{n}_x.png" for n, (a, b) in enumerate(product(("l", "y"), ("a", "b")))]
    films = write(tmp_path / "in", {name: encoded(noise(n)) for n, name in enumerate(names)})
    with pytest.raises(UserError, match="could be the classes"):
        run(tmp_path, films, "--kind", "radiograph")
    options = ("--kind", "radiograph", "--folders", "source/class", "--patient-from", "name:1")
    said = run(tmp_path, films, *options, "--dry-run", "--preview", tmp_path / "p.png").stdout
    assert said.splitlines() == [
        "Nothing was imported, as this is a dry run.",
        "Understood as folders of sources, then classes.",
        "4 images: 2 classes, 4 patients, 2 sources and 0 test images.",
        "Sources: l (2) and y (2).",
        "Classes: a (2) and b (2).",
    ]
    assert (datasets(tmp_path), Image.open(tmp_path / "p.png").size) == ([], (1280, 320))
    answer = json.loads(run(tmp_path, films, *options, "--test", "--json").stdout)
    assert (answer["added"], answer["patients"], answer["test_images"]) == (4, 4, 4)


@pytest.mark.parametrize(
    ("name", "reason"),
    [("a.mp4", "videos are not read"), ("a.png", "not a JPEG"), ("a.pdf", "not a JPEG")],
)
def test_an_import_that_does_nothing_fails_with_the_reason(tmp_path, name, reason):
    useless = write(tmp_path / "useless", {name: "some words"})
    with pytest.raises(UserError, match=f"{name}: .*{reason}"):
        run(tmp_path, useless, "--kind", "radiograph")
    assert datasets(tmp_path) == []
    film = write(tmp_path / "in", {"1.png": encoded(noise(0))})
    run(tmp_path, film, "--kind", "radiograph")
    with pytest.raises(UserError, match=reason):
        run(tmp_path, useless)
    assert "Already here: 1 image." in run(tmp_path, film, useless).stdout


def test_an_encoding_that_is_named_applies_to_a_tools_lists(tmp_path):
    files = {
        "a.png": encoded(noise(0)),
        "a.txt": "0 .5 .5 .5 .5",
        "classes.txt": "нож".encode("koi8-r"),
    }
    options = ("--kind", "equipment", "--encoding", "koi8-r", "--dry-run", "--json")
    answer = json.loads(run(tmp_path, write(tmp_path / "in", files), *options).stdout)
    assert (answer["layout"], answer["classes"]) == ("YOLO", {"нож": 1})
