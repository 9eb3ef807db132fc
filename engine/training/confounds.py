"""Whether a run's score on films is explained by where, or how, they were taken."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from db.words import FINAL
from engine.basics.wording import decimal
from engine.datasets.curation.snapshots import RECORDED, Example
from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.confounding import category_scores, explains, giveaway, numbered
from engine.ml.evaluation.intervals import Estimate, estimate_within
from engine.ml.evaluation.weighted import ranking_figures
from engine.training.contract import Fitted, Training
from engine.training.verdicts import held_out_predictions

OPENINGS = {
    "source": "Where a film came from",
    "view": "How a film was taken",
    "device": "Which device took a film",
}


@dataclass(frozen=True)
class Judged:
    """A run's films, and its scores for those that it did not learn from."""

    examples: Sequence[Example]
    labels: Ints
    basis: Ints  # the rows from which a guess by source, view or device is made
    rows: Ints  # those that are scored
    scores: Floats  # (rows, classes)
    names: Mapping[int, str]  # of the classes to look at, in turn

    @cached_property
    def groups(self) -> Ints:
        return np.array([example.group_id for example in self.examples])

    @property
    def has_rivals(self) -> bool:
        """Whether there are two classes, and two groups, to make such a guess from."""
        return min(len(np.unique(each[self.basis])) for each in (self.labels, self.groups)) > 1


def confounds(training: Training[Any], models: dict[int, Fitted], names: list[str]) -> list[str]:
    """Say what else explains a trained run's held-out score."""
    rows, held_out = held_out_predictions(training, models)
    in_turn = dict(sorted(enumerate(names), key=lambda each: each[0] != training.positive))
    teaching = training.train_rows(FINAL)
    judged = Judged(training.examples, training.labels, teaching, rows, held_out.scores, in_turn)
    return explanations(judged, " So no answer of this model is confident.")


def explanations(judged: Judged, consequence: str = "") -> list[str]:
    """Write a sentence for each of source, view and device that explains the scores."""
    found = (next(_explained(judged, kind, consequence), None) for kind in RECORDED)
    return [sentence for sentence in found if sentence]


def _explained(judged: Judged, kind: str, consequence: str) -> Iterator[str]:
    _, categories = numbered([example.detail(kind) for example in judged.examples])
    basis, rows, labels, groups = judged.basis, judged.rows, judged.labels, judged.groups
    if len(np.unique(categories[basis])) < 2 or not judged.has_rivals:
        return
    guesses = category_scores(categories[basis], labels[basis], groups[basis])
    for label, name in judged.names.items():
        alone = giveaway(guesses, labels[basis], groups[basis], label)
        if not alone.telling:
            continue
        truth, scores = labels[rows] == label, judged.scores[:, label]
        within = estimate_within(truth, scores, categories[rows], groups[rows])
        overall = float(ranking_figures(truth, scores)[0][0]) if 0 < truth.mean() < 1 else None
        if explains(alone, overall, within):
            yield (
                f"{OPENINGS[kind]} may explain this result. The {kind} alone, with no look at the "
                f'film, tells "{name}" from the rest with an AUROC of '
                f"{decimal(alone.auroc.value)}. {_what_is_left(kind, overall, within)}"
                f"{consequence} Collect every class from every {kind}."
            )


def _what_is_left(kind: str, overall: float | None, within: Estimate) -> str:
    if within.value is None:
        return (
            f"What the model knows beyond that cannot be measured: no {kind} among the held-out "
            "films has both."
        )
    few = ", on too few patients to rely on" if within.low is None else ""
    return (
        f"The model reaches {decimal(overall)}, and among films of the same {kind} "
        f"{decimal(within.value)}{few}, where 0.50 is a coin toss."
    )
