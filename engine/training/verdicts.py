"""From a method's opinions to verdicts, and to the threshold that the user asked for."""

from dataclasses import replace
from typing import Any

import numpy as np

from db.words import FINAL, Verdict
from engine.ml.evaluation.operating import shift_threshold, thresholds_by_sensitivity
from engine.ml.evaluation.verdicts import Thresholds, fit_class_thresholds, fit_thresholds
from engine.ml.heads.predictions import Predictions
from engine.training.contract import Fitted, Saved, Training, Validation

TILT = "threshold"  # in a model's description: a class, and the standing above which it is called


def thresholds_of(
    training: Training[Any], models: dict[int, Fitted], model: int, *, confounded: bool
) -> Thresholds | None:
    """From its validation answers, or else the other folds', so that nothing judges itself."""
    rate = training.settings.error_rate
    if validation := models[model].validation:
        found = fit_class_thresholds(validation.predictions, training.labels[validation.rows], rate)
        return replace(found, reliability=[None] * training.n_classes) if confounded else found
    others = [fold for fold in models if fold not in (model, FINAL)]
    held_out = Predictions.joined(
        [models[fold].main[training.folds[training.eval_rows(fold)] == fold] for fold in others]
    )
    labels = np.concatenate([training.labels[training.held_out(fold)] for fold in others])
    return fit_thresholds(held_out, held_out.predicted == labels, rate)


def verdicts_of(predictions: Predictions, thresholds: Thresholds | None) -> list[Verdict]:
    """Without thresholds nothing can be vouched for, and everything is to be checked."""
    if thresholds is None:
        return [Verdict.CHECK] * len(predictions.scores)
    return [
        Verdict.CONFIDENT if confident else Verdict.UNKNOWN if unknown else Verdict.CHECK
        for confident, unknown in zip(
            thresholds.confident(predictions), thresholds.unknown(predictions), strict=True
        )
    ]


def cutoffs_of(training: Training[Any], validation: Validation) -> list[list[float]]:
    """For each class, the threshold at each percent of sensitivity."""
    labels = training.labels[validation.rows]
    return [
        thresholds_by_sensitivity(validation.predictions.scores, labels, label)
        for label in range(training.n_classes)
    ]


def at_sensitivity(training: Training[Any], fitted: Fitted, wanted: float) -> Fitted:
    """The model with its main method's threshold moved to find that share in validation."""
    assert fitted.validation
    assert training.positive is not None
    if not (cutoffs := cutoffs_of(training, fitted.validation)[training.positive]):
        return fitted
    tilt = {TILT: [training.positive, cutoffs[round(100 * wanted)]]}
    saved = replace(fitted.saved, description=fitted.saved.description | tilt)
    return Fitted(
        fitted.answers | {next(iter(fitted.answers)): at_threshold(fitted.main, saved)},
        saved,
        replace(fitted.validation, predictions=at_threshold(fitted.validation.predictions, saved)),
    )


def at_threshold(predictions: Predictions, saved: Saved) -> Predictions:
    if (tilt := saved.description.get(TILT)) is None:
        return predictions
    return Predictions.by_margin(shift_threshold(predictions.scores, *tilt), predictions.ood_score)
