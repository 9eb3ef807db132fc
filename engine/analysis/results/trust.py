"""How far a run's verdicts can be trusted, and what is left of its score on raw photos."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import select

from db.tables import Prediction
from db.words import FINAL, MaskOrigin, Split, Verdict
from db.workspace import Workspace
from engine.analysis.results.predictions import PredictionRow, PredictionTable
from engine.ml.evaluation.intervals import count_groups
from engine.ml.evaluation.verdicts import accepted_at_each_level, error_bound
from engine.ml.masks.rle import Box
from engine.training.records import RunInfo

MOST_POINTS = 2000  # of the line of errors against the share accepted


@dataclass(frozen=True)
class Trust:
    count: int
    confident: int
    check: int
    unknown: int
    confidently_wrong: int
    confident_groups: int
    error_bound: float | None  # on the share of confident answers that are wrong
    # Accepting answers from the most reliable down: the share accepted, and the error among them.
    accepted: list[float]
    errors: list[float]


@dataclass(frozen=True)
class RawAnswer:
    """One model's answer on a raw photo. A miss has no answer, a false detection no truth."""

    truth: PredictionRow | None
    image_id: int
    fold: int
    box: Box | None
    predicted: int | None
    scores: list[float] | None
    reliability: float | None
    verdict: Verdict | None

    @property
    def right(self) -> bool:
        return self.truth is not None and self.predicted == self.truth.label


@dataclass(frozen=True)
class RawScores:
    count: int
    correct: int
    missed: int
    false_detections: int
    accuracy: float  # a missed object counts as wrong
    accuracy_with_given_masks: float
    ticked: int  # found, named correctly and confident
    wrongly_ticked: int  # confident of a wrong class, or of a false detection


def trust_in(predictions: PredictionTable) -> Trust:
    """Count the verdicts of predictions that each count once, and bound the confident error."""
    confident = predictions[predictions.has_verdict(Verdict.CONFIDENT)]
    wrong, groups = ~confident.right, confident.group_id
    _, counts, errors = accepted_at_each_level(predictions.reliability, predictions.right)
    drawn = np.linspace(0, len(counts) - 1, min(len(counts), MOST_POINTS)).round().astype(int)
    return Trust(
        len(predictions),
        len(confident),
        int(predictions.has_verdict(Verdict.CHECK).sum()),
        int(predictions.has_verdict(Verdict.UNKNOWN).sum()),
        int(wrong.sum()),
        count_groups(groups),
        error_bound(wrong, groups) if confident else None,
        (counts / len(predictions))[drawn].tolist(),
        (errors / counts)[drawn].tolist(),
    )


def load_raw_answers(
    workspace: Workspace, run: RunInfo, predictions: PredictionTable
) -> list[RawAnswer]:
    if not run.settings.get("raw_photos"):
        return []
    truths = {(j.example.object_id, j.fold): j for j in predictions.in_split(Split.TABLE)}
    query = select(Prediction).filter_by(
        run_id=run.id, method=run.main_method, mask_origin=MaskOrigin.AUTOMATIC
    )
    with workspace.db.read() as session:
        return [
            RawAnswer(
                truths[row.object_id, row.fold] if row.object_id else None,
                row.image_id,
                row.fold,
                Box(*row.box) if row.box else None,
                row.predicted,
                row.scores,
                row.reliability,
                row.verdict,
            )
            for row in session.scalars(query.order_by(Prediction.id))
        ]


def score_raw(answers: Sequence[RawAnswer]) -> dict[int, RawScores]:
    """Score each fold's model, and the final one."""
    scores = {}
    for model in dict.fromkeys(answer.fold for answer in answers):
        own = [answer for answer in answers if answer.fold == model]
        given = [answer.truth.right for answer in own if answer.truth]
        count, correct = len(given), sum(answer.right for answer in own)
        missed = sum(answer.predicted is None for answer in own)
        ticks = Counter(answer.right for answer in own if answer.verdict is Verdict.CONFIDENT)
        scores[model] = RawScores(
            count,
            correct,
            missed,
            false_detections=len(own) - count,
            accuracy=correct / count,
            accuracy_with_given_masks=sum(given) / count,
            ticked=ticks[True],
            wrongly_ticked=ticks[False],
        )
    return scores


def wrong_from_raw(answers: Sequence[RawAnswer]) -> tuple[list[PredictionRow], list[PredictionRow]]:
    """List the objects that the search missed, and those that the final model then misnamed."""
    wrong = [(a.truth, a.predicted) for a in answers if a.fold == FINAL and a.truth and not a.right]
    return (
        [replace(truth, predicted=truth.label) for truth, answer in wrong if answer is None],
        [replace(truth, predicted=answer) for truth, answer in wrong if answer is not None],
    )
