import numpy as np
import pytest
from sklearn.decomposition import PCA

from engine.ml.heads.components import COMPONENTS, fit_components
from engine.ml.heads.logistic import fit_logistic


def test_components_are_scikit_learns_and_the_rest_are_zero():
    features = np.random.default_rng(0).normal(size=(30, 100)) * np.linspace(1, 3, 100)
    ours = fit_components(features, 100).of(features)
    theirs = PCA(29).fit_transform(features / np.sqrt(features.var(axis=0).mean()))
    assert ours.shape == (30, COMPONENTS)
    assert np.abs(ours[:, :29]) == pytest.approx(np.abs(theirs))
    assert not ours[:, 29:].any()


def test_an_unfolded_head_answers_alike_whatever_the_scale_of_a_block():
    rng = np.random.default_rng(0)
    features, labels = rng.normal(5, 1, (60, 100)), np.arange(40) % 2
    answers = []
    for each in (features, features * np.repeat([1, 1000], 50)):
        components = fit_components(each[:40], 50)
        head = fit_logistic(components.of(each[:40]), labels, 2, penalty=300, balanced=True)
        answers.append(components.unfolded(head).scores(each[40:]))
        assert answers[-1] == pytest.approx(head.scores(components.of(each[40:])))
    assert answers[0] == pytest.approx(answers[1], abs=1e-4)
