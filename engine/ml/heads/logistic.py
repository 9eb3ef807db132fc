"""Multinomial logistic regression that reports its loss at every step.

It minimises what scikit-learn's LogisticRegression does, which offers no learning curve.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from engine.ml.arrays import Floats, Ints

MAX_STEPS = 300


@dataclass(frozen=True)
class LogisticHead:
    weight: Floats  # (features, classes), for features as they come: the scaling is folded in
    bias: Floats  # (classes,)

    def log_scores(self, features: Floats) -> Floats:
        return np.asarray(log_softmax(features @ self.weight + self.bias, axis=1))

    def scores(self, features: Floats) -> Floats:
        """(objects, classes), each row summing to 1."""
        return np.exp(self.log_scores(features))

    def loss(self, features: Floats, labels: Ints, *, balanced: bool) -> float:
        own = self.log_scores(features)[np.arange(len(labels)), labels]
        return float(-np.average(own, weights=_object_weights(labels, balanced)))


def fit_logistic(
    features: Floats,
    labels: Ints,
    n_classes: int,
    *,
    penalty: float,
    balanced: bool,
    on_step: Callable[[LogisticHead], None] | None = None,
) -> LogisticHead:
    """Fit to (objects, features). `penalty` is 1/C, and `balanced` weighs classes alike.

    Features are centred, and share one scale: scaling each by its own spread would magnify the
    ones that hold only noise.
    """
    centre = features.mean(axis=0, dtype=np.float64)
    scale = np.sqrt(features.var(axis=0, dtype=np.float64).mean()) or 1
    inputs = (features - centre) / scale
    targets = np.eye(n_classes)[labels]
    weights = _object_weights(labels, balanced)[:, None]

    def unpack(parameters: Floats) -> tuple[Floats, Floats]:
        matrix = parameters.reshape(-1, n_classes)
        return matrix[:-1], matrix[-1]

    def objective(parameters: Floats) -> tuple[float, Floats]:
        weight, bias = unpack(parameters)
        log_scores = log_softmax(inputs @ weight + bias, axis=1)
        loss = -(weights * targets * log_scores).sum() + penalty / 2 * (weight**2).sum()
        residuals = weights * (np.exp(log_scores) - targets)
        gradient = np.vstack([inputs.T @ residuals + penalty * weight, residuals.sum(axis=0)])
        return loss / len(labels), gradient.ravel() / len(labels)

    def head(parameters: Floats) -> LogisticHead:
        weight, bias = unpack(parameters)
        return LogisticHead(weight / scale, bias - centre / scale @ weight)

    # On matrices this small, more threads are several times slower.
    with threadpool_limits(1, "blas"):
        solution = minimize(
            objective,
            np.zeros((features.shape[1] + 1) * n_classes),
            jac=True,
            method="L-BFGS-B",
            callback=(lambda parameters: on_step(head(parameters))) if on_step else None,
            options={"maxiter": MAX_STEPS},
        )
    return head(solution.x)


def _object_weights(labels: Ints, balanced: bool) -> Floats:
    """Weigh the objects, to a mean of 1 so that the penalty means the same either way."""
    if not balanced:
        return np.ones(len(labels))
    weights = 1 / np.bincount(labels)[labels]
    return np.asarray(weights / weights.mean())
