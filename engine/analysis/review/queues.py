"""What to put before a reviewer, and in which order."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from db.words import Role, Verdict
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import ROLES, PredictionRow, PredictionTable
from engine.ml.evaluation.doubts import doubtful_labels
from engine.platform.derived import Array

MISTAKES_A_SPOT_CHECK = 4
GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples spread evenly, whatever the ids


@dataclass(frozen=True)
class Wanted:
    cell: tuple[int, int] | None = None  # a label and an answer
    label: int | None = None
    fold: int | None = None
    image_id: int | None = None
    source: str | None = None
    verdict: Verdict | None = None

    def among(self, metrics: RunMetrics, evaluation: Evaluation) -> PredictionTable:
        own = evaluation.predictions
        if self.fold is not None:
            own = metrics.predictions.in_split(evaluation.split)
            own = own[own.fold == self.fold]
        if self.cell:
            own = own.in_cell(*self.cell)
        if self.label is not None:
            own = own[own.label == self.label]
        if self.image_id is not None:
            own = own[own.image_id == self.image_id]
        if self.source is not None:
            names, codes = own.detail("source")
            own = own[np.array([name == self.source for name in names])[codes]]
        return own if self.verdict is None else own[own.has_verdict(self.verdict)]


def mistake_queue(metrics: RunMetrics, evaluation: Evaluation, wanted: Wanted) -> PredictionTable:
    """Queue the mistakes, surest first, with a right answer after every few.

    Labels that are only checked where the model disagrees come to agree with the model. The right
    answers are drawn by their ids, so that they keep their places as others are settled.
    """

    def line_up() -> np.ndarray:
        admitted = wanted.among(metrics, evaluation)
        if wanted.cell:
            return admitted.mistakes_first().row_numbers
        wrong, right = admitted.mistakes(), admitted[admitted.right]
        lots = (right.object_id * GOLDEN_RATIO + metrics.run.id * 2**0.5) % 1
        checks = right[np.argsort(lots)[: len(wrong) // MISTAKES_A_SPOT_CHECK]]
        places = MISTAKES_A_SPOT_CHECK * np.arange(1, len(checks) + 1)
        return np.insert(wrong.row_numbers, places, checks.row_numbers)

    if wanted != Wanted():  # there is no end to the filters, so their queues are not stored
        return metrics.predictions[line_up()]
    return metrics.predictions[metrics.stored(Array, line_up, "queue", evaluation.split)]


def doubt_queue(metrics: RunMetrics) -> PredictionTable:
    """Queue the teaching objects, with the most doubtful labels first."""
    own = metrics.evaluations[-1].predictions  # of outside scores, that is all films
    return own[metrics.stored(Array, lambda: doubtful_labels(own.label, own.scores), "doubts")]


def open_places(queue: PredictionTable, settled: Collection[int]) -> np.ndarray:
    """Find the places in a queue of the objects that are neither settled nor erased."""
    return np.flatnonzero(~np.isin(queue.object_id, list(settled)) & ~queue.erased)


def votes_on(metrics: RunMetrics, prediction: PredictionRow) -> list[PredictionRow]:
    """List an object's predictions: every model's of a test object, and otherwise one."""
    if ROLES[prediction.split] is Role.TEACH:
        return [prediction]
    return list(metrics.predictions[metrics.predictions.object_id == prediction.example.object_id])


def rival_of(prediction: PredictionRow) -> int:
    """Find the class with the highest score, other than the label."""
    others = (place for place in range(len(prediction.scores)) if place != prediction.label)
    return max(others, key=prediction.scores.__getitem__)
