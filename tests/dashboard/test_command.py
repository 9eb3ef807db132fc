import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score
from typer.main import get_command

from dashboard.cli.main import app
from tests.support import wardlens, write_films

ROOT = Path(__file__).parents[2]


def test_films_go_from_a_sheet_to_a_report_that_scikit_learn_confirms(tmp_path, dinov2):
    rows = [("covid" if n < 10 else "[red]clear", f"p{n // 2}", "A") for n in range(30)]
    folder, sheet = tmp_path / "workspace", write_films(tmp_path / "in", rows)
    imported = json.loads(
        wardlens(folder, "import", "chest", sheet, "--kind", "radiograph", "--json").stdout
    )
    assert (imported["added"], imported["duplicates"], imported["skipped"]) == (30, 0, [])

    run = json.loads(
        wardlens(
            folder, "train", "chest", "--positive", "covid", "--set", "folds=3", "--json"
        ).stdout
    )["run"]
    report = json.loads(
        wardlens(folder, "report", run, "--predictions", tmp_path / "p.csv", "--json").stdout
    )
    table = pd.read_csv(tmp_path / "p.csv")
    assert list(table.columns) == [
        *("file", "object", "group", "source", "split", "fold", "label", "predicted"),
        *("score_[red]clear", "score_covid", "reliability", "verdict"),
    ]
    assert sorted(table.file) == sorted(f"{n}.png" for n in range(30))
    assert set(table.fold) == {1, 2, 3}
    theirs = f1_score(table.label, table.predicted, pos_label="covid")
    assert report["splits"]["out_of_fold"]["classes"]["covid"]["f1"] == pytest.approx(theirs)
    assert 'Always "[red]clear"' in wardlens(folder, "report", run).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "absent"], 'No dataset is called "absent": import some images first.'),
        (["report", "7", "--json"], "There is no run 7 in this workspace."),
        (["import", "kit", "nowhere"], "There is no file or folder at nowhere."),
    ],
)
def test_a_failure_is_one_plain_sentence(tmp_path, arguments, message):
    result = wardlens(tmp_path, *arguments)
    assert (result.returncode, result.stdout, result.stderr) == (1, "", message + "\n")


def test_every_command_and_option_is_in_the_manual():
    manual = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    for name, command in get_command(app).commands.items():
        assert f"## {name}\n" in manual
        inner = getattr(command, "commands", {})
        assert all(f"`{name} {each}" in manual for each in inner)
        for parameter in [p for each in (command, *inner.values()) for p in each.params]:
            words = [
                word
                for word in [*parameter.opts, *parameter.secondary_opts]
                if word.startswith("--")
            ]
            assert not words or any(word in manual for word in words), words
