"""Turns a method's predictions into verdicts, and moves its threshold as the user asked."""

from dataclasses import replace
from typing import Any

import numpy as np

from db.words import FINAL, Verdict
from engine.ml.arrays import Ints
from engine.ml.evaluation.operating import shift_threshold, thresholds_by_sensitivity
from engine.ml.evaluation.ticks import Rehearsal, fit_tick_thresholds
from engine.ml.evaluation.verdicts import Thresholds, fit_class_thresholds, fit_thresholds
from engine.ml.heads.predictions import Predictions
from engine.training.contract import Fitted, Saved, Training, Validation

TILT = "threshold"  # in a model's description: a class, and the score above which it is called


def thresholds_of(
    training: Training[Any], models: dict[int, Fitted], model: int, *, confounded: bool
) -> Thresholds | None:
    """Fit a model's thresholds on its validation answers, or else on the other folds' answers."""
    rate, labels, groups = training.settings.error_rate, training.labels, training.groups
    if validation := models[model].validation:
        rows = validation.rows
        found = fit_class_thresholds(validation.predictions, labels[rows], groups[rows], rate)
        return replace(found, reliability=[None] * training.n_classes) if confounded else found
    if others := [f.rehearsal for fold, f in models.items() if f.rehearsal and fold != model]:
        rehearsal = Rehearsal.joined(others)
        return fit_tick_thresholds(rehearsal, labels, groups, training.on_tables, rate)
    rows, held_out = held_out_predictions(training, models, without=model)
    return fit_thresholds(held_out, held_out.predicted == labels[rows], groups[rows], rate)


def held_out_predictions(
    training: Training[Any], models: dict[int, Fitted], without: int = FINAL
) -> tuple[Ints, Predictions]:
    """Pool the rows that the folds held out, and the main method's answers on them."""
    folds = [fold for fold in models if fold not in (without, FINAL)]
    return np.concatenate([training.held_out(fold) for fold in folds]), Predictions.joined(
        [models[fold].main[training.folds[training.eval_rows(fold)] == fold] for fold in folds]
    )


def verdicts_of(predictions: Predictions, thresholds: Thresholds | None) -> list[Verdict]:
    """Give each answer its verdict. Without thresholds, everything is to be checked."""
    if thresholds is None:
        return [Verdict.CHECK] * len(predictions.scores)
    return [
        Verdict.CONFIDENT if confident else Verdict.UNKNOWN if unknown else Verdict.CHECK
        for confident, unknown in zip(
            thresholds.confident(predictions), thresholds.unknown(predictions), strict=True
        )
    ]


def cutoffs_of(training: Training[Any], validation: Validation) -> list[list[float]]:
    """List, for each class, the threshold at each percent of sensitivity."""
    labels = training.labels[validation.rows]
    return [
        thresholds_by_sensitivity(validation.predictions.scores, labels, label)
        for label in range(training.n_classes)
    ]


def at_sensitivity(training: Training[Any], fitted: Fitted, wanted: float) -> Fitted:
    """Move the main method's threshold so that it finds the `wanted` share in validation."""
    assert fitted.validation
    assert training.positive is not None
    if not (cutoffs := cutoffs_of(training, fitted.validation)[training.positive]):
        return fitted
    tilt = {TILT: [training.positive, cutoffs[round(100 * wanted)]]}
    saved = replace(fitted.saved, description=fitted.saved.description | tilt)
    validated = at_threshold(fitted.validation.predictions, saved)
    return replace(
        fitted,
        answers=fitted.answers | {next(iter(fitted.answers)): at_threshold(fitted.main, saved)},
        saved=saved,
        validation=replace(fitted.validation, predictions=validated),
    )


def at_threshold(predictions: Predictions, saved: Saved) -> Predictions:
    if (tilt := saved.description.get(TILT)) is None:
        return predictions
    return Predictions.by_margin(shift_threshold(predictions.scores, *tilt), predictions.ood_score)
