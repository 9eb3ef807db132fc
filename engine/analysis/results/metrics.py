"""Every figure of a run, computed from its predictions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from db.words import FINAL, Split, Verdict
from db.workspace import Workspace
from engine.analysis.results.predictions import (
    PredictionRow,
    answers_of,
    by_fold,
    counted_in,
    load_examples,
    load_methods,
)
from engine.analysis.results.sources import HeldOutSource, held_out_sources
from engine.analysis.results.trust import (
    RawAnswer,
    RawScores,
    Trust,
    load_raw_answers,
    score_raw,
    trust_in,
)
from engine.datasets.curation.classes import list_merges
from engine.datasets.curation.snapshots import Example
from engine.ml.evaluation.baselines import always_majority
from engine.ml.evaluation.confounding import numbered
from engine.ml.evaluation.intervals import Estimate, estimate_accuracy, estimate_within, estimates
from engine.ml.evaluation.metrics import Scores, Spread, score, spread
from engine.training.methods.registry import SOURCE_ALONE
from engine.training.records import RunInfo

# The hardest test that a run has is its headline.
HEADLINE_ORDER = (Split.TABLE, Split.EXTERNAL, Split.OUT_OF_FOLD, Split.HOLDOUT)


@dataclass(frozen=True)
class Focus:
    """One class of films against all others."""

    estimates: dict[str, Estimate]
    within_source: Estimate  # AUROC
    confidently_missed: int


@dataclass(frozen=True)
class Evaluation:
    """A run's figures on one split.

    On test images, `scores` are the final model's, and each fold's model judges the same objects.
    Out of fold, `scores` pool the folds, each of which judges its own objects.
    """

    split: Split
    predictions: list[PredictionRow]  # one for each object
    images: int
    groups: int
    sources: list[str]
    scores: Scores
    folds: dict[int, Scores]
    spreads: dict[str, Spread | None]  # of each of `fold_figures`, over the folds
    majority_class: int
    majority: Scores
    trust: Trust
    reliability: list[float | None]  # the mean for each true class
    source_alone: Scores | None  # for films of several sources
    accuracy: Estimate
    focus: dict[int, Focus]  # for films: of the positive class, or without one of each


@dataclass(frozen=True)
class TableScores:
    number: int  # from 1, in the order of import
    image_id: int
    objects: int
    correct: dict[int, int]  # for each fold, and for FINAL
    accuracy: dict[int, float]
    spread: Spread  # over the folds


@dataclass(frozen=True)
class RunMetrics:
    run: RunInfo
    examples: list[Example]  # its whole snapshot, of which a few repeats judge only a part
    methods: Mapping[str, list[PredictionRow]]  # the main one first
    raw_answers: Sequence[RawAnswer]
    evaluations: list[Evaluation]  # the headline first
    tables: list[TableScores]
    raw: dict[int, RawScores]  # by model; empty if the run was not tested from raw photos
    merges: Mapping[int, int] = field(default_factory=dict)  # of its dataset's classes, by id
    sources: Sequence[HeldOutSource] = ()

    @property
    def predictions(self) -> list[PredictionRow]:
        return next(iter(self.methods.values()))

    @property
    def unscored(self) -> list[Example]:
        """The labelled films for which outside scores have none."""
        if not self.run.is_outside:
            return []
        scored = {prediction.example.object_id for prediction in self.predictions}
        return [example for example in self.examples if example.object_id not in scored]


def load_metrics(workspace: Workspace, run: RunInfo) -> RunMetrics:
    examples = load_examples(workspace, run)
    methods = load_methods(workspace, run, examples)
    raw = load_raw_answers(workspace, run, next(iter(methods.values())))
    merges = list_merges(workspace, run.dataset.id)
    metrics = compute_figures(run, examples, methods, raw)
    sources = held_out_sources(metrics.predictions, methods.with_sources_held_out(), run.positive)
    return replace(metrics, merges=merges, sources=sources)


def compute_figures(
    run: RunInfo,
    examples: list[Example],
    methods: Mapping[str, list[PredictionRow]],
    raw: Sequence[RawAnswer] = (),
) -> RunMetrics:
    main = next(iter(methods.values()))
    splits = {prediction.split for prediction in main}
    evaluations = [
        _evaluate(run, split, main, methods.get(SOURCE_ALONE, []))
        for split in HEADLINE_ORDER
        if split in splits
    ]
    tables = _tables([prediction for prediction in main if prediction.split is Split.TABLE])
    return RunMetrics(run, examples, methods, raw, evaluations, tables, score_raw(raw))


def focus_on(predictions: Sequence[PredictionRow], label: int) -> Focus:
    answers = answers_of(predictions)
    _, sources = numbered([prediction.example.detail("source") for prediction in predictions])
    return Focus(
        estimates(answers, label),
        estimate_within(answers.labels == label, answers.scores[:, label], sources, answers.groups),
        sum(
            p.label == label and not p.right and p.verdict is Verdict.CONFIDENT for p in predictions
        ),
    )


def fold_figures(scores: Scores, positive: int | None) -> dict[str, float | None]:
    """Pick the figures by which folds and baselines are compared."""
    metrics: dict[str, float | None] = {
        "accuracy": scores.accuracy,
        "balanced_accuracy": scores.balanced_accuracy,
    }
    if positive is not None:
        own = scores.classes[positive]
        metrics |= {"sensitivity": own.recall, "precision": own.precision, "f1": own.f1}
    return metrics


def _evaluate(
    run: RunInfo, split: Split, main: list[PredictionRow], from_source: list[PredictionRow]
) -> Evaluation:
    n_classes, once = len(run.classes), counted_in(main, split)
    answers = answers_of(once)
    folds = {
        fold: score_of(predictions, n_classes) for fold, predictions in by_fold(main, split).items()
    }
    each_fold = [fold_figures(scores, run.positive) for scores in folds.values()]
    majority = always_majority(answers.labels)
    in_focus = range(n_classes) if run.positive is None else [run.positive]
    against_rest = run.dataset.traits.has_positive_class
    focus = {label: focus_on(once, label) for label in in_focus} if against_rest else {}
    return Evaluation(
        split=split,
        predictions=once,
        images=len({p.example.image_id for p in once}),
        groups=len(set(answers.groups)),
        sources=sorted({p.example.detail("source") for p in once}),
        scores=score_of(once, n_classes),
        folds=folds,
        spreads={n: _spread_of_measured(f[n] for f in each_fold) for f in each_fold[:1] for n in f},
        majority_class=int(majority[0]),
        majority=score(answers.labels, majority, n_classes),
        trust=trust_in(once),
        reliability=[
            _mean([p.reliability for p in once if p.label == c]) for c in range(n_classes)
        ],
        source_alone=score_of(counted_in(from_source, split), n_classes) if from_source else None,
        accuracy=estimate_accuracy(answers),
        focus=focus,
    )


def _spread_of_measured(values: Iterable[float | None]) -> Spread | None:
    measured = [value for value in values if value is not None]
    return spread(measured) if measured else None


def _mean(values: list[float]) -> float | None:
    return float(np.mean(values)) if values else None


def score_of(predictions: Sequence[PredictionRow], n_classes: int) -> Scores:
    answers = answers_of(predictions)
    return score(answers.labels, answers.predicted, n_classes, answers.scores)


def _tables(predictions: list[PredictionRow]) -> list[TableScores]:
    marks: dict[int, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for prediction in predictions:
        marks[prediction.example.image_id][prediction.fold].append(prediction.right)
    tables = []
    for number, (image_id, by_model) in enumerate(sorted(marks.items()), start=1):
        objects = len(by_model[FINAL])
        correct = {model: sum(rights) for model, rights in by_model.items()}
        accuracy = {model: count / objects for model, count in correct.items()}
        over_folds = spread([share for model, share in accuracy.items() if model != FINAL])
        tables.append(TableScores(number, image_id, objects, correct, accuracy, over_folds))
    return tables
