"""From the answers of a run's models to the rows of the predictions table."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from db.words import FINAL, Layout, MaskOrigin, Role, Split, Verdict
from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.ml.evaluation.verdicts import Thresholds
from engine.training.contract import Fitted, Training
from engine.training.methods.registry import SOURCE_HELD_OUT
from engine.training.raw_photos import MatchedDetection, raw_tables
from engine.training.records import RunInfo
from engine.training.settings import Scheme
from engine.training.sources import HELD_OUT, Refit, sources_to_hold_out, without_each
from engine.training.verdicts import at_sensitivity, thresholds_of, verdicts_of

SILENCE = dict.fromkeys(("predicted", "scores", "reliability", "verdict"))


def prediction_rows(
    run: RunInfo,
    training: Training[Any],
    models: dict[int, Fitted],
    thresholds: dict[int, Thresholds | None],
    detections: list[MatchedDetection],
) -> Iterator[dict[str, Any]]:
    subjects = [_subject(e, _split(run, e), MaskOrigin.GIVEN) for e in training.examples]
    subjects += [_subject(d, Split.TABLE, MaskOrigin.AUTOMATIC, d.region.box) for d in detections]
    tables = raw_tables(training.examples) if run.settings.get("raw_photos") else {}
    seen = {found.object_id for found in detections}
    missed = [e for objects in tables.values() for e in objects if e.object_id not in seen]

    for model, fitted in models.items():
        repeat = model - 1 if run.scheme is Scheme.HOLDOUT and model != FINAL else 0
        for place, (method, predictions) in enumerate(fitted.answers.items()):
            key = {"run_id": run.id, "method": method, "repeat": repeat, "fold": model}
            # The thresholds are the main method's, and vouch for no other.
            verdicts = verdicts_of(predictions, None if place else thresholds[model])
            unlike = set(fitted.unlike)
            for row, scores, reliability, verdict in zip(
                training.eval_rows(model),
                predictions.scores,
                predictions.reliability,
                verdicts,
                strict=True,
            ):
                if row >= len(training.examples):
                    verdict = detections[row - len(training.examples)].item.verdict(verdict)
                if row in unlike and verdict is Verdict.CONFIDENT:
                    verdict = Verdict.CHECK
                answer = {
                    "predicted": int(scores.argmax()),
                    "scores": scores.tolist(),
                    "reliability": float(reliability),
                    "verdict": verdict,
                }
                yield key | subjects[row] | answer
            for example in missed:
                yield key | _subject(example, Split.TABLE, MaskOrigin.AUTOMATIC) | SILENCE


def held_out_source_rows(
    run: RunInfo, training: Training[Any], refit: Refit, progress: Progress, *, confounded: bool
) -> Iterator[dict[str, Any]]:
    """Fit a model without each source, and give its answers there. Each has a fold of its own."""
    divisions = without_each(training, sources_to_hold_out(training), progress)
    for fold, (divided, own) in enumerate(divisions, start=1):
        fitted = refit(divided, HELD_OUT)
        if (wanted := divided.settings.sensitivity) is not None:
            fitted = at_sensitivity(divided, fitted, wanted)
        models = {HELD_OUT: fitted}
        thresholds = {HELD_OUT: thresholds_of(divided, models, HELD_OUT, confounded=confounded)}
        objects = {training.examples[row].object_id for row in np.flatnonzero(own)}
        for row in prediction_rows(run, divided, models, thresholds, []):
            if row["object_id"] in objects:
                yield row | {"method": SOURCE_HELD_OUT, "fold": fold}


def _subject(
    item: Example | MatchedDetection, split: Split, origin: MaskOrigin, box: object = None
) -> dict[str, Any]:
    return {
        "object_id": item.object_id,
        "image_id": item.image_id,
        "split": split,
        "mask_origin": origin,
        "box": box,
    }


def _split(run: RunInfo, example: Example) -> Split:
    if example.role is Role.TEACH:
        return Split.HOLDOUT if run.scheme is Scheme.HOLDOUT else Split.OUT_OF_FOLD
    return Split.TABLE if example.layout is Layout.TABLE else Split.EXTERNAL
