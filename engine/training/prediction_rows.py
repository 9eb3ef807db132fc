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

ANSWER = ("predicted", "scores", "reliability", "verdict")
SILENCE = dict.fromkeys(ANSWER)


def prediction_rows(
    run: RunInfo,
    training: Training[Any],
    models: dict[int, Fitted],
    thresholds: dict[int, Thresholds | None],
    detections: list[MatchedDetection],
) -> Iterator[dict[str, Any]]:
    scheme, examples = run.scheme, training.examples
    tables = raw_tables(examples) if run.settings.get("raw_photos") else {}
    seen = {found.object_id for found in detections}
    missed = [e for objects in tables.values() for e in objects if e.object_id not in seen]

    def subject(row: int) -> dict[str, Any]:
        if row < len(examples):
            return _subject(examples[row], _split(scheme, examples[row]), MaskOrigin.GIVEN)
        found = detections[row - len(examples)]
        return _subject(found, Split.TABLE, MaskOrigin.AUTOMATIC, found.region.box)

    for model, fitted in models.items():
        repeat = model - 1 if scheme is Scheme.HOLDOUT and model != FINAL else 0
        rows, unlike = training.eval_rows(model).tolist(), set(fitted.unlike.tolist())
        for place, (method, predictions) in enumerate(fitted.answers.items()):
            key = {"run_id": run.id, "method": method, "repeat": repeat, "fold": model}
            # The thresholds are the main method's, and vouch for no other.
            verdicts = verdicts_of(predictions, None if place else thresholds[model])
            columns = (predictions.predicted, predictions.scores, predictions.reliability)
            answers = zip(*(column.tolist() for column in columns), strict=True)
            for row, answer, verdict in zip(rows, answers, verdicts, strict=True):
                if row >= len(examples):
                    verdict = detections[row - len(examples)].item.verdict(verdict)
                if row in unlike and verdict is Verdict.CONFIDENT:
                    verdict = Verdict.CHECK
                yield key | subject(row) | dict(zip(ANSWER, (*answer, verdict), strict=True))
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


def _split(scheme: Scheme, example: Example) -> Split:
    if example.role is Role.TEACH:
        return Split.HOLDOUT if scheme is Scheme.HOLDOUT else Split.OUT_OF_FOLD
    return Split.TABLE if example.layout is Layout.TABLE else Split.EXTERNAL
