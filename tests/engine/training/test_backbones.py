import numpy as np
import pytest

from db.errors import UserError
from db.words import Kind
from engine.basics.progress import silent
from engine.inference.portable import export_model, import_model
from engine.inference.recognition.recogniser import Recogniser
from engine.ml.networks.registry import FROZEN
from engine.training.features import FeatureStore
from engine.training.recipes import RunRequest
from tests.films import fair, film, ward
from tests.support import bring_in, train_here, write_shapes

BASE = {"backbone": "dinov2-base", "folds": 2}


@pytest.fixture
def dataset(request, workspace, tmp_path, shrinker):
    if request.param is Kind.RADIOGRAPH:
        return ward(workspace, tmp_path / "in", fair(3, 4))
    return bring_in(workspace, write_shapes(tmp_path / "in", 4))[0]


def scores(workspace, run):
    classifier = Recogniser(FeatureStore(workspace), run, silent).classifier
    predictions, features = classifier.predict(np.asarray(film(99).convert("RGB")), [None])
    assert features.shape[1] >= run.checked_settings.network.width
    return predictions.scores.tolist()


@pytest.mark.parametrize("recipe", ["quick", "thorough"])
@pytest.mark.parametrize("dataset", Kind, indirect=True)
def test_a_stored_and_an_exported_model_use_the_backbone_that_taught_them(
    workspace, dataset, recipe, monkeypatch
):
    run = train_here(workspace, dataset, recipe=recipe, settings=BASE)
    data = export_model(workspace, run)
    loaded = import_model(workspace, data, "elsewhere", workspace.owner_id)
    assert scores(workspace, loaded) == scores(workspace, run)

    monkeypatch.delitem(FROZEN, "dinov2-base")
    with pytest.raises(UserError, match="this version of Wardlens lacks"):
        import_model(workspace, data, "elsewhere", workspace.owner_id)


@pytest.mark.parametrize("dataset", [Kind.RADIOGRAPH], indirect=True)
def test_each_backbone_has_features_of_its_own_in_the_cache(workspace, dataset):
    runs = [train_here(workspace, dataset, settings=s) for s in ({"folds": 2}, BASE, BASE)]
    assert [run.job.result["features_extracted"] for run in runs] == [14, 14, 0]


def test_a_backbone_that_the_recipe_cannot_use_is_answered_with_those_that_it_can():
    with pytest.raises(UserError, match="takes resnet18 or resnet50"):
        RunRequest("paper", settings=BASE).checked_settings(Kind.EQUIPMENT)
