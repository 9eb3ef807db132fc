"""Runs of outside scores."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from typer.testing import CliRunner

from dashboard.cli.main import app
from db.errors import UserError
from engine.analysis.review.queues import Wanted, doubt_queue, mistake_queue
from engine.api.workspace import Workspace
from engine.datasets.curation.fold_plans import latest_folds
from engine.datasets.readings import truth
from engine.training.outside.launch import score_again
from engine.training.records import model_in_use
from tests.films import cohort, confounded, fair, film, ward
from tests.readers import add_readers, read, start
from tests.support import bring_in, save, train_here

COVID = {"columns": {"score": "AI"}, "positive": "covid"}


@pytest.fixture
def sheet(tmp_path):
    def write(*lines, name="scores.csv"):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / name

    return write


def opened(workspace, dataset):
    return Workspace(workspace, quiet=True).dataset(dataset.name)


@pytest.fixture
def four(workspace, tmp_path):
    """f0 and f1 are covid, and f2 and f3 clear."""
    return opened(workspace, ward(workspace, tmp_path, cohort(2, "covid") + cohort(2, "clear")))


def scores_of(run, name="covid"):
    return dict(run.predictions().set_index("file")[f"score_{name}"])


@pytest.mark.both_databases
def test_the_figures_are_scikit_learns_on_the_same_sheet(workspace, tmp_path, sheet):
    rows = fair(8, 12)
    films = opened(workspace, ward(workspace, tmp_path, rows))
    truths = np.array([row["label"] == "covid" for row in rows])
    given = np.random.default_rng(1).normal(0.3 + 0.25 * truths, 0.2).clip(0, 1).round(1)
    assert 0.4 in given  # a score on the threshold, and many ties
    path = sheet("file,AI", *(f"f{n}.png,{score}" for n, score in enumerate(given)))
    run = films.score(path, threshold=0.4, **COVID)

    called = given >= 0.4
    theirs = {
        "auroc": metrics.roc_auc_score(truths, given),
        "auprc": metrics.average_precision_score(truths, given),
        "sensitivity": metrics.recall_score(truths, called),
        "specificity": metrics.recall_score(~truths, ~called),
        "precision": metrics.precision_score(truths, called),
        "npv": metrics.precision_score(~truths, ~called),
        "f1": metrics.f1_score(truths, called),
        "mcc": metrics.matthews_corrcoef(truths, called),
        "accuracy": metrics.accuracy_score(truths, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(truths, called),
    }
    report = run.report(prevalence=0.1).to_dict()
    focus = report["splits"]["external"]["against_the_rest"]["covid"]
    assert {name: each["value"] for name, each in focus["estimates"].items()} == pytest.approx(
        theirs
    )
    assert (
        focus["estimates"]["auroc"]["low"] < theirs["auroc"] < focus["estimates"]["auroc"]["high"]
    )
    at_a = metrics.roc_auc_score(truths[:20], given[:20])
    assert focus["by"]["source"]["A"]["auroc"]["value"] == pytest.approx(at_a)
    assert report["trade_off"]["sensitivity"]["value"] == pytest.approx(theirs["sensitivity"])
    assert scores_of(run) == {f"f{n}.png": score for n, score in enumerate(given)}
    assert "covid, by source" in repr(run.report())

    queue = mistake_queue(run.results, run.results.evaluations[0], Wanted())
    assert sum(not each.right for each in queue) == (truths != called).sum()
    assert not doubt_queue(run.results)[0].right


@pytest.mark.parametrize(
    ("lines", "options", "wanted"),
    [
        (["Datei;AI", "f0;0,9", "f1;,3", "f2;3,5E-01", "f3;0"], {}, [0.9, 0.3, 0.35, 0]),
        (["file,AI", "f0,90", "f1,12.3", "f2,0.5", "f3,100"], {}, [0.9, 0.123, 0.005, 1]),
        (["file,AI", "f0,90%", "f1,0.5 %", "f2,1%", "f3,0%"], {}, [0.9, 0.005, 0.01, 0]),
        (["file,AI", "f0,1", "f1,0.5", "f2,0", "f3,0"], {"scale": 100}, [0.01, 0.005, 0, 0]),
        (["file,AI", "f0,Yes", "f1,no", "f2,TRUE", "f3,nein"], {}, [1, 0, 1, 0]),
        (["file,AI", "f0,+", "f1,-", "f2,Covid", "f3,clear"], {}, [1, 0, 1, 0]),
        (["file,AI", "f0,0.9", "f0,0.90", "f1,1", "f2,0", "f3,0"], {}, [0.9, 1, 0, 0]),
        (["file,AI", "f0,0.9", "f1,0.8", "f2,0", "f3,0.5", "Total,2.2"], {}, [0.9, 0.8, 0, 0.5]),
        (["file,label,AI", "f0,x,1", "f1,x,1", "f2,x,0", "f3,x,0"], {}, [1, 1, 0, 0]),
    ],
)
def test_scores_as_vendors_write_them(four, sheet, lines, options, wanted):
    assert list(scores_of(four.score(sheet(*lines), **COVID, **options)).values()) == wanted


def test_a_threshold_is_on_the_scale_of_its_sheet(four, sheet):
    path = sheet("file;AI", "f0;90", "f1;35,5", "f2;35,4", "f3;2")
    for threshold in ("35,5", 35.5, "35.5%"):
        called = four.score(path, threshold=threshold, **COVID).predictions().predicted
        assert list(called) == ["covid", "covid", "clear", "clear"]
    with pytest.raises(UserError, match=r"unclear: write 35.00?%"):
        four.score(path, threshold=0.35, **COVID)


def test_what_cannot_be_read_for_sure_is_refused_by_name(four, sheet):
    fine = ["file,AI", "f0,0.9", "f1,0.3"]
    for lines, options, message in [
        ([*fine, "f2,high"], COVID, 'Line 4, under "AI", has "high", which is no score'),
        ([*fine, "f2,-0.2"], COVID, '"-0.2", which is no score'),
        ([*fine, "f2,101"], COVID, '"101", which is no score'),
        (
            [*fine, *["f2,0.1"] * 20, "f3,2", "f3,3", *["f2,0.1"] * 20],
            COVID,
            "Line 24.* has 2, though the scores seem",
        ),
        ([*fine, "f2,99", "f3,99"], COVID, "has 99, though the scores seem"),
        (["file,AI", "f0,", "f1,n/a"], COVID, "columns of scores are empty"),
        (["file,AI,AI", "f0,1,0"], COVID, '2 columns called "AI"'),
        (["file,AI", "g0,0.9"], COVID, "No row of scores.csv finds a film"),
        (["name of it,AI", "f0,0.9"], COVID, 'no header row with a "file"'),
        (fine, {"columns": {"score": "AI"}}, "Name the positive class"),
        (fine, {"positive": "covid"}, "No column is known to hold scores"),
        (fine, COVID | {"columns": {"score": "ML"}}, 'no column called "ML"'),
        (fine, COVID | {"positive": "flu"}, 'no class "flu": it has clear and covid'),
        (fine, COVID | {"threshold": 35}, "from 0 to 1, and not"),
    ]:
        with pytest.raises(UserError, match=message):
            four.score(sheet(*lines), **options)
    assert four.runs().empty


def test_the_command_names_every_film_without_a_score_and_every_unused_row(workspace, four, sheet):
    path = sheet(
        "file,patient,AI", "f0,p0,0.9", "f1,p1,failed", "f2,p9,0.1", "f3,p3,0.2", "f9,p9,1"
    )
    options = ["--column", "score=AI", "--positive", "covid", "--threshold", "0.15", "--json"]
    command = ["--workspace", workspace.root, "runs", "score", "ward", path, *options]
    said = json.loads(CliRunner().invoke(app, map(str, command), catch_exceptions=False).stdout)
    assert (said["run"], said["scored"], said["without_score"]) == (1, 2, ["f1.png", "f2.png"])
    assert [each["row"] for each in said["unused_rows"]] == ["f9", "f2.png"]
    assert said["summary"][0] == (
        "There is no score for 2 of 4 labelled films (1 clear and 1 covid), so the figures leave "
        "them out. If each counted as a mistake, sensitivity would be 50.0% and specificity would "
        "be 0.0%."
    )


def test_rows_find_their_films_by_accession(four, sheet):
    four.add(sheet("file,accession", *(f"f{n}.png,A{n}" for n in range(4)), name="ids.csv"))
    run = four.score(sheet("Accession Number,score", "A3,0.3", "A0,0.8"), positive="covid")
    assert scores_of(run) == {"f0.png": 0.8, "f3.png": 0.3}


def test_a_film_whose_rows_disagree_has_no_score(four, sheet):
    run = four.score(sheet("file,AI", "f0,0.9", "f1,0.2", "f1.png,0.7", "f2,0.1"), **COVID)
    assert scores_of(run) == {"f0.png": 0.9, "f2.png": 0.1}


def test_scores_that_follow_the_source_are_said_to(workspace, tmp_path, sheet):
    films = opened(workspace, ward(workspace, tmp_path, rows := confounded()))
    noise = np.random.default_rng(0).uniform(0, 0.3, len(rows))
    lines = (f"f{n},{0.6 * (row['source'] == 'B') + noise[n]}" for n, row in enumerate(rows))
    run = films.score(sheet("file,AI", *lines), **COVID)
    assert run.summary()[0].startswith("Where a film came from may explain this result")
    assert run.results.evaluations[0].source_alone.balanced_accuracy > 0.9


def test_one_class_of_three_is_compared_with_our_model_and_never_used(
    workspace, tmp_path, sheet, shrinker
):
    rows = cohort(10, "covid") + cohort(10, "clear") + cohort(10, "mass")
    dataset = ward(workspace, tmp_path, rows)
    films, ours = opened(workspace, dataset), train_here(workspace, dataset, settings={"folds": 2})
    folds = latest_folds(workspace, dataset.id)
    vendor, other = (
        films.score(sheet("file,AI", *(f"f{n},{int(n in called)}" for n in range(1, 30))), **COVID)
        for called in (range(6), range(5, 15))
    )
    assert vendor.info.classes == ["covid", "Not covid"]
    assert vendor.results.evaluations[0].scores.confusion == [[5, 4], [0, 20]]

    whole = Workspace(workspace)
    against_ours = whole.compare(ours.id, vendor)
    assert against_ours.to_dict()["objects"] == 29
    assert f"Run {vendor.id} has no score for 1 labelled film" in repr(against_ours)
    sensitivity = against_ours.table().set_index("metric").loc["sensitivity"]
    assert (sensitivity.before, sensitivity.after) == (1, pytest.approx(5 / 9))
    assert whole.compare(vendor, other).to_dict()["pairs"][0]["confusion"] == [[0, 0], [5, -5]]

    assert model_in_use(workspace, dataset).id == ours.id
    assert latest_folds(workspace, dataset.id) == folds
    assert whole.check().ok
    for use in (lambda: vendor.edit(use=True), lambda: vendor.export(tmp_path / "model")):
        with pytest.raises(UserError, match="and no model"):
            use()

    films.label([7], "mass")
    assert vendor.report().to_dict()["changed_since"]["relabelled"] == 1
    again = whole.run(score_again(workspace, vendor.info, workspace.owner_id).id)
    assert again.results.evaluations[0].scores.confusion == [[5, 3], [0, 21]]
    assert "1 film relabelled after a model's answer was shown" in " ".join(again.summary())


def test_a_column_for_each_finding_makes_a_run_of_each(workspace, tmp_path, sheet):
    for number in range(4):
        save(film(number), tmp_path / f"f{number}.png")
    states = ["f0.png,1,0,0", "f1.png,1,-1,0", "f2.png,0,1,0", "f3.png,0,0,1"]
    labels = sheet("file,Effusion,Mass,No Finding", *states, name="labels.csv")
    films = opened(workspace, bring_in(workspace, labels, kind="radiograph", name="nih")[0])
    path = sheet("file,effusion,Tumour", "f0,80,0.2", "f1,30,0.4", "f2,10,0.9", "f3,20,")
    columns = {"Effusion": "effusion", "Mass": "Tumour"}
    lead = films.score(path, columns=columns, threshold=25, thresholds={"Mass": "0.5%"})
    effusion, mass = (Workspace(workspace).run(part.run_id) for part in lead.info.parts)
    assert effusion.results.evaluations[0].scores.confusion == [[2, 0], [0, 2]]
    assert scores_of(mass, "Mass") == {"f0.png": 0.002, "f2.png": 0.009}
    assert [film.object_id for film in mass.results.unscored] == [4]
    assert films.score(path).info.classes == ["Effusion", "No Effusion"]

    lead.write_analysis(tmp_path / "analysis.csv")
    table = pd.read_csv(tmp_path / "analysis.csv", keep_default_na=False)
    assert list(table.score_Effusion) == [0.8, 0.3, 0.1, 0.2]
    assert list(table.left_out_Mass) == ["", "The finding is uncertain", "", "Without a score"]


def test_a_reader_is_scored_on_their_own_films_with_a_warning_once_they_set_the_truth(
    workspace, four
):
    ann, key = add_readers(workspace, "Ann")["Ann"], start(workspace, four.info, "Ann")
    read(workspace, key, ann, {1: 1, 2: 2, 3: 2, 4: None}.get)
    run = four.score_reader(key, "ann", "covid")
    assert scores_of(run) == {"f0.png": 1, "f1.png": 0, "f2.png": 0}
    assert run.summary()[0].startswith("There is no score for 1 of 4")
    truth.set_labels(workspace, key, workspace.owner_id)
    assert "had a voice in the truth" in four.score_reader(key, "Ann", "covid").summary()[0]
