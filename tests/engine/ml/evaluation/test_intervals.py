from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from engine.ml.evaluation.folds import assign_folds
from engine.ml.evaluation.intervals import Estimate, differences, estimate_within, estimates
from engine.ml.evaluation.weighted import LabelledPredictions, weighted_figures
from engine.ml.heads.logistic import fit_logistic


def answers(seed, count=300, lead=1.5, group_size=1):
    rng = np.random.default_rng(seed)
    labels = (rng.random(count) < 0.3).astype(int)
    score = (1 / (1 + np.exp(lead / 2 - lead * labels - rng.normal(size=count)))).round(2)
    labels, score = labels.repeat(group_size), score.repeat(group_size)
    groups = np.arange(count).repeat(group_size)
    return LabelledPredictions(
        labels, (score > 0.5).astype(int), np.column_stack([1 - score, score]), groups
    )


def test_weighted_figures_agree_with_scikit_learn_ties_included():
    given, weights = answers(0), np.random.default_rng(0).integers(0, 4, 300).astype(float)
    ours = {name: each[0] for name, each in weighted_figures(given, 1, weights[None]).items()}
    called, ranked = (given.labels, given.predicted), (given.labels, given.scores[:, 1])
    by = {"sample_weight": weights}
    assert ours == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(*called, **by),
            "balanced_accuracy": metrics.balanced_accuracy_score(*called, **by),
            "sensitivity": metrics.recall_score(*called, **by),
            "specificity": metrics.recall_score(*called, pos_label=0, **by),
            "precision": metrics.precision_score(*called, **by),
            "npv": metrics.precision_score(*called, pos_label=0, **by),
            "f1": metrics.f1_score(*called, **by),
            "mcc": metrics.matthews_corrcoef(*called, **by),
            "auroc": metrics.roc_auc_score(*ranked, **by),
            "auprc": metrics.average_precision_score(*ranked, **by),
        }
    )


def test_more_films_of_the_same_patients_do_not_narrow_an_interval():
    once, fivefold = (estimates(answers(0, 100, group_size=n), 1)["auroc"] for n in (1, 5))
    assert (fivefold.low, fivefold.high) == pytest.approx((once.low, once.high))


def test_an_interval_holds_the_true_figure_about_19_times_in_20():
    truth = weighted_figures(answers(999, 200_000), 1, np.ones((1, 200_000)))["f1"][0]
    found = [estimates(answers(seed, 150), 1)["f1"] for seed in range(60)]
    assert sum(each.low <= truth <= each.high for each in found) >= 52


def test_few_positive_patients_get_no_interval_however_many_negatives_there_are():
    given = answers(0)
    found = estimates(given[(given.labels == 0) | (given.labels.cumsum() < 10)], 1)
    assert (found["sensitivity"].low, found["auroc"].low) == (None, None)
    assert found["specificity"].low is not None


def test_what_cannot_be_measured_is_none_and_a_flawless_result_is_not_certain():
    given = answers(0)
    found = estimates(replace(given, predicted=given.labels)[given.labels == 0][:20], 1)
    assert [found[name] for name in ("sensitivity", "f1", "mcc", "auroc", "auprc")] == [
        Estimate()
    ] * 5
    assert found["specificity"] == Estimate(
        1, pytest.approx(0.8316, abs=1e-4), 1
    )  # Clopper-Pearson


def test_a_score_that_only_knows_the_source_is_a_coin_toss_within_it():
    sources = np.repeat([0, 1, 2], 40)
    truth = np.concatenate([np.zeros(40, bool), np.arange(40) < 10, np.arange(40) < 30])
    groups = np.arange(120)
    assert estimate_within(truth, sources * 1.0, 0 * sources, groups).value > 0.85
    assert estimate_within(truth, sources * 1.0, sources, groups).value == 0.5
    assert estimate_within(sources == 2, sources * 1.0, sources, groups) == Estimate()


def test_four_objects_that_turn_the_same_way_are_noise_and_twenty_are_not():
    given = answers(0)

    def mended(count):
        predicted = given.predicted.copy()
        rows = np.flatnonzero(predicted != given.labels)[:count]
        predicted[rows] = given.labels[rows]
        return differences(given, replace(given, predicted=predicted), None)["accuracy"]

    assert (mended(4).beyond_noise, mended(20).beyond_noise) == (False, True)
    assert mended(20).change.value == pytest.approx(20 / 300)


def test_two_runs_of_one_recipe_are_seldom_called_different():
    rng = np.random.default_rng(0)
    labels, groups = (rng.random(120) < 0.3).astype(int).repeat(2), np.arange(120).repeat(2)
    features = rng.normal(size=(120, 20)).repeat(2, axis=0) + rng.normal(size=(240, 20))
    features += 0.5 * labels[:, None]

    def run(seed):
        folds, scores = assign_folds(labels, groups, 5, seed), np.zeros((240, 2))
        for held in (folds == fold for fold in range(1, 6)):
            head = fit_logistic(features[~held], labels[~held], 2, penalty=1, balanced=True)
            scores[held] = head.scores(features[held])
        return LabelledPredictions(labels, scores.argmax(axis=1), scores, groups)

    called = [differences(run(2 * n), run(2 * n + 1), 1)["f1"].beyond_noise for n in range(40)]
    assert sum(called) <= 2
