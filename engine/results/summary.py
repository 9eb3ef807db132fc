"""A run's figures in plain sentences, the same on the page and in the command."""

from dataclasses import dataclass

from db.words import Kind, Split
from db.workspace import Workspace
from engine.results.figures import Evaluation, Figures, compute_figures
from engine.results.predictions import load_judgements
from engine.runs.records import RunInfo
from engine.wording import counted, decimal, percent

NO_DIAGNOSIS = "Wardlens is for curation, research and training. It is no diagnostic device."
SYNTHETIC = "These images are drawn, so the figures say nothing about real ones."

# The source is said to explain a score when it alone is clearly better than chance, and gets
# most of the way from chance to the model. Both are in balanced accuracy.
CLEAR_LEAD, MOST_OF_THE_WAY = 0.1, 0.75


@dataclass(frozen=True)
class Summary:
    warnings: list[str]  # to be read first
    headline: str
    details: list[str]


def split_title(run: RunInfo, split: Split) -> str:
    images = f"{run.dataset.image_noun}s"
    titles = {Split.TABLE: "Tables", Split.EXTERNAL: f"Test {images}"}
    return titles.get(split, f"Teaching {images}, held out in turn")


def run_warnings(workspace: Workspace, run: RunInfo) -> list[str]:
    """What must also be said wherever this run's model is used."""
    figures = compute_figures(run, load_judgements(workspace, run))
    return summarise(figures, figures.evaluations[0]).warnings


def summarise(figures: Figures, evaluation: Evaluation) -> Summary:
    run = figures.run
    warnings = [text for other in figures.evaluations if (text := _source_warning(run, other))]
    details = [_how_tested(run, evaluation)]
    if run.positive is None:
        headline = _accuracy(run, evaluation)
        details += _commonest_mistake(run, evaluation)
    else:
        headline = _found_and_missed(run, run.positive, evaluation)
    if run.dataset.kind is Kind.RADIOGRAPH:
        details.append(_against_majority(run, evaluation))
    return Summary(warnings, headline, details)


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
    folds = len(evaluation.folds)
    if evaluation.split is Split.OUT_OF_FOLD:
        if run.dataset.kind is Kind.RADIOGRAPH:
            return (
                f"Each film was judged by the one of {folds} models that had not seen its patient."
            )
        return (
            f"Each object was judged by the one of {folds} models that had not seen its photo. "
            "These are teaching photos: real tables are usually harder."
        )
    accuracies = [scores.accuracy for scores in evaluation.folds.values()]
    return (
        f"This is the final model, on {run.dataset.image_noun}s that never trained it. The {folds} "
        f"fold models were right for {percent(min(accuracies))} to {percent(max(accuracies))}."
    )


def _commonest_mistake(run: RunInfo, evaluation: Evaluation) -> list[str]:
    count, label, answer = max(
        (count, label, answer)
        for label, row in enumerate(evaluation.scores.confusion)
        for answer, count in enumerate(row)
        if label != answer
    )
    if count < 2:
        return []
    return [
        f"The commonest mistake: {run.classes[label]} taken for {run.classes[answer]}, {count:,} "
        "times."
    ]


def _against_majority(run: RunInfo, evaluation: Evaluation) -> str:
    return (
        f'Always answering "{run.classes[evaluation.majority_class]}" would be right for '
        f"{percent(evaluation.majority.accuracy)} of these films, and the model is right for "
        f"{percent(evaluation.scores.accuracy)}."
    )


def _source_warning(run: RunInfo, evaluation: Evaluation) -> str | None:
    source, model = evaluation.source_alone, evaluation.scores
    if source is None:
        return None
    chance = 1 / len(run.classes)
    lead = source.balanced_accuracy - chance
    if lead < max(CLEAR_LEAD, MOST_OF_THE_WAY * (model.balanced_accuracy - chance)):
        return None
    if run.positive is None:
        name, figures = (
            "a balanced accuracy",
            [percent(s.balanced_accuracy) for s in (source, model)],
        )
    else:
        name, figures = "an F1", [decimal(s.classes[run.positive].f1) for s in (source, model)]
    noun = run.dataset.image_noun
    return (
        f"Where a {noun} came from may explain this result. Guessing from the source alone, "
        f"without looking at the {noun}, gives {name} of {figures[0]} on the teaching {noun}s, and "
        f"the model gives {figures[1]}. Collect every class from every source before you trust it."
    )
