"""One run of several findings, shared by the module."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from db.errors import UserError
from db.words import Decision, Role
from db.workspace import Workspace
from engine.analysis.audit.checks import latest_check, map_points, start_check
from engine.analysis.comparing.runs import compare_runs
from engine.analysis.results.changes import changes_since
from engine.analysis.results.findings import load_findings
from engine.analysis.results.metrics import load_metrics
from engine.analysis.results.predictions import load_methods
from engine.analysis.review.decisions import decisions, reopen, settle
from engine.api.console import Console
from engine.api.run import Run
from engine.basics.progress import silent
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.findings import State
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.undo import undo_action
from engine.inference.portable import export_model, import_model
from engine.inference.recognition.findings import FindingsRecogniser
from engine.operations.jobs.tasks import Tasks
from engine.training.features import FeatureStore
from engine.training.launch import start_run
from engine.training.managing import delete_run, put_in_use
from engine.training.recipes import RunRequest
from engine.training.records import (
    each_finding,
    get_run,
    list_runs,
    model_in_use,
    request_of,
    run_of_finding,
)
from tests.films import Shrinker, film, findings_in, ward_of_findings
from tests.support import load_predictions, run_here, train_here

COVID, HERNIA, MASS = 1, 2, 3
FAST = {"folds": 3}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("findings")
    workspace = Workspace(folder / "workspace")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FeatureStore, "backbone", property(Shrinker))
        dataset = ward_of_findings(workspace, folder / "films")
        yield workspace, train_here(workspace, dataset, settings=FAST)
    workspace.db.close()


def folds_of(workspace, run):
    return {p.example.object_id: p.fold for p in load_predictions(workspace, run)}


def test_one_run_has_a_head_for_each_finding_with_enough_patients(trained):
    workspace, run = trained
    assert [each.id for each in list_runs(workspace, run.dataset)] == [run.id]
    assert [each.classes for each in each_finding(workspace, run)] == [
        ["Covid", "No Covid"],
        ["Mass", "No Mass"],
    ]
    assert run.untrained == {
        HERNIA: "Too few patients: 2 with it and 58 without. It takes 4 of each."
    }
    assert run.job.result == {"objects": 60, "features_extracted": 60}
    with pytest.raises(UserError, match=r'did not train "hernia"\. Too few patients'):
        run_of_finding(workspace, run, "hernia")


def test_each_head_learns_its_own_finding(trained):
    workspace, run = trained
    for each, every in zip(each_finding(workspace, run), (2, 3), strict=True):
        rows = load_predictions(workspace, each)
        truth = [(p.example.object_id - 1) % every == 0 for p in rows]
        assert [p.label == each.positive for p in rows] == truth
        assert roc_auc_score(truth, [p.scores[each.positive] for p in rows]) > 0.95


def test_uncertain_and_unread_films_are_left_out_and_counted(trained):
    workspace, run = trained
    mass = run_of_finding(workspace, run, "mass")
    assert set(folds_of(workspace, mass)) == {n + 1 for n in range(60) if n % 10 not in (7, 8)}
    assert mass.notes[:2] == [
        'Left out, as "Mass" is uncertain: 6 films.',
        'Left out, as not read for "Mass": 6 films.',
    ]


def test_the_findings_share_their_folds_also_with_a_run_of_one(trained):
    workspace, run = trained
    covid, mass = (folds_of(workspace, each) for each in each_finding(workspace, run))
    assert mass.items() < covid.items()
    alone = train_here(workspace, run.dataset, positive="mass", settings=FAST)
    assert (alone.parts, alone.positive_name, folds_of(workspace, alone)) == ([], "Mass", mass)
    assert request_of(workspace, alone).positive == "Mass"
    assert request_of(workspace, run).positive is None
    delete_run(workspace, alone, workspace.owner_id)


def test_a_review_of_one_finding_leaves_the_others_open(trained):
    workspace, run = trained
    covid, mass = (load_metrics(workspace, each) for each in each_finding(workspace, run))
    on = (workspace, run.dataset.id, 1)
    at = settle(*on, Decision.RELABELLED, workspace.owner_id, class_id=-MASS, finding=MASS)
    assert findings_in(workspace, "ward")["f0.png"] == "+Covid +Hernia -Mass"
    assert [each.finding for each in decisions(workspace, run.dataset.id)] == [MASS]
    assert [changes_since(workspace, each).relabelled for each in (covid, mass)] == [set(), {1}]
    reopen(*on, at, workspace.owner_id)
    assert findings_in(workspace, "ward")["f0.png"] == "+Covid +Hernia +Mass"


def test_hindsight_counts_for_the_finding_that_was_changed_and_deleting_takes_all(trained):
    workspace, run = trained
    set_label(workspace, run.dataset.id, [2], "Mass", workspace.owner_id)
    set_label(workspace, run.dataset.id, [3], "Mass", workspace.owner_id, State.UNCERTAIN)
    again = each_finding(workspace, train_here(workspace, run.dataset, settings=FAST))
    swayed = [each.hindsight[Role.TEACH] for each in again]
    assert [(each.relabelled, each.excluded) for each in swayed] == [(0, 0), (1, 1)]
    put_in_use(workspace, run, workspace.owner_id)
    assert [each.in_use for each in (*each_finding(workspace, run), *again)] == [1, 1, 0, 0]
    delete_run(workspace, again[1], workspace.owner_id)
    with pytest.raises(UserError, match="no run"):
        get_run(workspace, again[0].id)
    set_label(workspace, run.dataset.id, [2, 3], "Mass", workspace.owner_id, State.ABSENT)


def test_the_table_gives_each_finding_scikit_learns_auroc(trained):
    workspace, run = trained
    table = load_findings(workspace, run)
    for row, part in zip(table.trained, each_finding(workspace, run), strict=True):
        rows = load_predictions(workspace, part)
        truth = [p.label == 0 for p in rows]
        assert row.auroc == pytest.approx(roc_auc_score(truth, [p.scores[0] for p in rows]))
    assert [(row.finding, row.present, row.absent) for row in table.trained] == [
        ("Covid", 30, 30),
        ("Mass", 16, 32),
    ]
    assert table.details[1].startswith('"Hernia" was not trained. Too few patients: 2 with it')


def test_a_new_film_is_looked_at_once_and_answered_alike_in_another_workspace(
    trained, workspace, monkeypatch
):
    home, run = trained
    pixels = np.stack([np.array(film(900, "mass"))] * 3, axis=-1)
    loaded = import_model(workspace, export_model(home, run), None, workspace.owner_id)
    models = [
        FindingsRecogniser(FeatureStore(w), r, silent) for w, r in (trained, (workspace, loaded))
    ]
    looks, describe = [], FeatureStore.describe
    monkeypatch.setattr(FeatureStore, "describe", lambda *on: looks.append(on) or describe(*on))
    here, there = (model.recognise(pixels) for model in models)
    assert [(each.finding, each.is_called) for each in here] == [("Mass", True), ("Covid", False)]
    assert [each.score for each in there] == pytest.approx([each.score for each in here])
    assert len(looks) == len({(store, spec) for store, _, spec in looks})
    assert (loaded.dataset.has_findings, len(list_runs(workspace, loaded.dataset))) == (True, 1)


def test_the_dataset_check_goes_through_each_finding(trained):
    workspace, run = trained
    with_covid = Selection(workspace, run.dataset.id, range(1, 61, 2), workspace.owner_id)
    moved = with_covid.set_source("B")
    run_here(workspace, start_check(workspace, run.dataset))
    check = latest_check(workspace, run.dataset).check
    undo_action(workspace, run.dataset.id, moved.action_id, workspace.owner_id)
    said = {concern.kind: concern.message for concern in check.concerns}
    assert said["source_confound"].startswith('The source is enough to tell "Covid" from the rest')
    assert '"Hernia" has 2 patients' in said["few_patients"]
    assert '"Mass" has 6 uncertain and 6 not read' in said["unread_finding"]
    labels = Counter(point.label for point in map_points(workspace, run.dataset, check))
    assert (labels["Hernia"], labels["Mass"], labels.total()) == (2, 15, 60)


def test_the_interface_gives_all_findings_or_one(trained, tmp_path):
    workspace, info = trained
    run = Run(FeatureStore(workspace), Console(quiet=True), info.id)
    assert run.findings().finding.tolist() == ["Covid", "Mass", "Hernia"]
    assert run.predictions().groupby("about").size().to_dict() == {"Covid": 60, "Mass": 48}
    assert [each["finding"] for each in run.report().to_dict()["each_finding"]] == ["Covid", "Mass"]
    assert set(run.metrics().about) == {"Covid", "Mass"}
    covid = run.finding("covid").predictions()
    assert (len(covid), set(covid.label)) == (60, {"Covid", "No Covid"})
    assert (covid.score_Covid > 0.5).equals(covid.predicted == "Covid")
    (answer,) = run.predict(np.array(film(901, "covid")), heat_maps=tmp_path)
    assert (answer.objects[0].label, set(answer.objects[0].scores)) == ("Covid", {"Covid", "Mass"})
    with pytest.raises(UserError, match="different findings"):
        compare_runs([run.finding(name).results for name in ("Covid", "Mass")])


@pytest.mark.both_databases
def test_the_results_come_with_the_last_finding_and_before_any_rival(workspace, tmp_path, shrinker):
    dataset = ward_of_findings(workspace, tmp_path)
    run = start_run(workspace, dataset, RunRequest(settings=FAST), workspace.owner_id)
    seen = []
    while waiting := Tasks(workspace, run.job.id).perform(None):
        for task in waiting:
            Tasks(workspace, run.job.id).perform(task)  # each as in a new process
            parts = each_finding(workspace, run)
            shown = [len(load_methods(workspace, each)) for each in parts if each.has_results]
            seen.append((shown, bool(model_in_use(workspace, dataset))))
    assert seen == [([], False), ([1, 1], True), ([4, 1], True), ([4, 4], True)]
    assert get_run(workspace, run.id).job.state == "done"
