"""Adapts a logistic head to another hospital, from a few dozen of its films."""

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.heads.components import fit_components
from engine.ml.heads.logistic import LogisticHead, fit_logistic


def spread_over_scores(scores: Floats, count: int) -> Ints:
    """Pick `count` rows at even steps through each predicted class, from least to most sure.

    The doubtful films alone would misplace the threshold, and leave only easy ones to test on.
    """
    ranked = np.lexsort((scores.max(axis=1), scores.argmax(axis=1)))
    steps = (np.arange(count) + 0.5) * len(ranked) / count
    return np.asarray(ranked[steps.astype(int)])


def adapted_head(
    head: LogisticHead, features: Floats, labels: Ints, *, penalty: float, block: int
) -> LogisticHead:
    """Add a head that is fitted to local films, and put the threshold midway between their classes.

    It needs nothing of the films that taught `head`, which may be at another hospital.
    """
    components = fit_components(features, block)
    fitted = fit_logistic(
        components.of(features), labels, len(head.bias), penalty=penalty, balanced=True
    )
    weight = head.weight + components.unfolded(fitted).weight
    middle = np.mean([features[labels == each].mean(axis=0) for each in np.unique(labels)], axis=0)
    return LogisticHead(weight, -middle @ weight)
