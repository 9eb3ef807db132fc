"""A run's figures in plain sentences, the same on the page, in the command and in the report."""

from dataclasses import dataclass

from db.words import FINAL, Role, Split
from engine.analysis.results.confusions import confused_pairs
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.outside import describe_scores, describe_unscored
from engine.analysis.results.predictions import ROLES
from engine.analysis.results.remarks import listed_counts
from engine.analysis.results.source_tables import describe_sources, warn_of_sources
from engine.analysis.results.tables import written
from engine.analysis.results.trust import RawScores
from engine.basics.wording import counted, decimal, listed, percent, span
from engine.training.records import RunInfo
from engine.training.settings import Scheme

NO_DIAGNOSIS = "Wardlens is for curation, research and training. It is no diagnostic device."
DRAWN = "This model learned from drawn images, so it knows nothing of real ones."
SYNTHETIC = "These images are drawn, so the figures say nothing about real ones."


@dataclass(frozen=True)
class Summary:
    warnings: list[str]  # to be read first
    headline: str
    details: list[str]
    hindsight: str | None  # to stand beside the headline

    @property
    def sentences(self) -> list[str]:
        return [*self.warnings, self.headline, *filter(None, [self.hindsight]), *self.details]


def split_title(run: RunInfo, split: Split) -> str:
    images = f"{run.dataset.image_noun}s"
    if run.is_outside:
        return f"Scored {images}"
    titles = {Split.TABLE: "Tables", Split.EXTERNAL: f"Test {images}"}
    return titles.get(split, f"Teaching {images}, held out in turn")


def warnings_of(metrics: RunMetrics) -> list[str]:
    return [*metrics.run.findings, *warn_of_sources(metrics.sources), *describe_unscored(metrics)]


def summarise(metrics: RunMetrics, evaluation: Evaluation) -> Summary:
    run = metrics.run
    if run.positive is None:
        headline, details = _accuracy(run, evaluation), _commonest_mistake(run, evaluation)
    else:
        headline, details = _found_and_missed(run, run.positive, evaluation), []
    details.insert(0, _how_tested(run, evaluation))
    if evaluation.split is Split.TABLE and metrics.raw:
        details.insert(0, f"With the outlines given: {headline[0].lower()}{headline[1:]}")
        headline = _from_raw_photos(metrics.raw[FINAL], evaluation.images)
    if evaluation.focus:
        details += [_against_majority(run, evaluation), _against_source(run, evaluation)]
        details += _against_held_out(metrics, evaluation)
    if ROLES[evaluation.split] is Role.TEACH:
        details += describe_sources(metrics.sources)
    return Summary(
        warnings_of(metrics), headline, details, _hindsight(run, ROLES[evaluation.split])
    )


def _from_raw_photos(raw: RawScores, photos: int) -> str:
    return (
        f"From {counted(photos, 'raw table photo')}, the model found and correctly named "
        f"{raw.correct:,} of {counted(raw.count, 'object')} ({percent(raw.accuracy)}). It also "
        f"outlined {counted(raw.false_detections, 'stray')}."
    )


def _accuracy(run: RunInfo, evaluation: Evaluation) -> str:
    scores = evaluation.scores
    judged = counted(scores.count, run.dataset.object_noun)
    if evaluation.split is Split.TABLE:
        judged += f" on {counted(evaluation.images, 'table photo')}"
    return (
        f"Of {judged}, the model named {scores.correct:,} correctly ({percent(scores.accuracy)}) "
        f"and {scores.count - scores.correct:,} wrongly."
    )


def _found_and_missed(run: RunInfo, positive: int, evaluation: Evaluation) -> str:
    own, name = evaluation.scores.classes[positive], run.classes[positive]
    others = evaluation.scores.count - own.count
    found = (
        f"Of {counted(own.count, f'{name} film')}, the model found {own.found:,} and missed "
        f"{own.count - own.found:,}."
        if own.count
        else f"There is no {name} film here, so how many the model finds cannot be measured."
    )
    alarms = (
        f"Of {counted(others, 'other film')}, it wrongly called {own.false_alarms:,} {name}."
        if others
        else "There is no other film here, so false alarms cannot be measured."
    )
    return f"{found} {alarms}"


