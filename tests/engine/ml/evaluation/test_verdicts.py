from functools import partial

import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.simulations import FALSE_PROMISES, mean_of, share_confident
from engine.ml.evaluation.verdicts import (
    _bound,
    _running_errors,
    _running_takings,
    error_bound,
    examples_needed,
    fit_class_thresholds,
    fit_thresholds,
    groups_needed,
    lowest_threshold,
)
from engine.ml.heads.predictions import Predictions


def answers(count, seed, wrong_below=0.0):
    """Half of those under a reliability of `wrong_below` are wrong."""
    rng = np.random.default_rng(seed)
    predictions = Predictions(np.zeros((count, 2)), rng.random(count), rng.random(count))
    right = (predictions.reliability > wrong_below) | (rng.random(count) < 0.5)
    return predictions, right, np.arange(count)


def test_the_bound_is_clopper_and_pearsons_over_groups():
    exact = binomtest(3, 100, alternative="less").proportion_ci().high
    for films in (1, 5):
        groups = np.arange(100).repeat(films)
        assert error_bound(groups < 3, groups) == pytest.approx(exact)
    assert error_bound(np.ones(4, bool), np.arange(4)) == 1


def test_the_running_rates_give_the_bound_of_each_number_of_answers():
    rng = np.random.default_rng(0)
    marked, groups, ranked = rng.random(90) < 0.3, rng.integers(0, 40, 90), rng.permutation(90)
    errors = zip(*_running_errors(marked[ranked], groups[ranked]), strict=True)
    takings = zip(*_running_takings(marked, groups, ranked), strict=True)
    for count, (erred, taken) in enumerate(zip(errors, takings, strict=True), start=1):
        accepted = np.isin(np.arange(90), ranked[:count])
        assert _bound(*erred, 0.05) == error_bound(marked[accepted], groups[accepted])
        assert _bound(*taken, 0.05) == error_bound(accepted[marked], groups[marked])


def test_one_mistake_among_122_objects_on_44_photos_is_one_in_44():
    assert error_bound(np.arange(122) == 0, np.arange(122) % 44) == pytest.approx(0.103, abs=1e-3)


@pytest.mark.parametrize("name", FALSE_PROMISES)
def test_a_threshold_seldom_breaks_the_error_rate(name):
    assert mean_of(FALSE_PROMISES[name], 200) <= 0.05


def test_most_answers_of_a_good_model_are_confident_in_spite_of_some_wrong_labels():
    assert mean_of(partial(share_confident, 1000, 0.01), 20) > 0.75


def test_copies_of_too_few_photos_earn_no_threshold():
    def threshold(photos):
        groups = np.arange(photos).repeat(10)
        return lowest_threshold(np.ones(len(groups)), groups < 0, groups, 0.05)

    assert (groups_needed(0.05), threshold(58), threshold(59)) == (59, None, 1)


def test_one_wrong_label_among_the_surest_answers_does_not_lose_the_threshold():
    assert lowest_threshold(np.linspace(1, 0, 150), np.arange(150) == 0, np.arange(150), 0.05) == 0


@pytest.mark.parametrize(("positives", "granted"), [(71, False), (72, True)])
def test_negatives_are_confident_once_enough_positives_were_all_found(positives, granted):
    labels = np.repeat([0, 1], [2000, positives])
    score = np.abs(labels - np.random.default_rng(0).uniform(0, 0.4, len(labels)))
    predictions = Predictions.by_margin(np.column_stack([1 - score, score]))
    thresholds = fit_class_thresholds(predictions, labels, np.arange(len(labels)), 0.05)
    assert set(thresholds.confident(predictions)) == {granted}


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.1])
def test_too_few_examples_give_no_thresholds_however_right_they_are(rate):
    assert fit_thresholds(*answers(examples_needed(rate) - 3, 0), rate) is None
    assert fit_thresholds(*answers(examples_needed(rate) + 3, 0), rate) is not None


def test_the_chosen_error_rate_holds_on_new_answers():
    fresh, right, _ = answers(20_000, 99, 0.4)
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
    groups = np.arange(len(labels))
    pooled = fit_thresholds(predictions, predictions.predicted == labels, groups, 0.05)
    assert pooled.confident(predictions)[missed].sum() > 15
    by_class = fit_class_thresholds(predictions, labels, groups, 0.05)
    assert not by_class.confident(predictions)[missed].any()
