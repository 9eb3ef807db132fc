import numpy as np
import pytest
from scipy.stats import binomtest

from engine.ml.evaluation.verdicts import (
    error_bound,
    examples_needed,
    fit_class_thresholds,
    fit_thresholds,
)
from engine.ml.heads.predictions import Predictions


def answers(count, seed, wrong_below=0.0):
    """Half of those under a reliability of `wrong_below` are wrong."""
    rng = np.random.default_rng(seed)
    predictions = Predictions(np.zeros((count, 2)), rng.random(count), rng.random(count))
    return predictions, (predictions.reliability > wrong_below) | (rng.random(count) < 0.5)


def test_the_bound_is_clopper_and_pearsons():
    assert error_bound(3, 100) == pytest.approx(
        binomtest(3, 100, alternative="less").proportion_ci().high
    )
    assert error_bound(4, 4) == 1


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.1])
def test_too_few_examples_give_no_thresholds_however_right_they_are(rate):
    assert fit_thresholds(*answers(examples_needed(rate) - 3, 0), rate) is None
    assert fit_thresholds(*answers(examples_needed(rate) + 3, 0), rate) is not None


def test_the_chosen_error_rate_holds_on_new_answers():
    fresh, right = answers(20_000, 99, 0.4)
    accepted = [
        fit_thresholds(*answers(500, seed, 0.4), 0.05).confident(fresh) for seed in range(20)
    ]
    assert sum(1 - right[rows].mean() > 0.05 for rows in accepted) <= 2
    assert min(rows.mean() for rows in accepted) > 0.45


def test_a_strange_object_is_unknown_however_clear_the_answer():
    thresholds = fit_thresholds(*answers(200, 0), 0.05)
    odd = Predictions(np.zeros((1, 2)), np.ones(1), np.full(1, 2.0))
    assert (thresholds.confident(odd)[0], thresholds.unknown(odd)[0]) == (False, True)


def test_easy_negatives_cannot_hide_missed_cases():
    # Half of the 40 positives look as clear as the 2,000 negatives, and are 1% of those answers.
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], [2000, 40])
    positive = np.concatenate([rng.uniform(0, 0.4, 2020), rng.uniform(0.9, 1, 20)])
    predictions = Predictions.by_margin(np.column_stack([1 - positive, positive]))
    missed = (labels == 1) & (predictions.predicted == 0)
    pooled = fit_thresholds(predictions, predictions.predicted == labels, 0.05)
    assert pooled.confident(predictions)[missed].sum() > 15
    assert fit_class_thresholds(predictions, labels, 0.05).confident(predictions)[missed].sum() <= 2
