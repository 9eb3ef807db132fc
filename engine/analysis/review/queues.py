"""What to put before a reviewer, and in which order."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from zlib import crc32

from db.words import Role, Verdict
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import ROLES, PredictionRow, answers_of, mistakes_first
from engine.ml.evaluation.doubts import doubtful_labels

MISTAKES_A_SPOT_CHECK = 4


@dataclass(frozen=True)
class Wanted:
    cell: tuple[int, int] | None = None  # a label and an answer
    label: int | None = None
    fold: int | None = None
    image_id: int | None = None
    source: str | None = None
    verdict: Verdict | None = None

    def admits(self, prediction: PredictionRow) -> bool:
        example = prediction.example
        return (
            self.cell in (None, (prediction.label, prediction.predicted))
            and self.label in (None, prediction.label)
            and self.image_id in (None, example.image_id)
            and self.source in (None, example.detail("source"))
            and self.verdict in (None, prediction.verdict)
        )


def mistake_queue(
    metrics: RunMetrics, evaluation: Evaluation, wanted: Wanted
) -> list[PredictionRow]:
    """Queue the mistakes, surest first, with a right answer after every few.

    Labels that are only checked where the model disagrees come to agree with the model. The right
    answers are drawn by their ids, so that they keep their places as others are settled.
    """
    predictions = evaluation.predictions
    if wanted.fold is not None:
        predictions = [
            p for p in metrics.predictions if (p.split, p.fold) == (evaluation.split, wanted.fold)
        ]
    admitted = mistakes_first([p for p in predictions if wanted.admits(p)])
    if wanted.cell:
        return admitted
    right = sorted(
        (p for p in admitted if p.right),
        key=lambda p: crc32(b"%d %d" % (metrics.run.id, p.example.object_id)),
    )
    queue = []
    for number, mistake in enumerate((p for p in admitted if not p.right), start=1):
        queue.append(mistake)
        if number % MISTAKES_A_SPOT_CHECK == 0 and right:
            queue.append(right.pop())
    return queue


def doubt_queue(metrics: RunMetrics) -> list[PredictionRow]:
    """Queue the teaching objects, with the most doubtful labels first."""
    predictions = metrics.evaluations[-1].predictions  # of outside scores, that is all films
    answers = answers_of(predictions)
    return [predictions[row] for row in doubtful_labels(answers.labels, answers.scores)]


def still_open(queue: Sequence[PredictionRow], settled: Collection[int]) -> list[PredictionRow]:
    return [p for p in queue if p.example.object_id not in settled and p.example.picture_digest]


def votes_on(metrics: RunMetrics, prediction: PredictionRow) -> list[PredictionRow]:
    """List an object's predictions: every model's of a test object, and otherwise one."""
    if ROLES[prediction.split] is Role.TEACH:
        return [prediction]
    return [p for p in metrics.predictions if p.example.object_id == prediction.example.object_id]


def rival_of(prediction: PredictionRow) -> int:
    """Find the class with the highest score, other than the label."""
    others = (place for place in range(len(prediction.scores)) if place != prediction.label)
    return max(others, key=prediction.scores.__getitem__)
