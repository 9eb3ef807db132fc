"""One study, from a reading to the files that go with a paper."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn import metrics

import wardlens
from db.words import Decision
from engine.analysis.review.decisions import settle
from engine.datasets.curation.bulk import Selection
from engine.datasets.readings import truth
from engine.datasets.readings.answers import Answer
from engine.training.features import FeatureStore
from tests.films import Shrinker, cohort, ward
from tests.readers import add_readers, read, start
from tests.support import train_here

ILL = "<b>$covid$"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Film 1 is too poor, 2 is deleted, 3 is unreadable, and 4 is of a test film's patient."""
    folder = tmp_path_factory.mktemp("study")
    workspace = wardlens.open(folder / "workspace", quiet=True)
    store, owner = workspace.store, workspace.store.owner_id
    dataset = ward(store, folder / "teach", cohort(15, ILL, shows="covid") + cohort(15, "clear"))
    tests = [{"label": "clear", "patient": "p3"}, *cohort(5, ILL), *cohort(4, "clear")]
    ward(store, folder / "test", tests, first_seed=30, role="test")
    films = workspace.dataset("ward")
    lines = (f"f{n}.png,{20 + n},{'FM'[n % 2]},Dr Rare {n},-{n}" for n in range(40))
    (folder / "more.csv").write_text("\n".join(["file,age,sex,doctor,label_origin", *lines]))
    films.add(folder / "more.csv", keep=["age", "sex", "doctor", "label_origin"])
    settle(store, dataset.id, 1, Decision.EXCLUDED, owner, note="The image is too poor. Mr Smith")
    Selection(store, dataset.id, [2], owner).delete()

    people, key = add_readers(store, "Ann", "Bo"), start(store, dataset, "Ann", "Bo")
    labels = {n: 1 if n <= 15 or 32 <= n <= 36 else 2 for n in range(1, 41)}
    read(store, key, people["Ann"], (labels | {3: None}).get)
    read(store, key, people["Bo"], (labels | {3: None, 5: 2, 20: 1}).get)
    for object_id in (5, 20):
        truth.adjudicate(store, key, object_id, Answer(class_id=labels[object_id]), owner)
    truth.set_labels(store, key, owner)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FeatureStore, "backbone", property(Shrinker))
        ours = workspace.run(train_here(store, dataset, positive=ILL, settings={"folds": 2}).id)
    scores = np.random.default_rng(0).uniform(size=40)
    lines = (f"f{n}.png,{scores[n]}" for n in range(39))
    (folder / "vendor.csv").write_text("\n".join(["file,score", *lines]))
    vendor = films.score(folder / "vendor.csv", positive=ILL, threshold=0.3)

    Selection(store, dataset.id, [9], owner).delete()  # what came after the runs changes nothing
    ward(store, folder / "later", cohort(2, "clear"), first_seed=50)
    with workspace:
        yield {"ours": ours, "vendor": vendor}


def test_the_flow_accounts_for_every_film_as_it_was_at_the_time(study):
    ours, vendor = (study[name].report().to_dict()["flow"] for name in ("ours", "vendor"))
    unusable = {"The image is too poor": 1, "Deleted": 1, "The readers could not tell": 1}
    assert ours == {
        "imported": 40,
        "left_out": unusable | {"Of the same patient as a test image": 1},
        "included": 36,
        "taught": 26,
        "tested": {"Test films": 10, "Teaching films, held out in turn": 26},
        "set_aside": 0,
    }
    assert vendor["left_out"] == unusable | {"Without a score": 1}
    assert (vendor["taught"], vendor["tested"]) == (0, {"Scored films": 36})


@pytest.mark.parametrize("name", ["ours", "vendor"])
def test_the_analysis_file_gives_the_reports_figures_again(study, name, tmp_path):
    study[name].write_analysis(tmp_path / "analysis.csv")
    table, report = pd.read_csv(tmp_path / "analysis.csv"), study[name].report().to_dict()
    assert len(table) == table.film.nunique() == report["flow"]["imported"]
    assert dict(table.left_out.value_counts()) == report["flow"]["left_out"]
    assert set(table.split.dropna()) == set(report["splits"])
    for split, own in table.groupby("split"):
        truths, called, scores = own.label == ILL, own.predicted == ILL, own[f"score_{ILL}"]
        theirs = {
            "auroc": metrics.roc_auc_score(truths, scores),
            "auprc": metrics.average_precision_score(truths, scores),
            "sensitivity": metrics.recall_score(truths, called),
            "specificity": metrics.recall_score(~truths, ~called),
        }
        figures = report["splits"][split]
        estimates = figures["against_the_rest"][ILL]["estimates"]
        assert {key: estimates[key]["value"] for key in theirs} == pytest.approx(theirs)
        assert own.group.nunique() == own.pseudonym.nunique() == figures["groups"]

    both = table[["reading1_Ann", "reading1_Bo"]].dropna()
    (agreement,) = report["truth"]["readings"][0]["agreement"]
    kappa = metrics.cohen_kappa_score(both.reading1_Ann, both.reading1_Bo)
    assert (len(both), kappa) == (agreement["count"], pytest.approx(agreement["kappa"]["value"]))
    included = table[table.left_out.isna()]
    assert dict(included.label_origin.value_counts()) == report["truth"]["labels"]
    assert report["truth"]["labels"] == {"agreed": 34, "adjudicated": 2}

    cohort_table = {row["Characteristic"]: row["All"] for row in report["cohort"]}
    assert cohort_table["age: median (IQR)"].startswith(f"{included.age.median():g} (")
    assert cohort_table["sex: F"].startswith(f"{(included.sex == 'F').sum()} (")
    assert cohort_table["doctor: (all others)"] == "36 (100%)"
    assert table.kept_label_origin.min() == -39
    assert not re.search(r"f\d+\.png|\bp\d\d?\b|Smith", (tmp_path / "analysis.csv").read_text())


def test_the_checklist_claims_only_what_this_report_has(study):
    ours, vendor = (
        {item["item"]: item["status"] for item in study[name].report().to_dict()["claim"]}
        for name in ("ours", "vendor")
    )
    assert list(ours) == list(range(1, 45))
    assert [ours[n] for n in (1, 14, 18, 20, 35)] == ["yours", *["partly"] * 3, "covered"]
    assert [vendor[n] for n in (20, 25, 33)] == ["yours", "yours", "partly"]


def test_charts_are_fit_to_print_and_names_stay_text(study, tmp_path):
    for form in ("svg", "png"):
        wardlens.write_charts(study["vendor"], tmp_path, form)
    kinds = ("roc", "precision", "calibration")
    names = {"flow", "external-confusion", *(f"external-{kind}-_b_$covid$" for kind in kinds)}
    assert {path.stem for path in tmp_path.iterdir()} == names
    with Image.open(tmp_path / "external-confusion.png") as picture:
        assert (picture.size, round(picture.info["dpi"][0])) == ((2100, 2100), 600)
    texts = set(ElementTree.parse(tmp_path / "external-confusion.svg").getroot().itertext())
    assert {ILL, "clear"} <= texts
    assert "Imported: 40" in (tmp_path / "flow.svg").read_text()
