"""Adapts a logistic head to another hospital, from a few dozen of its films."""

import numpy as np
import scipy

from engine.ml.arrays import Floats, Ints
from engine.ml.heads.components import fit_components
from engine.ml.heads.logistic import LogisticHead, fit_logistic

SHARPNESS = 2  # a penalised head is too unsure, which lets far films sway its threshold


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
    """Add a head that is fitted to local films, and set the threshold anew on them.

    It needs nothing of the films that taught `head`, which may be at another hospital.
    """
    components = fit_components(features, block)
    fitted = fit_logistic(
        components.of(features), labels, len(head.bias), penalty=penalty, balanced=True
    )
    weight = head.weight + components.unfolded(fitted).weight
    return LogisticHead(weight, _balanced_bias(features @ weight, labels))


def _balanced_bias(logits: Floats, labels: Ints) -> Floats:
    """Find the bias of least loss, with classes weighted alike.

    The midpoint of the classes' means would be drawn up by gross cases, and miss the mild ones.
    """
    start = -np.mean([logits[labels == each].mean(axis=0) for each in np.unique(labels)], axis=0)
    sharpened = SHARPNESS * np.eye(len(start))

    def loss(bias: Floats) -> float:
        return LogisticHead(sharpened, SHARPNESS * bias).loss(logits, labels, balanced=True)

    return np.asarray(scipy.optimize.minimize(loss, start).x)
