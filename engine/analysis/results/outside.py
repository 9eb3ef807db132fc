"""What must be said of a run of outside scores."""

from collections import Counter

import numpy as np

from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import labels_of
from engine.basics.wording import counted, listed, percent
from engine.training.records import RunInfo


def describe_scores(run: RunInfo, evaluation: Evaluation) -> str:
    if reader := run.settings.get("reader"):
        return f"These are the answers of {reader} in reading {run.settings['reading']}."
    said = f'These scores come from the column "{run.settings["column"]}" of a sheet.'
    if np.isin(evaluation.predictions.scores, (0, 1)).all():
        return f"{said} They are only yes and no, so the AUROC is the balanced accuracy."
    return f"{said} A film counts as positive from a score of {run.settings['threshold']:g}."


def describe_unscored(metrics: RunMetrics) -> list[str]:
    """Count the films without a score, and say what they could do to the figures."""
    run, unscored = metrics.run, metrics.unscored
    if not unscored or run.positive is None:
        return []
    class_ids = metrics.objects.columns.class_id[metrics.objects.rows_of(unscored.object_ids)]
    counts = Counter(labels_of(run, class_ids).tolist())
    each = listed([f"{count:,} {run.classes[place]}" for place, count in sorted(counts.items())])
    own, other = (
        metrics.evaluations[0].scores.classes[n] for n in (run.positive, 1 - run.positive)
    )
    worst = [
        f"{name} would be {percent(scores.found / (scores.count + counts[place]))}"
        for name, scores, place in [
            ("sensitivity", own, run.positive),
            ("specificity", other, 1 - run.positive),
        ]
        if counts[place]
    ]
    return [
        f"There is no score for {len(unscored):,} of "
        f"{counted(len(metrics.examples), 'labelled film')} ({each}), so the figures leave them "
        f"out. If each counted as a mistake, {listed(worst)}."
    ]
