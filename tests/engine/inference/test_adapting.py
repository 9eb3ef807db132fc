import numpy as np
import pytest

from db.errors import UserError
from db.words import Role, Split
from engine.api import run as api_run
from engine.api.workspace import Workspace
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.queues import Queue, queue_of
from engine.inference.portable import export_model, import_model
from engine.ml.heads.adapting import adapted_head, spread_over_scores
from engine.ml.heads.logistic import LogisticHead
from tests.films import cohort, film, ward, ward_of_findings
from tests.support import images_of, run_here, train_here

pytestmark = pytest.mark.usefixtures("shrinker")

HOME = cohort(8, "covid") + cohort(8, "clear")


@pytest.fixture(autouse=True)
def without_a_worker(monkeypatch):
    monkeypatch.setattr(api_run, "wait_for", lambda store, job, progress: run_here(store, job))


def first_run(workspace, dataset):
    run = train_here(workspace, dataset, positive="covid", settings={"folds": 2})
    return Workspace(workspace).run(run.id)


def unlabelled(workspace, folder, shown, name="ward"):
    """Import films from B, two for each patient. Returns a function that reads some of them."""
    rows = [
        {"label": "", "shows": each, "source": "B", "patient": f"b{number // 2}"}
        for number, each in enumerate(np.repeat(shown, 2))
    ]
    dataset = ward(workspace, folder, rows, 100, name=name)
    ids = {image.name: image.id for image in images_of(workspace, dataset)}

    def read(files):
        for file in files:
            truth = rows[int(file.rpartition("f")[2].removesuffix(".png")) - 100]["shows"]
            Selection(workspace, dataset.id, [ids[file]], workspace.owner_id).label(str(truth))
        return sorted(ids[file] for file in files)

    return read


def test_the_chosen_films_are_spread_over_the_scores():
    scores = np.linspace([0.01, 0.99], [0.99, 0.01], 100)
    assert sorted(spread_over_scores(scores, 10) // 10) == list(range(10))


def test_adapting_mends_a_threshold_that_a_shift_has_moved():
    rng, labels = np.random.default_rng(0), (np.arange(430) % 5 == 0).astype(int)
    features = rng.normal(size=(430, 8)) + np.eye(8)[0] * (3 * labels[:, None] - 8)
    first = LogisticHead(np.outer(np.eye(8)[0], [-1, 1]), np.zeros(2))
    adapted = adapted_head(first, features[:30], labels[:30], penalty=300, block=8)
    before, after = (head.scores(features[30:]).argmax(axis=1) for head in (first, adapted))
    assert not before.any()
    assert min((after == label)[labels[30:] == label].mean() for label in (0, 1)) > 0.8


def test_a_model_from_a_file_is_adapted_on_chosen_films_and_tested_on_others(workspace, tmp_path):
    data = export_model(workspace, first_run(workspace, ward(workspace, tmp_path, HOME)).info)
    run = Workspace(workspace).run(import_model(workspace, data, "there", workspace.owner_id).id)
    read = unlabelled(workspace, tmp_path / "b", ["covid", "clear"] * 14, name="there")
    step = run.adapt("b", films=14)
    assert (step.run, len(step.chosen), len(step.to_read)) == (None, 14, 28)
    assert run.adapt("B", films=14).to_dict() == step.to_dict()
    assert queue_of(workspace, run.info.dataset.id, Queue.CHOSEN) == read(step.to_read)

    adapted = run.adapt("B", films=14).run
    tested, taught = adapted.results.evaluations
    assert (tested.split, tested.scores.count, taught.scores.count) == (Split.EXTERNAL, 14, 14)
    assert tested.scores.balanced_accuracy > 0.9
    patients = [{p.example.group_id for p in each.predictions} for each in (tested, taught)]
    assert patients[0].isdisjoint(patients[1])
    assert f"adapted (from run {run.id} to B)" in adapted.info.description
    assert adapted.report().to_dict()["settings"]["from_run"] == run.id
    again = import_model(workspace, export_model(workspace, adapted.info), "c", workspace.owner_id)
    pixels = np.asarray(film(999, "covid", frame=True))
    answers = [each.predict(pixels)[0] for each in (adapted, Workspace(workspace).run(again.id))]
    assert answers[0].objects[0].label == "covid"
    assert answers[0].objects[0].scores == answers[1].objects[0].scores


def test_a_rare_class_is_looked_for_among_the_highest_scores(workspace, tmp_path):
    run = first_run(workspace, ward(workspace, tmp_path, HOME))
    read = unlabelled(workspace, tmp_path / "b", ["covid"] * 6 + ["clear"] * 26)
    read(run.adapt("B", films=10).to_read)
    short = run.adapt("B", films=10)
    assert short.run is None
    assert '"covid" has 2 patients' in short.sentences[1]
    taught = run.adapt("B", films=12).run.results.evaluations[1]
    assert sorted(own.count for own in taught.scores.classes) == [4, 8]


def test_a_labelled_test_set_is_adapted_to_at_once_and_without_hindsight(workspace, tmp_path):
    away = cohort(12, "covid", source="B") + cohort(12, "clear", source="B")
    ward(workspace, tmp_path / "b", away, 100, role=Role.TEST)
    run = first_run(workspace, ward(workspace, tmp_path, HOME))
    with pytest.raises(UserError, match='"A" is no source that is new to run 1: take B, or import'):
        run.adapt("A")
    with pytest.raises(UserError, match="takes 40 patients"):
        run.adapt("B")
    adapted = run.adapt("B", films=12).run
    assert {example.source for example in adapted.results.examples} == {"B"}
    assert adapted.summary()[0].startswith("Of 6 covid films")
    assert "too high" not in " ".join(adapted.summary())

    settings = {"from_run": run.id, "source": "A"}
    leak = train_here(workspace, run.info.dataset, recipe="adapted", settings=settings)
    assert "has learned from these films" in leak.job.error


def test_every_finding_is_adapted_at_once(workspace, tmp_path):
    dataset = ward_of_findings(workspace, tmp_path, 90)
    local = [image.id for image in images_of(workspace, dataset)][30:]
    there = Selection(workspace, dataset.id, local, workspace.owner_id)
    there.set_source("B")
    there.set_role(Role.TEST)
    run = Workspace(workspace).run(train_here(workspace, dataset, settings={"folds": 2}).id)
    adapted = run.adapt("B").run
    assert [part.name for part in adapted.info.parts] == ["Covid", "Mass"]
    assert adapted.results.evaluations[0].scores.balanced_accuracy > 0.9
