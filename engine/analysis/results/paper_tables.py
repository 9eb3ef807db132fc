"""Results laid out as the two papers have them."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import mean, pstdev, stdev
from typing import Any

from db.words import JobState, Split
from db.workspace import Workspace
from engine.analysis.results.metrics import score_of
from engine.analysis.results.predictions import PredictionRow, by_fold, load_methods
from engine.analysis.results.tables import Rows
from engine.ml.evaluation.metrics import Scores, spread
from engine.training.recipes import BACKBONES, BASE, TREATMENTS, TWIN
from engine.training.records import RunInfo, learning_curves, list_runs
from engine.training.settings import Scheme


def episode_rows(workspace: Workspace, run: RunInfo) -> Rows:
    """Table 2: mean (sd) accuracy over the last validation episodes, for a run or its grid."""
    rows: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for member in _family(workspace, run):
        backbone = BACKBONES[member.settings["backbone"]]
        column = f"{member.settings['shots']}-shot"
        curves = learning_curves(workspace, member.id) if member.job.state is JobState.DONE else []
        folds = {
            curve.fold: [100 * share for share in curve.episode_accuracies] for curve in curves
        }
        absent = (
            "cannot be measured" if member.job.state is JobState.DONE else str(member.job.state)
        )
        for fold in range(1, member.settings["folds"] + 1):
            shares = folds.get(fold)
            rows[backbone, f"Fold {fold}"][column] = (
                f"{mean(shares):.2f} ({pstdev(shares):.2f})" if shares else absent
            )
        middle = spread([mean(shares) for shares in folds.values()]) if folds else None
        rows[backbone, "Median [IQR]"][column] = (
            f"{middle.median:.2f} [{middle.iqr:.2f}]" if middle else absent
        )
    return [
        {"Backbone": backbone, "Fold": fold} | cells for (backbone, fold), cells in rows.items()
    ]


def twin_paper_rows(workspace: Workspace, run: RunInfo) -> Rows:
    """The Twin paper's results: each base and its Twin on held-out films, for a run or its grid."""
    split = Split.HOLDOUT if run.scheme is Scheme.HOLDOUT else Split.OUT_OF_FOLD
    rows = []
    for member in _family(workspace, run):
        methods: Mapping[str, list[PredictionRow]] = (
            load_methods(workspace, member) if member.has_results else {}
        )
        for method in (BASE, TWIN):
            folds = [
                _paper_figures(score_of(judged, len(run.classes)), run.positive)
                for judged in by_fold(methods.get(method, []), split).values()
            ]
            treatment = TREATMENTS[member.settings["treatment"]]
            rows.append(
                {
                    "Backbone": BACKBONES[member.settings["backbone"]],
                    "Trained with": treatment + (" + Twin" if method == TWIN else ""),
                }
                | {
                    name: _mean_and_sd([fold[name] for fold in folds])
                    if folds
                    else str(member.job.state)
                    for name in ("Accuracy", "Precision", "Recall", "F1")
                }
            )
    return rows


def _paper_figures(scores: Scores, positive: int | None) -> dict[str, float | None]:
    classes = scores.classes if positive is None else [scores.classes[positive]]
    metrics: dict[str, float | None] = {"Accuracy": scores.accuracy}
    for title in ("Precision", "Recall", "F1"):
        values = [getattr(own, title.lower()) for own in classes]
        metrics[title] = None if None in values else mean(values)
    return metrics


def _mean_and_sd(values: list[float | None]) -> str:
    """Leaving out the repeats in which it cannot be measured would flatter the rest."""
    measured = [value for value in values if value is not None]
    if len(measured) < len(values):
        return "cannot be measured"
    return f"{mean(measured):.3f}" + (f" ± {stdev(measured):.3f}" if len(measured) > 1 else "")


def _family(workspace: Workspace, run: RunInfo) -> list[RunInfo]:
    if run.parent_id is None:
        return [run]
    return [r for r in reversed(list_runs(workspace, run.dataset)) if r.parent_id == run.parent_id]


def encoder_rows(result: dict[str, Any]) -> Rows:
    """Table 1, from a shape job's result: mean (sd) of each encoder."""

    def cells(title: str, scores: dict[str, float] | None) -> dict[str, str]:
        return {
            f"{title}: {name}": (
                f"{scores[key]:.3f} ({scores[f'{key}_sd']:.3f}), of {scores['count']:,}"
            )
            if scores
            else "not measured"
            for key, name in (("ssim", "SSIM"), ("dice", "Dice"))
        }

    return [
        {
            "Encoder": row["encoder"],
            "Blocks": f"{row['blocks']}{', pooling' if row['pooling'] else ''}",
        }
        | cells("Test split", row["test"])
        | cells("This dataset", row["instruments"])
        for row in result["encoders"]
    ]
