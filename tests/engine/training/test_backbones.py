import numpy as np
import pytest

from db.errors import UserError
from db.words import Kind
from engine.basics.progress import silent
from engine.datasets.curation.snapshots import current_examples
from engine.inference.portable import export_model, import_model
from engine.inference.recognition.recogniser import Recogniser
from engine.ml.heads.logistic import fit_logistic
from engine.ml.heads.novelty import fit_novelty
from engine.ml.masks.feature_specs import FILM_IN_DEPTH, FILM_IN_FLOAT, Cutout
from engine.ml.networks.registry import FROZEN
from engine.training.contract import Saved
from engine.training.features import FeatureStore, extractor_name
from engine.training.methods.film_classifier import load_classifier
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


@pytest.mark.parametrize("dataset", [Kind.RADIOGRAPH], indirect=True)
def test_a_film_that_the_check_has_looked_at_is_not_looked_at_again(workspace, dataset):
    with workspace.db.read() as session:
        examples, _ = current_examples(session, dataset.id)
    FeatureStore(workspace).of([example.region for example in examples], silent)
    run = train_here(workspace, dataset, settings={"folds": 2})
    assert run.job.result["features_extracted"] == 0


@pytest.mark.parametrize(("spec", "blocks"), [(FILM_IN_FLOAT, 1), (FILM_IN_DEPTH, 8)])
def test_a_model_that_names_no_features_takes_the_whole_films(workspace, shrinker, spec, blocks):
    store, pixels = FeatureStore(workspace), np.asarray(film(99).convert("RGB"))
    examples = np.random.default_rng(0).normal(size=(20, 384 * blocks))
    head = fit_logistic(examples, np.arange(20) % 2, 2, penalty=1e4, balanced=True)
    about = {"features": extractor_name(store.network)}
    saved = Saved.of(about, head=vars(head), novelty=vars(fit_novelty(examples)))
    predictions, _ = load_classifier(store, saved, [], silent).predict(pixels, [None])
    assert (predictions.scores == head.scores(store.describe([Cutout(pixels)], spec))).all()


def test_a_backbone_that_the_recipe_cannot_use_is_answered_with_those_that_it_can():
    with pytest.raises(UserError, match="takes resnet18 or resnet50"):
        RunRequest("paper", settings=BASE).checked_settings(Kind.EQUIPMENT)
