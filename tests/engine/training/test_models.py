import numpy as np
import pytest

from db.errors import UserError
from db.workspace import Workspace
from engine.analysis.results.metrics import load_metrics
from engine.basics.progress import silent
from engine.datasets.curation.labels import set_label
from engine.inference.portable import export_model, import_model
from engine.inference.recognition.recogniser import Recogniser
from engine.training.features import FeatureStore
from engine.training.managing import annotate_run, delete_run, put_in_use
from engine.training.model_files import model_folder
from engine.training.records import find_model, get_run, list_runs, newer_model
from tests.films import confounded, fair, film, ward
from tests.support import train_here

pytestmark = [pytest.mark.usefixtures("shrinker"), pytest.mark.both_databases]


def answer(workspace, run):
    recogniser = Recogniser(FeatureStore(workspace), run, silent)
    (seen,) = recogniser.recognise(np.asarray(film(999, frame=True).convert("RGB")))
    return run.classes[seen.label], seen.scores, seen.verdict, seen.reason


def test_another_workspace_gives_the_same_answer_with_the_same_finding(
    workspace, tmp_path, monkeypatch
):
    run = train_here(
        workspace,
        ward(workspace, tmp_path / "in", confounded()),
        positive="covid",
        settings={"sensitivity": 0.9, "folds": 2},
    )
    data = export_model(workspace, run)
    assert b"f1.png" not in data
    monkeypatch.delenv("WARDLENS_DATABASE_URL", raising=False)
    other = Workspace(tmp_path / "other")
    loaded = import_model(other, data, None, other.owner_id)
    assert answer(other, loaded) == answer(workspace, run)
    assert loaded.cautions[0] == run.findings[0]
    assert export_model(other, loaded).count(b"may explain") == 1
    with pytest.raises(UserError, match="a model but no results"):
        load_metrics(other, loaded)

    flipped = data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]
    for damaged in (
        b"",
        b"not a model",
        data[:-100],
        flipped,
        (model_folder(workspace, run.id) / "model.safetensors").read_bytes(),
    ):
        with pytest.raises(UserError, match="no Wardlens model file"):
            import_model(other, damaged, None, other.owner_id)
    assert len(list_runs(other, loaded.dataset)) == 1


def test_the_model_in_use_outlasts_newer_runs_and_deleting_a_run_hides_no_hindsight(
    workspace, tmp_path
):
    dataset = ward(workspace, tmp_path, fair(4, 8))
    first, second = (train_here(workspace, dataset, settings={"folds": 2}) for _ in range(2))
    assert (find_model(workspace, "ward").id, newer_model(workspace, dataset)) == (2, None)
    put_in_use(workspace, first, workspace.owner_id)
    assert newer_model(workspace, dataset).id == 2
    annotate_run(workspace, first, " Ward  3 ", "For the audit")
    assert find_model(workspace, "ward").title == "Run 1 · Ward 3 · in use"

    delete_run(workspace, first, workspace.owner_id)
    assert find_model(workspace, "ward").id == 2
    delete_run(workspace, second, workspace.owner_id)
    assert not model_folder(workspace, first.id).exists()
    with pytest.raises(UserError, match="no run 1"):
        get_run(workspace, first.id)
    set_label(workspace, dataset.id, [1], "clear", workspace.owner_id)
    assert train_here(workspace, dataset, settings={"folds": 2}).hindsight["teach"].relabelled == 1


def test_a_model_of_very_many_films_loads_a_sample_of_each_class(workspace, tmp_path, monkeypatch):
    dataset = ward(workspace, tmp_path, fair(4, 16))
    run = train_here(workspace, dataset, positive="covid", settings={"folds": 2})
    monkeypatch.setattr("engine.analysis.results.objects.MOST_OF_A_CLASS", 4)
    recogniser = Recogniser(FeatureStore(workspace), run, silent)
    assert len(recogniser.classifier.known) == 2 * 4
    (seen,) = recogniser.recognise(np.asarray(film(3, "covid").convert("RGB")))
    assert seen.nearest[0].image_id == 4  # the same film, which is among every second covid one
