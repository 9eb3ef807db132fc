import numpy as np

from engine.ml.heads.prototypes import ItemHead, PrototypeHead, fit_prototypes


def test_what_varies_within_a_class_counts_for_little():
    rng = np.random.default_rng(0)
    labels = np.arange(40) % 2
    features = rng.normal(0, 0.01, (40, 50))
    features[:, 0] += 0.7 * labels + rng.normal(0, 1, 40)  # the light, which also differs by chance
    features[:, 1] += 0.5 * labels
    query = np.zeros((1, 50))
    query[0, 0] = 4  # of the first class, in odd light
    plain = [np.linalg.norm(query - features[labels == c].mean(axis=0)) for c in (0, 1)]
    assert np.argmin(plain) == 1
    assert fit_prototypes(features, labels, 2, [(50, 1)]).predict(query).predicted == 0


def test_a_block_that_is_missing_counts_as_average():
    features = np.array([[0.0, np.nan], [0.1, np.nan], [1, np.nan], [1.1, np.nan]])
    predictions = fit_prototypes(features, np.array([0, 0, 1, 1]), 2, [(1, 1), (1, 1)]).predict(
        np.array([[0.3, 7], [0.9, np.nan]])
    )
    assert predictions.predicted.tolist() == [0, 1]
    assert np.allclose(predictions.reliability, [1 - 0.25 / 0.75, 1 - 0.15 / 0.85])


def plain_head(prototypes):
    width = len(prototypes[0])
    nothing = np.zeros((0, width))
    return PrototypeHead(
        np.zeros(width), np.ones(width), nothing, np.zeros(0), np.array(prototypes)
    )


def test_a_class_near_the_middle_does_not_collect_what_has_drifted():
    head = plain_head([[1.0, 0], [-0.1, 0.55], [-0.9, -0.55]])
    faded = np.array([[0.3, 0.02]])  # of the first class, with little left of its likeness
    assert head.predict(faded).predicted == 1
    assert head.evened().predict(faded).predicted == 0


def test_details_name_an_item_and_only_the_whole_view_vouches_for_it():
    head = ItemHead(plain_head([[0.0], [1]]), plain_head([[0.0, 0], [1, 3]]))
    predictions = head.predict(np.array([[0.8, 3], [0.4, 3]]))
    assert predictions.predicted.tolist() == [1, 1]
    assert np.allclose(predictions.reliability, [1 - 0.2 / 0.8, 0])
