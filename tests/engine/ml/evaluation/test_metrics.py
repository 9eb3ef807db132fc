import numpy as np
import pytest
from sklearn import metrics

from engine.ml.evaluation.baselines import always_majority, by_category_alone
from engine.ml.evaluation.metrics import score, spread


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    labels, scores = rng.integers(0, 4, 200), rng.dirichlet(np.ones(4), 200)
    predicted = scores.argmax(axis=1)
    ours = score(labels, predicted, 4, scores)
    theirs = np.array(metrics.precision_recall_fscore_support(labels, predicted)).T
    assert np.allclose([(c.precision, c.recall, c.f1, c.count) for c in ours.classes], theirs)
    assert ours.confusion == metrics.confusion_matrix(labels, predicted).tolist()
    assert ours.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(labels, predicted)
    )
    assert np.mean([c.auroc for c in ours.classes]) == pytest.approx(
        metrics.roc_auc_score(labels, scores, multi_class="ovr")
    )


def test_what_cannot_be_measured_is_not_zero():
    never_answered, _, absent = score(
        np.array([0, 1]), np.array([1, 1]), 3, np.ones((2, 3))
    ).classes
    assert (never_answered.precision, never_answered.recall, never_answered.f1) == (None, 0, 0)
    assert (absent.recall, absent.f1, absent.auroc, absent.auprc) == (None,) * 4


def test_the_spread_is_median_and_quartiles():
    found = spread([5, 1, 2, 9, 3])
    assert (found.median, found.lower_quartile, found.upper_quartile, found.iqr) == (3, 2, 5, 3)


def test_the_majority_is_the_commonest_label():
    assert always_majority(np.array([2, 0, 2])).tolist() == [2, 2, 2]


def test_the_source_rule_goes_by_the_taught_rows_only():
    labels = np.array([1, 1, 0, 0, 0, 0, 1])
    sources = np.array([0, 0, 1, 1, 1, 1, 2])
    # The last film is its source's only one, so the rule cannot know that source.
    scores = by_category_alone(sources, labels, np.arange(6), 2)
    assert scores.argmax(axis=1).tolist() == [1, 1, 0, 0, 0, 0, 0]
