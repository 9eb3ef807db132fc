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
    """The surest mistakes first, with a right answer after every few.

    Labels that are only checked where the model disagrees come to agree with the model. The right
    answers are drawn by their ids, so that they keep their places as others are settled.
    """
    judged = evaluation.predictions
    if wanted.fold is not None:
        judged = [
            j for j in metrics.predictions if (j.split, j.fold) == (evaluation.split, wanted.fold)
        ]
    admitted = mistakes_first([j for j in judged if wanted.admits(j)])
    if wanted.cell:
        return admitted
    right = sorted(
        (j for j in admitted if j.right),
        key=lambda j: crc32(b"%d %d" % (metrics.run.id, j.example.object_id)),
    )
    queue = []
    for number, mistake in enumerate((j for j in admitted if not j.right), start=1):
        queue.append(mistake)
        if number % MISTAKES_A_SPOT_CHECK == 0 and right:
            queue.append(right.pop())
    return queue


def doubt_queue(metrics: RunMetrics) -> list[PredictionRow]:
    """The teaching objects whose labels are the most doubtful first."""
    judged = next(e.predictions for e in metrics.evaluations if ROLES[e.split] is Role.TEACH)
    answers = answers_of(judged)
    return [judged[row] for row in doubtful_labels(answers.labels, answers.scores)]


def still_open(queue: Sequence[PredictionRow], settled: Collection[int]) -> list[PredictionRow]:
    return [j for j in queue if j.example.object_id not in settled and j.example.picture_digest]


def votes_on(metrics: RunMetrics, prediction: PredictionRow) -> list[PredictionRow]:
    """Every model judges a test object. Only the one that had not seen it judges any other."""
    if ROLES[prediction.split] is Role.TEACH:
        return [prediction]
    return [j for j in metrics.predictions if j.example.object_id == prediction.example.object_id]


def rival_of(prediction: PredictionRow) -> int:
    """The class that the model likes best, other than the label."""
    others = (place for place in range(len(prediction.scores)) if place != prediction.label)
    return max(others, key=prediction.scores.__getitem__)
