from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom, binomtest
from sklearn import metrics

from benchmarks.simulations import coverage
from engine.ml.evaluation import intervals, weighted
from engine.ml.evaluation.differences import differences
from engine.ml.evaluation.folds import assign_folds
from engine.ml.evaluation.intervals import Estimate, estimate_kappa, estimate_within, estimates
from engine.ml.evaluation.weighted import LabelledPredictions, Weights, weighted_figures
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
    figures = weighted_figures(given, Weights(weights[:, None], given.groups), 1)
    ours = {name: each[0] for name, each in figures.items()}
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


def test_bundled_groups_and_a_coarse_ranking_give_the_same_intervals(monkeypatch):
    given = answers(0, 4000, group_size=2)
    given = replace(given, scores=given.scores + np.random.default_rng(0).random((8000, 1)) / 100)
    quick = estimates(given, 1)
    monkeypatch.setattr(intervals, "MOST_GROUPS", 4000)
    monkeypatch.setattr(weighted, "MOST_STEPS", 8000)
    for name, exact in estimates(given, 1).items():
        ends = pytest.approx((exact.low, exact.high), abs=0.1 * (exact.high - exact.low))
        assert (quick[name].value, (quick[name].low, quick[name].high)) == (exact.value, ends)


def scored(found, positives, negatives=0, films=1):
    """The first `found` of the positive patients' films are right, and every negative."""
    labels = np.repeat([1, 0], [positives * films, negatives * films])
    predicted = (np.arange(len(labels)) < found).astype(int)
    groups = np.arange(len(labels)) // films
    return LabelledPredictions(labels, predicted, np.eye(2)[predicted], groups)


@pytest.mark.parametrize("positives", [10, 20, 30, 50])
def test_a_share_of_independent_films_has_clopper_and_pearsons_interval_and_coverage(positives):
    counts, rates = np.arange(positives + 1), np.linspace(0.5, 0.999, 100)[:, None]
    found = [estimates(scored(count, positives), 1)["sensitivity"] for count in counts]
    ends = np.array([(each.low, each.high) for each in found])
    exact = np.array([binomtest(count, positives).proportion_ci() for count in counts])
    assert ends == pytest.approx(exact, abs=0.03)
    held = (ends[:, 0] <= rates) & (rates <= ends[:, 1])
    assert (binom.pmf(counts, positives, rates) * held).sum(axis=1).min() >= 0.93


@pytest.mark.parametrize(("positives", "recall"), [(10, 0.7), (10, 0.98), (30, 0.9), (30, 0.98)])
def test_every_interval_holds_the_true_figure_though_a_patients_films_err_together(
    positives, recall
):
    covered = coverage(positives, recall, most_films=5, repeats=50)
    assert len(covered) == 10
    assert min(covered.values()) >= 0.93


@pytest.mark.parametrize("films", [1, 5])
def test_one_more_mistake_never_raises_a_lower_bound(films):
    flawless, flawed = (estimates(scored(30 * films - n, 30, 60, films), 1) for n in (0, 1))
    assert flawless["sensitivity"].low > flawed["sensitivity"].low
    assert [name for name in flawless if flawless[name].low < flawed[name].low - 1e-9] == []


def test_three_positives_among_200_leave_the_balanced_accuracy_in_doubt():
    assert estimates(scored(3, 3, 197), None)["balanced_accuracy"].low < 0.7
    assert estimates(scored(3, 3, 197), 1)["balanced_accuracy"] == Estimate(1)


@pytest.mark.parametrize(("label", "only"), [(1, "sensitivity"), (0, "specificity")])
def test_films_of_one_class_measure_only_how_many_of_it_are_found(label, only):
    given = answers(0)
    found = estimates(given[given.labels == label], 1)
    assert {name for name, each in found.items() if each != Estimate()} == {"accuracy", only}


def test_kappa_agrees_with_scikit_learn_and_two_labels_prove_nothing():
    given = answers(0)
    found = estimate_kappa(7 * given.labels, 7 * given.predicted, given.groups)
    assert found.value == pytest.approx(metrics.cohen_kappa_score(given.labels, given.predicted))
    assert found.high - found.low == pytest.approx(0.2, abs=0.03)  # 1.96 standard errors of 0.05
    two = estimate_kappa(np.array([4, 9]), np.array([4, 9]), np.arange(2))
    assert (two.value, two.low < 0.1, two.high) == (1, True, 1)
    assert estimate_kappa(np.array([4, 4]), np.array([4, 4]), np.arange(2)) == Estimate()


def test_few_positive_patients_get_no_interval_however_many_negatives_there_are():
    given = answers(0)
    found = estimates(given[(given.labels == 0) | (given.labels.cumsum() < 10)], 1)
    assert (found["sensitivity"].low, found["auroc"].low) == (None, None)
    assert found["specificity"].low is not None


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
