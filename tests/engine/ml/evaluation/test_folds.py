import numpy as np
import pytest

from engine.ml.evaluation.folds import UNPLACED, assign_folds
from engine.ml.evaluation.groups import connect


def patients(seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(300), rng.integers(1, 5, 300))
    return (rng.random(len(groups)) < 0.1).astype(int), groups


def test_links_chain_into_one_group():
    links = {
        1: ["ann", "pixels a"],
        2: ["bob", "pixels a"],
        3: ["bob", "pixels b"],
        4: ["pixels c"],
    }
    pairs = [(image, key) for image, keys in links.items() for key in keys]
    assert connect(links, pairs) == {1: 1, 2: 1, 3: 1, 4: 4}


@pytest.mark.parametrize("seed", range(5))
def test_films_of_one_patient_share_a_fold_and_each_fold_gets_its_share_of_each_class(seed):
    labels, groups = patients(seed)
    folds = assign_folds(labels, groups, 5, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in set(groups))
    for label in (0, 1):
        held = np.bincount(folds[labels == label])[1:]
        assert len(held) == 5
        assert np.ptp(held) <= 3


def test_five_photos_of_a_class_go_one_to_each_fold():
    labels = np.repeat(np.arange(8), 5)
    folds = assign_folds(labels, np.arange(40), 5, 0)
    assert all(sorted(folds[labels == label]) == [1, 2, 3, 4, 5] for label in range(8))


def test_the_seed_alone_decides():
    labels, groups = patients(0)
    assert np.array_equal(assign_folds(labels, groups, 5, 1), assign_folds(labels, groups, 5, 1))
    assert not np.array_equal(
        assign_folds(labels, groups, 5, 1), assign_folds(labels, groups, 5, 2)
    )


def test_new_images_and_label_fixes_leave_the_others_in_their_folds():
    labels, groups = patients(0)
    old = groups < 250
    earlier = np.full(len(labels), UNPLACED)
    earlier[old] = assign_folds(labels[old], groups[old], 5, 0)
    labels[:10] = 1 - labels[:10]
    folds = assign_folds(labels, groups, 5, 0, earlier)
    assert np.array_equal(folds[old], earlier[old])
    assert set(folds[~old]) <= {1, 2, 3, 4, 5}


def test_a_group_that_now_spans_two_folds_is_brought_together():
    earlier = np.tile([1, 2, 3, 4, 5], 10)
    groups = np.arange(50)
    groups[1] = 0
    folds = assign_folds(np.repeat([0, 1], 25), groups, 5, 0, earlier)
    assert folds[0] == folds[1]


def test_folds_that_hold_a_whole_class_are_dealt_anew():
    earlier = np.tile([1, 2, 3, 4, 5], 5)
    labels = (earlier == 1).astype(int)
    assert sorted(assign_folds(labels, np.arange(25), 5, 0, earlier)[labels == 1]) == [
        1,
        2,
        3,
        4,
        5,
    ]
