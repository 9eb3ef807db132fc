"""Says which classes the scale card might separate."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from db.words import FINAL
from engine.basics.wording import listed
from engine.training.contract import Fitted, Training
from engine.training.verdicts import held_out_predictions

LENGTHS = "lengths"  # among a stored model's tensors
FEWEST_MISTAKES, MOST_PAIRS = 2, 4


def notes_on_size(
    training: Training[Any], models: dict[int, Fitted], classes: Sequence[str]
) -> list[str]:
    if (lengths := models[FINAL].saved.tensors.get(LENGTHS)) is None:
        return []
    measured, (rows, held_out) = np.isfinite(lengths[:, 0]), held_out_predictions(training, models)
    answers = zip(training.labels[rows].tolist(), held_out.predicted.tolist(), strict=True)
    confused = Counter((min(pair), max(pair)) for pair in answers if pair[0] != pair[1])
    pairs = [
        f"{classes[one]} with {classes[other]}"
        for (one, other), count in confused.most_common()
        if count >= FEWEST_MISTAKES and not (measured[one] and measured[other])
    ]
    notes = []
    if measured.any():
        notes.append(
            f"It knows the length of {measured.sum()} of its {len(classes)} classes, and uses that "
            "on photos that show the scale card."
        )
    if pairs:
        notes.append(
            f"It confuses {listed(pairs[:MOST_PAIRS])}. If they differ in length, the scale card "
            "would separate them: add three photos of each beside it, and lay it on the table."
        )
    return notes
