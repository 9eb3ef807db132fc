import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression

from engine.ml.heads.logistic import fit_logistic


@pytest.mark.parametrize("balanced", [False, True])
def test_the_head_agrees_with_scikit_learn(balanced):
    features, labels = make_classification(
        200, n_informative=6, n_classes=3, weights=[0.7, 0.2], random_state=0
    )
    features = 5 * features + 3
    scaled = (features - features.mean(axis=0)) / np.sqrt(features.var(axis=0).mean())
    theirs = LogisticRegression(C=0.1, class_weight="balanced" if balanced else None, tol=1e-8)
    ours = fit_logistic(features, labels, 3, penalty=10, balanced=balanced)
    assert np.allclose(
        ours.scores(features), theirs.fit(scaled, labels).predict_proba(scaled), atol=1e-3
    )


def test_watching_the_fit_does_not_change_it():
    features, labels = make_classification(60, random_state=0)
    steps = []
    watched = fit_logistic(features, labels, 2, penalty=1, balanced=False, on_step=steps.append)
    assert np.array_equal(
        watched.weight, fit_logistic(features, labels, 2, penalty=1, balanced=False).weight
    )
    losses = [head.loss(features, labels, balanced=False) for head in steps]
    assert losses[-1] < losses[0]
