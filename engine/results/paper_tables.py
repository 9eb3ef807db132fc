"""Results laid out as the few-shot paper has them."""

from collections import defaultdict
from statistics import mean, pstdev
from typing import Any

from db.words import JobState
from db.workspace import Workspace
from engine.evaluation.metrics import spread
from engine.results.tables import Rows
from engine.runs.recipes import BACKBONES
from engine.runs.records import RunInfo, learning_curves, list_runs


def episode_rows(workspace: Workspace, run: RunInfo) -> Rows:
    """Table 2: mean (sd) accuracy over the last validation episodes, for a run or its grid."""
    family = (
        [r for r in list_runs(workspace, run.dataset) if r.parent_id == run.parent_id]
        if run.parent_id
        else [run]
    )
    rows: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for member in reversed(family):
        backbone, column = (
            BACKBONES[member.settings["backbone"]],
            f"{member.settings['shots']}-shot",
        )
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
