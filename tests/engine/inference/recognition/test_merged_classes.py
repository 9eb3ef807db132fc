"""Runs and models that were made before their classes changed."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from dashboard.cli.main import app
from engine.analysis.comparing.runs import compare_runs
from engine.analysis.results.metrics import load_metrics
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import delete_class, merge_classes, rename_class
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.undo import undo_action
from engine.inference.portable import export_model, import_model
from engine.inference.recognition.recogniser import with_present_names
from engine.training.hindsight import Hindsight
from engine.training.records import request_of
from tests.films import cohort, film, ward
from tests.support import save, train_here

pytestmark = pytest.mark.usefixtures("shrinker")

CLEAR, COVID, MASS = 1, 2, 3
OWNER = 1


@pytest.fixture
def run(workspace, tmp_path):
    rows = cohort(8, "clear") + cohort(8, "covid") + cohort(8, "mass")
    return train_here(workspace, ward(workspace, tmp_path / "in", rows), settings={"folds": 2})


def test_a_stored_model_answers_with_the_heir_and_adds_up_the_scores(workspace, run, tmp_path):
    def answer():
        new = save(film(999, "mass"), tmp_path / "new.png")
        command = ["--workspace", workspace.root, "predict", run.id, new, "--json"]
        said = CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
        return json.loads(said.stdout)[0]["objects"][0]

    before = answer()
    merge_classes(workspace, run.dataset.id, MASS, COVID, OWNER)
    after, (clear, covid, mass) = answer(), before["scores"].values()
    assert (before["label"], after["label"]) == ("mass", "covid")
    assert after["scores"] == pytest.approx({"clear": clear, "covid": covid + mass})
    assert {each["label"] for each in after["nearest"]} == {"covid"}


def test_a_deleted_class_does_not_answer_for_one_that_took_its_name(workspace, run):
    delete_class(workspace, run.dataset.id, MASS, OWNER)
    assert with_present_names(workspace, run).classes == ["clear", "covid", "mass"]
    rename_class(workspace, run.dataset.id, COVID, "mass", OWNER)
    assert with_present_names(workspace, run).classes == ["clear", "mass", "mass (deleted)"]


def test_a_model_from_a_file_follows_a_merge_and_its_undo(workspace, run):
    merge = merge_classes(workspace, run.dataset.id, MASS, COVID, OWNER)
    loaded = import_model(workspace, export_model(workspace, run), None, OWNER)
    assert with_present_names(workspace, loaded).classes == ["clear", "covid", "covid"]
    undo_action(workspace, run.dataset.id, merge.action_id, OWNER)
    assert with_present_names(workspace, loaded).classes == ["clear", "covid", "mass"]


def test_a_merge_is_no_hindsight_and_hides_none(workspace, run):
    set_label(workspace, run.dataset.id, [23], "clear", OWNER)
    Selection(workspace, run.dataset.id, [24], OWNER).exclude()
    merge_classes(workspace, run.dataset.id, MASS, COVID, OWNER)
    later = train_here(workspace, run.dataset, settings={"folds": 2})
    assert later.hindsight["teach"] == Hindsight(relabelled=1, excluded=1)


def test_a_merge_is_no_gain_over_an_earlier_run(workspace, run):
    merge_classes(workspace, run.dataset.id, MASS, COVID, OWNER)
    later = train_here(workspace, run.dataset, settings={"folds": 2})
    merge_classes(workspace, run.dataset.id, COVID, CLEAR, OWNER)  # after both, so for neither
    before = load_metrics(workspace, run)
    comparison = compare_runs([before, load_metrics(workspace, later)])
    assert (comparison.classes, comparison.pairs[0].relabelled) == (["clear", "covid"], [])
    own = {row.example.object_id: row for row in before.predictions}
    assert {row.predicted for row in own.values()} == {0, 1, 2}
    for row in comparison.shared[0]:
        was = own[row.example.object_id]
        assert row.predicted == min(was.predicted, 1)
        assert row.scores == pytest.approx([was.scores[0], sum(was.scores[1:])])


def test_training_again_asks_for_the_heir_of_a_chosen_or_positive_class(workspace, run):
    merge_classes(workspace, run.dataset.id, MASS, COVID, OWNER)
    request = request_of(workspace, replace(run, chosen_classes=True, positive=2))
    assert (request.classes, request.positive) == (("clear", "covid"), "covid")
