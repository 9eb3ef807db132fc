"""Whether a run's score on films is explained by where, or how, they were taken."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from db.words import FINAL
from engine.basics.wording import decimal
from engine.datasets.curation.snapshots import RECORDED
from engine.ml.arrays import Floats, Ints
from engine.ml.evaluation.confounding import category_scores, explains, giveaway, numbered
from engine.ml.evaluation.intervals import Estimate, estimate_within
from engine.training.contract import Fitted, Training
from engine.training.verdicts import held_out_predictions

OPENINGS = {
    "source": "Where a film came from",
    "view": "How a film was taken",
    "device": "Which device took a film",
}


def confounds(training: Training[Any], models: dict[int, Fitted], names: list[str]) -> list[str]:
    """Write a sentence for each of source, view and device that explains the held-out score."""
    rows, held_out = held_out_predictions(training, models)
    scores = held_out.scores
    found = (next(_explained(training, kind, rows, scores, names), None) for kind in RECORDED)
    return [sentence for sentence in found if sentence]


def _explained(
    training: Training[Any], kind: str, rows: Ints, scores: Floats, names: list[str]
) -> Iterator[str]:
    _, categories = numbered([example.detail(kind) for example in training.examples])
    teaching, labels, groups = training.train_rows(FINAL), training.labels, training.groups
    if len(set(categories[teaching])) < 2:
        return
    guesses = category_scores(categories[teaching], labels[teaching], groups[teaching])
    for label in sorted(range(training.n_classes), key=lambda label: label != training.positive):
        alone = giveaway(guesses, labels[teaching], groups[teaching], label)
        overall, within = (
            estimate_within(labels[rows] == label, scores[:, label], strata, groups[rows])
            for strata in (np.zeros_like(rows), categories[rows])
        )
        if explains(alone, overall.value, within):
            yield (
                f"{OPENINGS[kind]} may explain this result. The {kind} alone, with no look at the "
                f'film, tells "{names[label]}" from the rest with an AUROC of '
                f"{decimal(alone.auroc.value)}. {_what_is_left(kind, overall, within)} So no "
                f"answer of this model is confident. Collect every class from every {kind}."
            )


def _what_is_left(kind: str, overall: Estimate, within: Estimate) -> str:
    if within.value is None:
        return (
            f"What the model knows beyond that cannot be measured: no {kind} among the held-out "
            "films has both."
        )
    few = ", on too few patients to rely on" if within.low is None else ""
    return (
        f"The model reaches {decimal(overall.value)}, and among films of the same {kind} "
        f"{decimal(within.value)}{few}, where 0.50 is a coin toss."
    )
