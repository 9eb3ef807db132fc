import numpy as np
import pytest

from db.words import FINAL, Role, Split, Verdict
from engine.analysis.results.paper_tables import episode_rows
from engine.basics.progress import silent
from engine.datasets.curation.labels import set_label
from engine.inference.portable import export_model, import_model
from engine.inference.recognition.recogniser import Recogniser
from engine.ml.segmenters.contract import Proposal
from engine.platform.jobs import queue
from engine.training.features import FeatureStore, opened
from engine.training.finder import FoundItem
from engine.training.launch import start_grid
from engine.training.recipes import RunRequest
from engine.training.records import get_run
from engine.training.shapes import ShapeOptions, encoder_file, queue_shape_study
from tests.support import (
    bring_in,
    load_predictions,
    run_here,
    train_here,
    write_shapes,
)

pytestmark = pytest.mark.usefixtures("dinov2")
LENIENT = {"folds": 3, "error_rate": 0.4, "raw_photos": False}
BRIEF = {"epochs": 1, "episodes": 2, "shots": 3}


@pytest.fixture
def kit(workspace, tmp_path):
    bring_in(workspace, write_shapes(tmp_path / "singles", 9))
    return bring_in(workspace, write_shapes(tmp_path / "tables", 1, 100), tables=True)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "settings"),
    [("quick", {}), ("thorough", {}), ("paper", BRIEF), ("paper", BRIEF | {"shape": False})],
)
def test_every_recipe_learns_and_its_saved_model_repeats_its_answers(
    workspace, kit, backbones, recipe, settings
):
    run = train_here(workspace, kit, recipe=recipe, settings=LENIENT | settings)
    predictions = load_predictions(workspace, run)
    assert np.mean([j.right for j in predictions]) > 0.9
    assert all(0 <= j.reliability <= 1 for j in predictions)
    assert Verdict.CONFIDENT in {j.verdict for j in predictions}

    recogniser = Recogniser(FeatureStore(workspace), run, silent)
    final = [j for j in predictions if j.fold == FINAL]
    for judged, (_, pixels, mask) in zip(
        final, opened(workspace, [j.example.region for j in final]), strict=True
    ):
        (seen,) = recogniser.predict(pixels, [FoundItem(Proposal(mask, 1))])
        assert (seen.label, seen.reliability) == (
            judged.predicted,
            pytest.approx(judged.reliability, abs=0.03),
        )
        assert {e.class_id for e in seen.nearest} == {judged.example.class_id}

    loaded = import_model(workspace, export_model(workspace, run), "elsewhere", workspace.owner_id)
    without_images = Recogniser(FeatureStore(workspace), loaded, silent)
    (again,) = without_images.predict(pixels, [FoundItem(Proposal(mask, 1))])
    assert (again.scores, again.verdict, again.nearest) == (seen.scores, seen.verdict, [])


def test_with_too_few_examples_everything_is_to_check_and_the_run_says_so(workspace, kit):
    run = train_here(workspace, kit)
    assert {j.verdict for j in load_predictions(workspace, run)} == {Verdict.CHECK}
    assert "takes 70 separate teaching photos, and there are 18" in run.notes[-1]


def test_test_labels_set_no_threshold_but_teaching_tables_do(workspace, kit, tmp_path):
    before = train_here(workspace, kit, settings=LENIENT).thresholds
    set_label(workspace, kit.id, [19], "ring", workspace.owner_id)
    assert train_here(workspace, kit, settings=LENIENT).thresholds == before
    bring_in(workspace, write_shapes(tmp_path / "more", 1, 300), tables=True, role=Role.TEACH)
    run = train_here(workspace, kit, settings=LENIENT)
    assert sum(j.split is Split.OUT_OF_FOLD for j in load_predictions(workspace, run)) == 20
    assert run.thresholds != before


@pytest.mark.slow
def test_the_grid_is_six_runs_shown_as_one_table(workspace, kit, backbones):
    runs = start_grid(
        workspace, kit, RunRequest("paper", settings=LENIENT | BRIEF), workspace.owner_id
    )
    run_here(workspace, runs[0].job.id)
    rows = episode_rows(workspace, get_run(workspace, runs[0].id))
    assert [(row["Backbone"], row["Fold"]) for row in rows[3:5]] == [
        ("ResNet-18", "Median [IQR]"),
        ("ResNet-50", "Fold 1"),
    ]
    assert (float(rows[3]["1-shot"].split()[0]) > 80, rows[3]["3-shot"], rows[3]["5-shot"]) == (
        True,
        "queued",
        "queued",
    )


def test_the_shape_search_tries_six_encoders_and_keeps_one(workspace, kit):
    job_id = queue_shape_study(workspace, kit, ShapeOptions(epochs=1, search=True))
    run_here(workspace, job_id)
    shipped, *trained = queue.get(workspace, job_id).result["encoders"]
    assert shipped["instruments"]["count"] <= 18  # never the test photos' masks
    assert len({(row["blocks"], row["pooling"]) for row in trained}) == 6
    assert encoder_file(workspace, "own").exists()