def _how_tested(run: RunInfo, evaluation: Evaluation) -> str:
    if run.is_outside:
        return describe_scores(run, evaluation)
    folds = len(evaluation.folds)
    if evaluation.split is Split.HOLDOUT:
        return (
            "Within each source, 70% of the films taught a model, 10% validated it and 20% tested "
            f"it, by patient. The figures pool {counted(folds, 'repeat')}, each on another 20%."
        )
    if run.scheme is Scheme.SOURCES and evaluation.split is Split.OUT_OF_FOLD:
        return "Each film was judged by a model that had learned from the other sources only."
    if evaluation.split is Split.OUT_OF_FOLD:
        return run.dataset.traits.held_out.format(folds=folds)
    accuracies = [scores.accuracy for scores in evaluation.folds.values()]
    said = f"This is the final model, on {run.dataset.image_noun}s that never trained it."
    right = span(percent(min(accuracies)), percent(max(accuracies)))
    spread = f" The {folds} {run.fold_noun} models were right for {right}."
    return said + spread if folds > 1 else said


def _commonest_mistake(run: RunInfo, evaluation: Evaluation) -> list[str]:
    if not (pairs := confused_pairs(evaluation.scores.confusion)):
        return []
    label, answer = pairs[0]
    count = evaluation.scores.confusion[label][answer]
    said = f"The commonest mistake: {run.classes[label]} taken for {run.classes[answer]}"
    return [f"{said}, {count:,} times."] if count > 1 else []


def _against_majority(run: RunInfo, evaluation: Evaluation) -> str:
    return (
        f'Always answering "{run.classes[evaluation.majority_class]}" would be right for '
        f"{percent(evaluation.majority.accuracy)} of these films, and the model is right for "
        f"{percent(evaluation.scores.accuracy)}."
    )


def _against_source(run: RunInfo, evaluation: Evaluation) -> str:
    if (source := evaluation.source_alone) is None:
        return (
            f"All {'these' if run.is_outside else 'teaching'} films have one source, or none "
            "recorded, so the source-only baseline cannot be measured."
        )
    both = (source, evaluation.scores)
    if run.positive is None:
        figure, (guess, model) = "a balanced accuracy", (percent(s.balanced_accuracy) for s in both)
    else:
        figure, (guess, model) = "an F1", (decimal(s.classes[run.positive].f1) for s in both)
    within = listed(
        [
            f"{written('auroc', focus.within_source)} for {run.classes[label]}"
            for label, focus in evaluation.focus.items()
            if focus.within_source.value is not None
        ]
        or ["unknown: it cannot be measured where each source lacks a class"]
    )
    guessing = f"Guessing from the source alone gives {figure} of {guess}, and the model {model}. "
    return (
        f"{'' if guess == decimal(None) else guessing}Among films of the same source, the model's "
        f"AUROC is {within}."
    )


def _against_held_out(metrics: RunMetrics, evaluation: Evaluation) -> list[str]:
    """Set an external test's figures beside those on held-out teaching films."""
    if evaluation is metrics.evaluations[-1] or (positive := metrics.run.positive) is None:
        return []
    here, at_home = (e.focus[positive].estimates for e in (evaluation, metrics.evaluations[-1]))
    return [
        f"{name.capitalize()} is {percent(here[name].value)} here, against "
        f"{percent(at_home[name].value)} on held-out teaching films."
        for name in ("sensitivity", "specificity")
        if None not in (here[name].value, at_home[name].value)
    ]


def _hindsight(run: RunInfo, role: Role) -> str | None:
    counts, noun = run.hindsight[role], run.dataset.object_noun
    shown = "after a model's answer was shown"
    said = listed_counts(
        (counts.relabelled, noun, f"relabelled {shown}"),
        (counts.excluded, noun, f"excluded {shown}"),
        (counts.suggested, noun, "labelled from a model's suggestion"),
    )
    reasons = [f"a model had a hand in its labels: {said}"] if said else []
    if counts.moved:
        images = counted(counts.moved, run.dataset.image_noun)
        moved = f"{images} moved between testing and teaching {shown}"
        reasons.append(f"its images were chosen with hindsight: {moved}")
    return f"This score may be too high, as {', and as '.join(reasons)}." if reasons else None
