"""A run's folds side by side."""

from collections.abc import Callable, Mapping, Sequence

from engine.evaluation.operating import Line, precision_line, roc_line
from engine.results.predictions import Judgement, answers_of


def across_folds(
    folds: Mapping[int, Sequence[Judgement]], row_of: Callable[[Judgement], str]
) -> dict[str, list[list[Judgement]]]:
    """For each row that occurs, such as a class or a source, each fold's objects of it."""
    rows: dict[str, list[list[Judgement]]] = {}
    for place, judged in enumerate(folds.values()):
        for judgement in judged:
            rows.setdefault(row_of(judgement), [[] for _ in folds])[place].append(judgement)
    return dict(sorted(rows.items(), key=lambda row: row[0].casefold()))


def curves_of(
    folds: Mapping[int, Sequence[Judgement]], label: int
) -> tuple[dict[int, Line], dict[int, Line], float]:
    """ROC and precision lines of the folds that have the class and others, and its share."""
    roc, precision, truths = {}, {}, []
    for fold, judged in folds.items():
        answers = answers_of(judged)
        truth, scores = answers.labels == label, answers.scores[:, label]
        truths += truth.tolist()
        if truth.any() and not truth.all():
            roc[fold], precision[fold] = roc_line(truth, scores), precision_line(truth, scores)
    return roc, precision, sum(truths) / len(truths)
