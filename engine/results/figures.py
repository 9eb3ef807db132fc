"""Every figure of a run, computed from its predictions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from db.words import FINAL, Split
from engine.evaluation.baselines import always_majority, by_source_alone
from engine.evaluation.metrics import Scores, Spread, score, spread
from engine.results.predictions import Judgement
from engine.results.trust import RawAnswer, RawScores, Trust, score_raw, trust_in
from engine.runs.records import RunInfo

# The hardest test that a run has is its headline.
HEADLINE_ORDER = (Split.TABLE, Split.EXTERNAL, Split.OUT_OF_FOLD)


@dataclass(frozen=True)
class Evaluation:
    """A run's figures on one split.

    On test images, `scores` are the final model's, and each fold's model judges the same objects.
    Out of fold, `scores` pool the folds, each of which judges its own objects.
    """

    split: Split
    images: int
    groups: int
    scores: Scores
    folds: dict[int, Scores]
    spreads: dict[str, Spread | None]  # of each of `fold_figures`, over the folds
    majority_class: int
    majority: Scores
    trust: Trust
    reliability: list[float | None]  # the mean for each true class
    source_alone: Scores | None  # out of fold, where there are several sources


@dataclass(frozen=True)
class TableScores:
    number: int  # from 1, in the order of import
    image_id: int
    objects: int
    correct: dict[int, int]  # for each fold, and for FINAL
    accuracy: dict[int, float]
    spread: Spread  # over the folds


@dataclass(frozen=True)
class Figures:
    run: RunInfo
    evaluations: list[Evaluation]  # the headline first
    tables: list[TableScores]
    raw: dict[int, RawScores]  # by model; empty if the run was not tested from raw photos


def compute_figures(
    run: RunInfo, judgements: Sequence[Judgement], raw: Sequence[RawAnswer] = ()
) -> Figures:
    splits = {split: [j for j in judgements if j.split is split] for split in HEADLINE_ORDER}
    evaluations = [_evaluate(run, split, judged) for split, judged in splits.items() if judged]
    return Figures(run, evaluations, _tables(splits[Split.TABLE]), score_raw(raw))


def fold_figures(scores: Scores, positive: int | None) -> dict[str, float | None]:
    """The figures by which folds and baselines are compared."""
    figures: dict[str, float | None] = {
        "accuracy": scores.accuracy,
        "balanced_accuracy": scores.balanced_accuracy,
    }
    if positive is not None:
        own = scores.classes[positive]
        figures |= {"sensitivity": own.recall, "precision": own.precision, "f1": own.f1}
    return figures


def _evaluate(run: RunInfo, split: Split, judged: list[Judgement]) -> Evaluation:
    n_classes = len(run.classes)
    once = [j for j in judged if j.counts_once]
    labels = np.array([j.label for j in once])
    folds = {
        fold: _score([j for j in judged if j.fold == fold], n_classes)
        for fold in sorted({j.fold for j in judged} - {FINAL})
    }
    by_fold = [fold_figures(scores, run.positive) for scores in folds.values()]
    majority = always_majority(labels)

    source_alone = None
    names, sources = np.unique([j.example.source or "" for j in once], return_inverse=True)
    if split is Split.OUT_OF_FOLD and len(names) > 1:
        answers = by_source_alone(labels, sources, np.array([j.fold for j in once]))
        source_alone = score(labels, answers, n_classes)

    return Evaluation(
        split=split,
        images=len({j.example.image_id for j in once}),
        groups=len({j.example.group_id for j in once}),
        scores=_score(once, n_classes),
        folds=folds,
        spreads={name: _spread_of_measured(name, by_fold) for name in by_fold[0]},
        majority_class=int(majority[0]),
        majority=score(labels, majority, n_classes),
        trust=trust_in(once),
        reliability=[
            _mean([j.reliability for j in once if j.label == c]) for c in range(n_classes)
        ],
        source_alone=source_alone,
    )


def _spread_of_measured(name: str, by_fold: list[dict[str, float | None]]) -> Spread | None:
    measured = [value for figures in by_fold if (value := figures[name]) is not None]
    return spread(measured) if measured else None


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None


def _score(judged: Sequence[Judgement], n_classes: int) -> Scores:
    labels, predicted = np.array([(j.label, j.predicted) for j in judged]).T
    return score(labels, predicted, n_classes, np.array([j.scores for j in judged]))


def _tables(judged: list[Judgement]) -> list[TableScores]:
    marks: dict[int, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for judgement in judged:
        marks[judgement.example.image_id][judgement.fold].append(judgement.right)
    tables = []
    for number, (image_id, by_model) in enumerate(sorted(marks.items()), start=1):
        objects = len(by_model[FINAL])
        correct = {model: sum(rights) for model, rights in by_model.items()}
        accuracy = {model: count / objects for model, count in correct.items()}
        over_folds = spread([share for model, share in accuracy.items() if model != FINAL])
        tables.append(TableScores(number, image_id, objects, correct, accuracy, over_folds))
    return tables
