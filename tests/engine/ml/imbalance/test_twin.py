from math import tanh

import numpy as np
import pytest

from engine.ml.imbalance.twin import Schedule, Twin, fit_twin, twin_loss


def test_the_loss_takes_the_nearest_plane_with_its_sign():
    # Two objects, of classes 0 and 1, under two networks of two planes each.
    outputs = np.array([[[0.5, -0.2], [-0.4, 3.0]], [[2.0, 1.0], [0.3, -0.9]]])
    by_hand = (0.2**2 + (1 - tanh(-0.4)) ** 2 + 0.3**2 + (1 - tanh(1.0)) ** 2) / 2
    loss, _ = twin_loss(outputs, np.array([0, 1]), np.array([0.5, 0.5]))
    assert loss == pytest.approx(by_hand)


def test_a_rare_class_weighs_as_much_as_a_common_one():
    outputs = np.random.default_rng(0).normal(size=(2, 2, 4))
    rows = [0] * 9 + [1]
    even, _ = twin_loss(outputs, np.array([0, 1]), np.array([0.5, 0.5]))
    skewed, _ = twin_loss(outputs[:, rows], np.array(rows), np.array([0.9, 0.1]))
    assert skewed == pytest.approx(even)


def test_the_answer_goes_by_distance_and_not_by_the_size_of_a_planes_output():
    twin = Twin(1, 2, [], 1)
    twin.weights[0][:, 0, 0] = 100, 1  # planes at 0 and at 10, the first with far more weight
    twin.biases[0][:, 0, 0] = 0, -10
    assert twin.scores(np.array([[2.0]]))[0] == pytest.approx([0.8, 0.2])


def test_a_step_goes_down_the_slope_that_small_nudges_measure():
    rng, twin = np.random.default_rng(0), Twin(3, 3, [4, 2], 2)
    points, labels, shares = rng.normal(size=(6, 3)), np.arange(6) % 3, np.array([0.5, 0.3, 0.2])
    parameters, measured = [*twin.weights, *twin.biases], []
    for each in parameters:
        each[...] = rng.normal(size=each.shape)
    before = np.concatenate(parameters, axis=None)
    for each in parameters:
        for place, value in np.ndenumerate(each.copy()):
            losses = []
            for nudge in (1e-3, -1e-3, 0):
                each[place] = value + nudge
                losses.append(twin_loss(twin.outputs(points), labels, shares)[0])
            measured.append((losses[0] - losses[1]) / 2e-3)
    twin.descend(points, labels, shares, rate=1)
    assert before - np.concatenate(parameters, axis=None) == pytest.approx(measured, abs=2e-3)


def stripes(seed):
    """Class 1 lies in two upright stripes, with class 0 between them. One line cannot hold both."""
    rng = np.random.default_rng(seed)
    across = np.repeat([-2.0, 0.0, 0.0, 2.0], 50)
    points = np.column_stack([across + rng.normal(0, 0.1, 200), rng.normal(0, 1, 200)])
    return points, (across != 0).astype(int)


def test_two_planes_separate_a_class_of_two_clusters_that_one_plane_cannot():
    def best_accuracy(planes):
        points, labels = stripes(2)
        twins = (
            fit_twin(Twin(2, 2, [], planes), stripes(0), stripes(1), Schedule(0.1, 50, 60), seed)
            for seed in range(4)
        )
        return max((twin.scores(points).argmax(axis=1) == labels).mean() for twin in twins)

    assert best_accuracy(1) < 0.85
    assert best_accuracy(2) > 0.97


def test_it_keeps_the_weights_of_its_best_epoch():
    points, labels = stripes(0)
    against = (points, 1 - labels)  # so that learning only makes validation worse

    def f1_after(epochs):
        twin = fit_twin(Twin(2, 2, [8], 2), (points, labels), against, Schedule(0.1, 50, epochs), 0)
        return (twin.scores(points).argmax(axis=1) == against[1]).mean()

    assert f1_after(60) >= f1_after(1) > 0.1
