"""Picks thresholds between a class and the rest, and traces the curves over all thresholds."""

from dataclasses import dataclass

import numpy as np

from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.metrics import class_f1
from engine.ml.evaluation.weighted import tally

USUAL_THRESHOLD = 0.5
THRESHOLDS_TRIED = np.linspace(0.02, 0.98, 49)
CALIBRATION_BINS = 10
POINTS_A_LINE = 400
TINY = 1e-12


@dataclass(frozen=True)
class Line:
    x: list[float]
    y: list[float]


@dataclass(frozen=True)
class CalibrationBin:
    """The objects with scores in one tenth of the range."""

    place: int
    count: int
    mean_score: float
    share_positive: float


def one_vs_best_score(scores: Floats, label: int) -> Floats:
    """Weigh a class's score against its strongest rival's. Above one half, it is the answer.

    With two classes, that is simply its score.
    """
    rival = np.delete(scores, label, axis=1).max(axis=1)
    return np.asarray(scores[:, label] / (scores[:, label] + rival))


def shift_threshold(scores: Floats, label: int, threshold: float) -> Floats:
    """Rescale scores so that the class wins where `one_vs_best_score` was above `threshold`."""
    factors = np.ones(scores.shape[1])
    factors[label] = (1 - threshold + TINY) / (threshold + TINY)
    return np.asarray(scores * factors / (scores @ factors)[:, None])


def thresholds_by_sensitivity(scores: Floats, labels: Ints, label: int) -> list[float]:
    """List, for 0 to 100 percent, the highest threshold that finds that much of the class."""
    own = np.sort(one_vs_best_score(scores[labels == label], label))[::-1]
    needed = -(-np.arange(101) * len(own) // 100)
    return (own[(needed - 1).clip(0)] * (1 - 1e-9)).tolist() if len(own) else []


def best_f1_tilts(scores: Floats, labels: Ints, positive: int | None) -> list[tuple[int, float]]:
    """Find the threshold of best F1 for the positive class, or else for each class in turn."""
    n_classes = scores.shape[1]
    in_focus = list(range(n_classes)) if positive is None else [positive]
    tilts = []
    for label in in_focus:
        f1s = [
            class_f1(labels, shift_threshold(scores, label, each).argmax(axis=1), n_classes)[
                in_focus
            ].mean()
            for each in THRESHOLDS_TRIED
        ]
        best = np.lexsort((np.abs(THRESHOLDS_TRIED - USUAL_THRESHOLD), -np.array(f1s)))[0]
        tilts.append((label, float(THRESHOLDS_TRIED[best])))
        scores = shift_threshold(scores, *tilts[-1])
    return tilts


def roc_line(truth: np.ndarray, scores: Floats) -> Line:
    """Trace sensitivity against false alarms. There must be objects of both kinds."""
    found, alarms = _steps(truth, scores)
    return Line([0, *(alarms / alarms[-1]).tolist()], [0, *(found / found[-1]).tolist()])


def precision_line(truth: np.ndarray, scores: Floats) -> Line:
    """Trace precision against sensitivity."""
    found, alarms = _steps(truth, scores)
    return Line((found / found[-1]).tolist(), (found / (found + alarms)).tolist())


def _steps(truth: np.ndarray, scores: Floats) -> tuple[Floats, Floats]:
    """Count the positives found and the false alarms, as the threshold falls."""
    ill, well = (each[0].cumsum() for each in tally(truth, scores))
    drawn = np.unique(np.linspace(0, len(ill) - 1, POINTS_A_LINE).round().astype(int))
    return ill[drawn], well[drawn]


def calibration_places(scores: Floats) -> Ints:
    return (scores * CALIBRATION_BINS).astype(int).clip(max=CALIBRATION_BINS - 1)


def calibration(truth: np.ndarray, scores: Floats) -> list[CalibrationBin]:
    places = calibration_places(scores)
    return [
        CalibrationBin(
            int(place), int(rows.sum()), float(scores[rows].mean()), float(truth[rows].mean())
        )
        for place in np.unique(places)
        for rows in [places == place]
    ]
