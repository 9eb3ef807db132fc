import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, roc_auc_score

from engine.ml.evaluation.operating import (
    best_f1_tilts,
    calibration,
    one_vs_best_score,
    precision_line,
    roc_line,
    shift_threshold,
    thresholds_by_sensitivity,
)

SCORES = np.random.default_rng(0).dirichlet([1, 1, 1], 400)
LABELS = np.random.default_rng(1).integers(0, 3, 400)


@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.8])
def test_a_tilt_calls_a_class_exactly_where_its_standing_was_above_the_threshold(threshold):
    moved = shift_threshold(SCORES, 1, threshold)
    assert np.array_equal(moved.argmax(axis=1) == 1, one_vs_best_score(SCORES, 1) > threshold)
    assert moved.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("percent", [50, 90, 100])
def test_a_threshold_is_the_highest_that_reaches_its_sensitivity(percent):
    own = one_vs_best_score(SCORES[LABELS == 2], 2)
    found = (own > thresholds_by_sensitivity(SCORES, LABELS, 2)[percent]).sum()
    assert (found - 1) / len(own) < percent / 100 <= found / len(own)


def test_tuning_finds_a_rare_class_that_never_scores_a_half():
    labels = np.repeat([0, 1], [90, 10])
    scores = np.where(labels[:, None], [0.7, 0.3], [0.9, 0.1])
    (tilt,) = best_f1_tilts(scores, labels, 1)
    assert np.array_equal(shift_threshold(scores, *tilt).argmax(axis=1), labels)


def test_calibration_agrees_with_scikit_learn():
    shares, means = calibration_curve(LABELS == 0, SCORES[:, 0], n_bins=10)
    bins = calibration(LABELS == 0, SCORES[:, 0])
    assert [each.share_positive for each in bins] == pytest.approx(shares)
    assert [each.mean_score for each in bins] == pytest.approx(means)


def test_the_areas_under_the_lines_agree_with_scikit_learn():
    truth, scores = LABELS == 0, (SCORES[:, 0] + 0.2 * (LABELS == 0)).round(2)
    roc, precision = roc_line(truth, scores), precision_line(truth, scores)
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(roc_auc_score(truth, scores))
    assert np.diff(precision.x, prepend=0) @ precision.y == pytest.approx(
        average_precision_score(truth, scores)
    )
