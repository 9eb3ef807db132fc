"""From a method's opinions to verdicts."""

from typing import Any

import numpy as np

from db.words import FINAL, Verdict
from engine.evaluation.verdicts import Thresholds, fit_thresholds
from engine.heads.opinions import Opinions
from engine.runs.contract import Training
from engine.runs.recipes import EquipmentSettings


def thresholds_of(
    training: Training[Any], answers: dict[int, Opinions], model: int
) -> Thresholds | None:
    """From the other folds' held-out answers, so that no object helps to judge itself."""
    if not isinstance(training.settings, EquipmentSettings):
        return None
    others = [fold for fold in answers if fold not in (model, FINAL)]
    held_out = Opinions.joined(
        [answers[fold][training.folds[training.judged(fold)] == fold] for fold in others]
    )
    labels = np.concatenate([training.labels[training.held_out(fold)] for fold in others])
    return fit_thresholds(held_out, held_out.predicted == labels, training.settings.error_rate)


def verdicts_of(opinions: Opinions, thresholds: Thresholds | None) -> list[Verdict]:
    """Without thresholds nothing can be vouched for, and everything is to be checked."""
    if thresholds is None:
        return [Verdict.CHECK] * len(opinions.scores)
    return [
        Verdict.CONFIDENT if confident else Verdict.UNKNOWN if unknown else Verdict.CHECK
        for confident, unknown in zip(
            thresholds.confident(opinions), thresholds.unknown(opinions), strict=True
        )
    ]
