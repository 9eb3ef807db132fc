"""A finished run's predictions, each beside the object as its snapshot had it."""

from dataclasses import dataclass

from sqlalchemy import select

from db.tables import Prediction, Run
from db.words import FINAL, MaskOrigin, Split, Verdict
from db.workspace import Workspace
from engine.curation.snapshots import Example, thaw
from engine.runs.records import RunInfo, require_results


@dataclass(frozen=True)
class Judgement:
    """One model's answer for one object. Classes are places in the run's list of them."""

    example: Example
    split: Split
    fold: int
    label: int
    predicted: int
    scores: list[float]
    reliability: float
    verdict: Verdict

    @property
    def right(self) -> bool:
        return self.label == self.predicted

    @property
    def counts_once(self) -> bool:
        """True for exactly one judgement of each object: every model judges the test objects."""
        return self.split is Split.OUT_OF_FOLD or self.fold == FINAL


def load_judgements(workspace: Workspace, run: RunInfo) -> list[Judgement]:
    """Those of the run's main method, with the given masks."""
    require_results(run)
    query = (
        select(
            Prediction.object_id,
            Prediction.split,
            Prediction.fold,
            Prediction.predicted,
            Prediction.scores,
            Prediction.reliability,
            Prediction.verdict,
        )
        .filter_by(run_id=run.id, method=run.main_method, mask_origin=MaskOrigin.GIVEN)
        .order_by(Prediction.id)
    )
    with workspace.db.read() as session:
        snapshot = session.get_one(Run, run.id).snapshot
        examples = {example.object_id: example for example in thaw(session, snapshot)}
        rows = session.execute(query).all()
    return [
        Judgement(
            example=examples[row.object_id],
            split=row.split,
            fold=row.fold,
            label=snapshot.class_ids.index(examples[row.object_id].class_id),
            predicted=row.predicted,
            scores=row.scores,
            reliability=row.reliability,
            verdict=row.verdict,
        )
        for row in rows
    ]


def in_cell(
    judgements: list[Judgement], split: Split, label: int, predicted: int
) -> list[Judgement]:
    """The objects behind one cell of a confusion matrix."""
    return [
        j for j in _surest_first(judgements, split) if (j.label, j.predicted) == (label, predicted)
    ]


def mistakes(judgements: list[Judgement], split: Split) -> list[Judgement]:
    return [j for j in _surest_first(judgements, split) if not j.right]


def with_verdict(judgements: list[Judgement], split: Split, verdict: Verdict) -> list[Judgement]:
    """The mistakes first."""
    given = (j for j in _surest_first(judgements, split) if j.verdict is verdict)
    return sorted(given, key=lambda judgement: judgement.right)


def on_table(judgements: list[Judgement], image_id: int, fold: int) -> list[Judgement]:
    """What one model made of the objects on one table, the mistakes first."""
    objects = [j for j in judgements if (j.example.image_id, j.fold) == (image_id, fold)]
    return sorted(objects, key=lambda judgement: judgement.right)


def _surest_first(judgements: list[Judgement], split: Split) -> list[Judgement]:
    counted = (j for j in judgements if j.counts_once and j.split is split)
    return sorted(counted, key=lambda judgement: -judgement.reliability)
