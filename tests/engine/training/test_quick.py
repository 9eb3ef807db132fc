import pytest

from db.words import Role, Split
from db.workspace import Workspace
from engine.analysis.results.metrics import load_metrics
from engine.datasets.curation.labels import set_label
from engine.training.records import learning_curves
from tests.support import bring_in, load_predictions, train_here, write_films, write_shapes

pytestmark = pytest.mark.usefixtures("dinov2")


@pytest.fixture
def kit(workspace, tmp_path):
    bring_in(workspace, write_shapes(tmp_path / "singles", 10))
    return bring_in(workspace, write_shapes(tmp_path / "tables", 2, 300), tables=True)[0]


def test_singles_are_judged_once_and_tables_by_every_model(workspace, kit):
    run = train_here(workspace, kit)
    predictions = load_predictions(workspace, run)
    tables, singles = load_metrics(workspace, run).evaluations
    assert (tables.split, tables.scores.count, tables.scores.correct) == (Split.TABLE, 4, 4)
    assert [scores.count for scores in tables.folds.values()] == [4] * 5
    assert (singles.scores.count, singles.scores.correct, len(predictions)) == (20, 20, 20 + 6 * 4)
    assert [curve.fold for curve in learning_curves(workspace, run.id)] == [1, 2, 3, 4, 5]


def test_a_run_after_ten_label_changes_extracts_nothing_and_leaves_the_first_as_it_was(
    workspace, kit
):
    first = train_here(workspace, kit)
    before = load_predictions(workspace, first)
    set_label(workspace, kit.id, range(1, 11, 2), "ring", workspace.owner_id)
    set_label(workspace, kit.id, range(2, 11, 2), "bar", workspace.owner_id)
    second = train_here(workspace, kit)
    after = load_predictions(workspace, second)
    assert (first.job.result["features_extracted"], second.job.result["features_extracted"]) == (
        24,
        0,
    )
    assert load_predictions(workspace, first) == before
    assert [(j.example.object_id, j.fold) for j in after] == [
        (j.example.object_id, j.fold) for j in before
    ]
    assert sum(a.label != b.label for a, b in zip(after, before, strict=True)) == 10


def test_the_same_seed_gives_the_same_predictions_in_another_workspace(tmp_path):
    coco = write_shapes(tmp_path)
    first, second = Workspace(tmp_path / "a"), Workspace(tmp_path / "b")

    def predictions(workspace, seed):
        return load_predictions(
            workspace, train_here(workspace, bring_in(workspace, coco)[0], seed=seed)
        )

    assert predictions(first, 7) == predictions(second, 7) != predictions(second, 8)


def test_no_label_reaches_a_model_that_judges_its_object(workspace, kit):
    before = load_predictions(workspace, train_here(workspace, kit))
    set_label(workspace, kit.id, [1, 21], "ring", workspace.owner_id)  # a single, and a table
    after = load_predictions(workspace, train_here(workspace, kit))
    its_fold = next(j.fold for j in before if j.example.object_id == 1)
    for old, new in zip(before, after, strict=True):
        assert (old.scores == new.scores) == (old.fold == its_fold)


def test_films_are_grouped_by_patient_and_an_external_set_is_the_headline(workspace, tmp_path):
    rows = [("covid" if n < 10 else "clear", f"p{n // 2}", "A") for n in range(30)]
    dataset, _ = bring_in(workspace, write_films(tmp_path / "in", rows), kind="radiograph")
    external = write_films(tmp_path / "out", [("clear", "q", "B")], 100)
    bring_in(workspace, external, kind="radiograph", role=Role.TEST)
    run = train_here(workspace, dataset, positive="covid")
    predictions = load_predictions(workspace, run)
    folds = {j.example.image_id: j.fold for j in predictions if j.split is Split.OUT_OF_FOLD}
    assert all(folds[n] == folds[n + 1] for n in range(1, 30, 2))
    headline = load_metrics(workspace, run).evaluations[0]
    assert (run.main_method, headline.split) == ("weighted_logistic", Split.EXTERNAL)
    assert headline.scores.classes[run.positive].recall is None
