"""A finished run's predictions, each beside the object as its snapshot had it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Select, select

from db.tables import Prediction, Run
from db.words import FINAL, MaskOrigin, Role, Split, Verdict
from db.workspace import Workspace
from engine.curation.snapshots import Example, thaw
from engine.evaluation.weighted import Answers
from engine.runs.records import RunInfo, require_results

ROLES = {
    Split.TABLE: Role.TEST,
    Split.EXTERNAL: Role.TEST,
    Split.OUT_OF_FOLD: Role.TEACH,
    Split.HOLDOUT: Role.TEACH,
}


@dataclass(frozen=True, slots=True)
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
        return ROLES[self.split] is Role.TEACH or self.fold == FINAL


def load_examples(workspace: Workspace, run: RunInfo) -> list[Example]:
    with workspace.db.read() as session:
        return thaw(session, session.get_one(Run, run.id).snapshot)


def load_methods(
    workspace: Workspace, run: RunInfo, snapshot: Sequence[Example] = ()
) -> dict[str, list[Judgement]]:
    """The judgements of each method, with the given masks. All are in the same order."""
    require_results(run)
    examples = {example.object_id: example for example in snapshot or load_examples(workspace, run)}
    places = {class_id: place for place, class_id in enumerate(run.class_ids)}
    query: Select[*tuple[Any, ...]] = (
        select(
            *(Prediction.method, Prediction.object_id, Prediction.split, Prediction.fold),
            *(Prediction.predicted, Prediction.scores, Prediction.reliability, Prediction.verdict),
        )
        .filter_by(run_id=run.id, mask_origin=MaskOrigin.GIVEN)
        .order_by(Prediction.id)
    )
    methods = defaultdict(list)
    with workspace.db.read() as session:
        for method, object_id, split, fold, *answer in session.execute(query):
            example = examples[object_id]
            methods[method].append(
                Judgement(example, split, fold, places[example.class_id], *answer)
            )
    return dict(methods)


def load_judgements(workspace: Workspace, run: RunInfo) -> list[Judgement]:
    """Those of the run's main method."""
    return next(iter(load_methods(workspace, run).values()))


def counted_in(judgements: Sequence[Judgement], split: Split) -> list[Judgement]:
    """One for each object of the split."""
    return [j for j in judgements if j.split is split and j.counts_once]


def by_fold(judgements: Sequence[Judgement], split: Split) -> dict[int, list[Judgement]]:
    folds = defaultdict(list)
    for judgement in judgements:
        if judgement.split is split and judgement.fold != FINAL:
            folds[judgement.fold].append(judgement)
    return dict(sorted(folds.items()))


def answers_of(judgements: Sequence[Judgement]) -> Answers:
    labels, predicted, groups = np.array(
        [(j.label, j.predicted, j.example.group_id) for j in judgements]
    ).T
    return Answers(labels, predicted, np.array([j.scores for j in judgements]), groups)


def in_cell(
    judgements: Sequence[Judgement], split: Split, label: int, predicted: int
) -> list[Judgement]:
    """The objects behind one cell of a confusion matrix."""
    inside = [j for j in judgements if j.label == label and j.predicted == predicted]
    return mistakes_first(counted_in(inside, split))


def mistakes(judgements: Sequence[Judgement], split: Split) -> list[Judgement]:
    return mistakes_first(counted_in([j for j in judgements if j.label != j.predicted], split))


def with_verdict(
    judgements: Sequence[Judgement], split: Split, verdict: Verdict
) -> list[Judgement]:
    return mistakes_first([j for j in counted_in(judgements, split) if j.verdict is verdict])


def on_table(judgements: Sequence[Judgement], image_id: int, fold: int) -> list[Judgement]:
    """What one model made of the objects on one table."""
    return mistakes_first(
        [j for j in judgements if (j.example.image_id, j.fold) == (image_id, fold)]
    )


def mistakes_first(judgements: Sequence[Judgement]) -> list[Judgement]:
    """And among those, the surest first."""
    return sorted(judgements, key=lambda judgement: (judgement.right, -judgement.reliability))
