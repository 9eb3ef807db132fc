"""Multinomial logistic regression that reports its loss at every step.

It minimises what scikit-learn's LogisticRegression does, which offers no learning curve.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from engine.ml.arrays import Floats, Ints
from engine.ml.threads import one_thread

MAX_STEPS = 300
LEVEL_BELOW = 5e-5  # the slope at which a fit ends


@dataclass(frozen=True)
class LogisticHead:
    weight: Floats  # (features, classes), for features as they come: the scaling is folded in
    bias: Floats  # (classes,)

    def log_scores(self, features: Floats) -> Floats:
        return _log_softmax(features @ self.weight + self.bias, axis=1)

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
    centre = features.mean(axis=0, dtype=np.float64).astype(np.result_type(features, np.float32))
    inputs, count = features - centre, len(labels)
    variances = np.einsum("ij,ij->j", inputs, inputs).astype(np.float64) / count
    shrinkage = penalty * (variances.mean() or 1) / count
    targets = labels == np.arange(n_classes)[:, None]
    shares = _object_weights(labels, balanced) / count
    # Only differences between classes matter, so two classes need one row of parameters.
    contrasts = scipy.linalg.helmert(n_classes)
    # In these units the loss curves about alike along each feature, which saves most of the steps.
    curvature = np.append(variances + 2 * n_classes * shrinkage, 1) / (2 * n_classes)
    units = 1 / np.sqrt(np.where(curvature > 0, curvature, 1))

    def unpack(parameters: Floats) -> tuple[Floats, Floats]:
        matrix = parameters.reshape(n_classes - 1, -1) * units
        return matrix[:, :-1], matrix[:, -1:]

    def objective(parameters: Floats) -> tuple[float, Floats]:
        weight, bias = unpack(parameters)
        logits = contrasts.T @ (weight.astype(inputs.dtype) @ inputs.T + bias)
        log_scores = _log_softmax(logits, axis=0)
        loss = -(log_scores * targets).sum(axis=0) @ shares + shrinkage / 2 * (weight**2).sum()
        residuals = contrasts @ ((np.exp(log_scores) - targets) * shares)
        slopes = residuals.astype(inputs.dtype) @ inputs + shrinkage * weight
        return loss, (np.column_stack([slopes, residuals.sum(axis=1)]) * units).ravel()

    def head(parameters: Floats) -> LogisticHead:
        weight, bias = (each.T @ contrasts for each in unpack(parameters))
        weight = weight.astype(inputs.dtype)  # or each use would widen the features
        return LogisticHead(weight, bias[0] - centre @ weight)

    with one_thread():
        solution = scipy.optimize.minimize(
            objective,
            np.zeros((n_classes - 1) * len(units)),
            jac=True,
            method="L-BFGS-B",
            callback=(lambda parameters: on_step(head(parameters))) if on_step else None,
            options={"maxiter": MAX_STEPS, "gtol": LEVEL_BELOW},
        )
    return head(solution.x)


def _log_softmax(logits: Floats, axis: int) -> Floats:
    """As scipy's, whose loading would delay every prediction."""
    shifted = logits - logits.max(axis=axis, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=axis, keepdims=True)))


def _object_weights(labels: Ints, balanced: bool) -> Floats:
    """Weigh the objects, to a mean of 1 so that the penalty means the same either way."""
    if not balanced:
        return np.ones(len(labels))
    weights = 1 / np.bincount(labels)[labels]
    return np.asarray(weights / weights.mean())
