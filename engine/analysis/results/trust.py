"""How far a run's verdicts can be trusted, and what is left of its score on raw photos."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import select

from db.tables import Prediction
from db.words import FINAL, MaskOrigin, Split, Verdict
from db.workspace import Workspace
from engine.analysis.results.predictions import PredictionRow
from engine.basics.wording import counted, percent
from engine.ml.evaluation.verdicts import accepted_at_each_level, error_bound
from engine.ml.masks.rle import Box
from engine.training.records import RunInfo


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
    """One model's answer on a raw photo. A missed object has no answer, and a stray no truth."""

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
    strays: int
    accuracy: float  # a missed object counts as wrong
    accuracy_with_given_masks: float


def trust_in(predictions: Sequence[PredictionRow]) -> Trust:
    """Count the verdicts of predictions that each count once, and bound the confident error."""
    verdicts = Counter(j.verdict for j in predictions)
    confident = [j for j in predictions if j.verdict is Verdict.CONFIDENT]
    wrong = np.array([not j.right for j in confident])
    groups = np.array([j.example.group_id for j in confident])
    _, counts, errors = accepted_at_each_level(
        np.array([j.reliability for j in predictions]), np.array([j.right for j in predictions])
    )
    return Trust(
        len(predictions),
        len(confident),
        verdicts[Verdict.CHECK],
        verdicts[Verdict.UNKNOWN],
        int(wrong.sum()),
        len(set(groups)),
        error_bound(wrong, groups) if confident else None,
        (counts / len(predictions)).tolist(),
        (errors / counts).tolist(),
    )


def describe_trust(run: RunInfo, trust: Trust) -> str:
    rate = percent(run.settings["error_rate"])
    if run.thresholds is None:
        return (
            f"There are too few teaching objects, or too many mistakes among them, to vouch for at "
            f'most {rate} errors. So the final model says "check" of everything. Add photos, or '
            "allow a higher rate."
        )
    said = (
        f"Of {counted(trust.count, 'object')}, the model was confident of {trust.confident:,} "
        f"({percent(trust.confident / trust.count)}), left {trust.check:,} to check, and called "
        f"{trust.unknown:,} unknown."
    )
    if trust.error_bound is None:
        return said
    return (
        f"{said} It was wrong about {trust.confidently_wrong:,} of the confident ones. They are on "
        f"{counted(trust.confident_groups, 'separate photo')}, so their error is at most "
        f"{percent(trust.error_bound)}. You asked for at most {rate}."
    )


def load_raw_answers(
    workspace: Workspace, run: RunInfo, predictions: Sequence[PredictionRow]
) -> list[RawAnswer]:
    truths = {(j.example.object_id, j.fold): j for j in predictions if j.split is Split.TABLE}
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
    """For each fold's model, and the final one."""
    scores = {}
    for model in dict.fromkeys(answer.fold for answer in answers):
        own = [answer for answer in answers if answer.fold == model]
        truths = [answer.truth for answer in own if answer.truth]
        correct, missed = sum(a.right for a in own), sum(a.predicted is None for a in own)
        given = sum(truth.right for truth in truths)
        scores[model] = RawScores(
            len(truths),
            correct,
            missed,
            len(own) - len(truths),
            correct / len(truths),
            given / len(truths),
        )
    return scores


def wrong_from_raw(answers: Sequence[RawAnswer]) -> tuple[list[PredictionRow], list[PredictionRow]]:
    """The objects that the search missed, and those that the final model then misnamed."""
    wrong = [(a.truth, a.predicted) for a in answers if a.fold == FINAL and a.truth and not a.right]
    return (
        [replace(truth, predicted=truth.label) for truth, predicted in wrong if predicted is None],
        [
            replace(truth, predicted=predicted)
            for truth, predicted in wrong
            if predicted is not None
        ],
    )


def describe_raw(scores: dict[int, RawScores]) -> str:
    final = scores[FINAL]
    return (
        "From the raw photos, with nobody to correct the masks, the model named "
        f"{final.correct:,} of {counted(final.count, 'object')} correctly "
        f"({percent(final.accuracy)}), against {percent(final.accuracy_with_given_masks)} with "
        f"the given masks. The search missed {final.missed:,}, and outlined "
        f"{counted(final.strays, 'stray')}: things that are no labelled object of this run."
    )
