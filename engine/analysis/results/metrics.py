"""Every figure of a run. Each is worked out from its predictions once, and then stored."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from db.words import FINAL, Split, Verdict
from db.workspace import Workspace
from engine.analysis.results.objects import Examples, RunObjects
from engine.analysis.results.predictions import SPLITS, Methods, PredictionTable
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
from engine.ml.evaluation.baselines import always_majority
from engine.ml.evaluation.intervals import (
    Estimate,
    count_groups,
    estimate_accuracy,
    estimate_within,
    estimates,
)
from engine.ml.evaluation.metrics import Scores, Spread, score, spread
from engine.training.methods.registry import SOURCE_ALONE
from engine.training.records import RunInfo, require_results

Value = TypeVar("Value")

# The hardest test that a run has is its headline.
HEADLINE_ORDER = (Split.TABLE, Split.EXTERNAL, Split.OUT_OF_FOLD, Split.HOLDOUT)


@dataclass(frozen=True)
class Focus:
    """One class of films against all others."""

    estimates: dict[str, Estimate]
    within_source: Estimate  # AUROC
    confidently_missed: int


@dataclass(frozen=True)
class SplitFigures:
    """A run's figures on one split.

    On test images, `scores` are the final model's, and each fold's model judges the same objects.
    Out of fold, `scores` pool the folds, each of which judges its own objects.
    """

    split: Split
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
class Evaluation(SplitFigures):
    predictions: PredictionTable  # one for each object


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
    methods: Mapping[str, PredictionTable]  # the main one first
    raw_answers: Sequence[RawAnswer]
    evaluations: list[Evaluation]  # the headline first
    tables: list[TableScores]
    raw: dict[int, RawScores]  # by model; empty if the run was not tested from raw photos
    merges: Mapping[int, int] = field(default_factory=dict)  # of its dataset's classes, by id
    sources: Sequence[HeldOutSource] = ()

    @property
    def predictions(self) -> PredictionTable:
        return next(iter(self.methods.values()))

    @property
    def objects(self) -> RunObjects:
        return self.predictions.objects

    @property
    def examples(self) -> Examples:
        """Its whole snapshot, of which a few repeats judge only a part."""
        return self.objects.examples()

    @property
    def unscored(self) -> Examples:
        """The labelled films for which outside scores have none."""
        if not self.run.is_outside:
            return self.examples[:0]
        scored = np.bincount(self.predictions.place, minlength=len(self.examples))
        return self.examples.take(scored == 0)

    def stored(self, kind: type[Value], work_out: Callable[[], Value], *key: object) -> Value:
        """Keep a further figure. The key names it, with whatever it takes besides the run."""
        return self.objects.store.get(kind, key, work_out)


def load_metrics(workspace: Workspace, run: RunInfo) -> RunMetrics:
    require_results(run)
    return read_metrics(workspace, run)


def read_metrics(workspace: Workspace, run: RunInfo) -> RunMetrics:
    """Load the figures of a run whose predictions are stored, though its job may not have ended."""
    methods = Methods(workspace, run)
    main = next(iter(methods.values()))
    metrics = compute_figures(run, methods, load_raw_answers(workspace, run, main))
    sources = metrics.stored(
        list[HeldOutSource],
        lambda: held_out_sources(main, methods.with_sources_held_out(), run.positive),
        *("sources", methods.has_sources_held_out),
    )
    return replace(metrics, merges=list_merges(workspace, run.dataset.id), sources=sources)


def compute_figures(
    run: RunInfo, methods: Mapping[str, PredictionTable], raw: Sequence[RawAnswer] = ()
) -> RunMetrics:
    main = next(iter(methods.values()))
    store, counts = main.objects.store, np.bincount(main.split, minlength=len(SPLITS))
    evaluations = []
    for split in HEADLINE_ORDER:
        if counts[SPLITS.index(split)]:
            figures = store.get(SplitFigures, split, partial(_evaluate, run, split, methods))
            evaluations.append(Evaluation(**vars(figures), predictions=main.counted_in(split)))
    tables = store.get(list[TableScores], "tables", lambda: _tables(main.in_split(Split.TABLE)))
    return RunMetrics(run, methods, raw, evaluations, tables, score_raw(raw))


def focus_on(predictions: PredictionTable, label: int) -> Focus:
    answers, (_, sources) = predictions.answers, predictions.detail("source")
    truth = answers.labels == label
    return Focus(
        estimates(answers, label),
        estimate_within(truth, answers.scores[:, label], sources, answers.groups),
        int((truth & ~predictions.right & predictions.has_verdict(Verdict.CONFIDENT)).sum()),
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


def _evaluate(run: RunInfo, split: Split, methods: Mapping[str, PredictionTable]) -> SplitFigures:
    main, from_source = next(iter(methods.values())), methods.get(SOURCE_ALONE)
    n_classes, once = len(run.classes), main.counted_in(split)
    answers, reliability, (sources, source_of) = (
        once.answers,
        once.reliability,
        once.detail("source"),
    )
    folds = {fold: score_of(own, n_classes) for fold, own in main.by_fold(split).items()}
    each_fold = [fold_figures(scores, run.positive) for scores in folds.values()]
    majority = always_majority(answers.labels)
    in_focus = range(n_classes) if run.positive is None else [run.positive]
    against_rest = run.dataset.traits.has_positive_class
    return SplitFigures(
        split=split,
        images=count_groups(once.image_id),
        groups=count_groups(answers.groups),
        sources=sorted(sources[code] for code in np.unique(source_of)),
        scores=score_of(once, n_classes),
        folds=folds,
        spreads={n: _spread_of_measured(f[n] for f in each_fold) for f in each_fold[:1] for n in f},
        majority_class=int(majority[0]),
        majority=score(answers.labels, majority, n_classes),
        trust=trust_in(once),
        reliability=[_mean(reliability[answers.labels == c]) for c in range(n_classes)],
        source_alone=score_of(from_source.counted_in(split), n_classes) if from_source else None,
        accuracy=estimate_accuracy(answers),
        focus={label: focus_on(once, label) for label in in_focus} if against_rest else {},
    )


def _spread_of_measured(values: Iterable[float | None]) -> Spread | None:
    measured = [value for value in values if value is not None]
    return spread(measured) if measured else None


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None


def score_of(predictions: PredictionTable, n_classes: int) -> Scores:
    answers = predictions.answers
    return score(answers.labels, answers.predicted, n_classes, answers.scores)


def _tables(predictions: PredictionTable) -> list[TableScores]:
    marks: dict[int, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    columns = (predictions.image_id, predictions.fold, predictions.right)
    for image_id, fold, right in zip(*(column.tolist() for column in columns), strict=True):
        marks[image_id][fold].append(right)
    tables = []
    for number, (image_id, by_model) in enumerate(sorted(marks.items()), start=1):
        objects = len(by_model[FINAL])
        correct = {model: sum(rights) for model, rights in by_model.items()}
        accuracy = {model: count / objects for model, count in correct.items()}
        over_folds = spread([share for model, share in accuracy.items() if model != FINAL])
        tables.append(TableScores(number, image_id, objects, correct, accuracy, over_folds))
    return tables
