"""Scores of a set of answers. What cannot be measured is None, never 0."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.weighted import ranking_figures


@dataclass(frozen=True)
class ClassScores:
    """One class against all the others."""

    count: int
    found: int
    false_alarms: int
    accuracy: float  # of the answers "this class" and "not this class"
    precision: float | None
    recall: float | None
    f1: float | None
    auroc: float | None
    auprc: float | None


@dataclass(frozen=True)
class Scores:
    count: int
    correct: int
    accuracy: float
    balanced_accuracy: float | None  # mean recall of the classes that occur, if two do
    confusion: list[list[int]]  # a row for each label, a column for each answer
    classes: list[ClassScores]


@dataclass(frozen=True)
class Spread:
    median: float
    lower_quartile: float
    upper_quartile: float
    iqr: float


def score(labels: Ints, predicted: Ints, n_classes: int, scores: Floats | None = None) -> Scores:
    """Score the answers. The AUROC and AUPRC need `scores`, which is (objects, classes)."""
    confusion = np.zeros((n_classes, n_classes), dtype=int)
    np.add.at(confusion, (labels, predicted), 1)
    classes = [
        _class_scores(labels == c, predicted == c, None if scores is None else scores[:, c])
        for c in range(n_classes)
    ]
    correct = int(confusion.trace())
    recalls = [c.recall for c in classes if c.recall is not None]
    balanced = float(np.mean(recalls)) if len(recalls) > 1 else None
    return Scores(
        len(labels), correct, correct / len(labels), balanced, confusion.tolist(), classes
    )


def spread(values: Sequence[float]) -> Spread:
    lower, median, upper = (float(value) for value in np.percentile(values, [25, 50, 75]))
    return Spread(median, lower, upper, upper - lower)


def _class_scores(truth: np.ndarray, answer: np.ndarray, scores: Floats | None) -> ClassScores:
    count, called, found = int(truth.sum()), int(answer.sum()), int((truth & answer).sum())
    # With only one side, precision and F1 would be flawless or hopeless whatever the model did.
    both, auroc, auprc = 0 < count < len(truth), None, None
    if scores is not None and both:
        (auroc,), (auprc,) = (each.tolist() for each in ranking_figures(truth, scores))
    return ClassScores(
        count=count,
        found=found,
        false_alarms=called - found,
        accuracy=float((truth == answer).mean()),
        precision=found / called if called and both else None,
        recall=found / count if count else None,
        f1=2 * found / (count + called) if both else None,
        auroc=auroc,
        auprc=auprc,
    )


def class_f1(labels: Ints, predicted: Ints, n_classes: int) -> Floats:
    """Compute each class's F1, for choosing between models. 0 if it never occurs."""
    found, present, called = (
        np.bincount(rows, minlength=n_classes)
        for rows in (labels[labels == predicted], labels, predicted)
    )
    return np.asarray(2 * found / np.maximum(present + called, 1))


def macro_f1(labels: Ints, predicted: Ints, n_classes: int) -> float:
    return float(class_f1(labels, predicted, n_classes).mean())
