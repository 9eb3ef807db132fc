"""Results laid out as the two papers have them."""

from collections import defaultdict
from statistics import mean, pstdev, stdev

from db.words import JobState, Split
from db.workspace import Workspace
from engine.analysis.results.metrics import score_of
from engine.analysis.results.predictions import load_methods
from engine.analysis.results.tables import Rows
from engine.ml.evaluation.metrics import Scores, spread
from engine.ml.fewshot.fidelity import Fidelity
from engine.training.methods.registry import BASE, TWIN
from engine.training.records import RunInfo, learning_curves, list_runs
from engine.training.settings import TREATMENTS, Scheme
from engine.training.shapes import ShapeResult

TWIN_FIGURES = ("Accuracy", "Precision", "Recall", "F1")


def episode_rows(workspace: Workspace, run: RunInfo) -> Rows:
    """Lay out Table 2, for a run or its grid: mean (sd) accuracy in the last episodes."""
    rows: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for member in _family(workspace, run):
        backbone = member.checked_settings.network.title
        for fold, cell in _episode_cells(workspace, member).items():
            rows[backbone, fold][f"{member.settings['shots']}-shot"] = cell
    return [{"Backbone": name, "Fold": fold} | cells for (name, fold), cells in rows.items()]


def _episode_cells(workspace: Workspace, run: RunInfo) -> dict[str, str]:
    done = run.job.state is JobState.DONE
    curves = learning_curves(workspace, run.id) if done else []
    folds = {f"Fold {c.fold}": [100 * share for share in c.episode_accuracies] for c in curves}
    cells = {fold: f"{mean(each):.2f} ({pstdev(each):.2f})" for fold, each in folds.items() if each}
    if folds:
        middle = spread([mean(shares) for shares in folds.values()])
        cells["Median [IQR]"] = f"{middle.median:.2f} [{middle.iqr:.2f}]"
    titles = [*(f"Fold {fold + 1}" for fold in range(run.settings["folds"])), "Median [IQR]"]
    return dict.fromkeys(titles, "cannot be measured" if done else str(run.job.state)) | cells


def twin_paper_rows(workspace: Workspace, run: RunInfo) -> Rows:
    """Lay out the Twin paper's table, for a run or its grid: each base, and its Twin."""
    return [
        {
            "Backbone": member.checked_settings.network.title,
            "Trained with": TREATMENTS[member.settings["treatment"]] + suffix,
        }
        | _twin_cells(workspace, member, method)
        for member in _family(workspace, run)
        for method, suffix in ((BASE, ""), (TWIN, " + Twin"))
    ]


def _twin_cells(workspace: Workspace, run: RunInfo, method: str) -> dict[str, str]:
    if not run.has_results:
        return dict.fromkeys(TWIN_FIGURES, str(run.job.state))
    split = Split.HOLDOUT if run.scheme is Scheme.HOLDOUT else Split.OUT_OF_FOLD
    folds = load_methods(workspace, run)[method].by_fold(split).values()
    figures = [_paper_figures(score_of(own, len(run.classes)), run.positive) for own in folds]
    return {name: _mean_and_sd([fold[name] for fold in figures]) for name in TWIN_FIGURES}


def _paper_figures(scores: Scores, positive: int | None) -> dict[str, float | None]:
    classes = scores.classes if positive is None else [scores.classes[positive]]
    metrics: dict[str, float | None] = {"Accuracy": scores.accuracy}
    for title in TWIN_FIGURES[1:]:
        values = [getattr(own, title.lower()) for own in classes]
        metrics[title] = None if None in values else mean(values)
    return metrics


def _mean_and_sd(values: list[float | None]) -> str:
    """Write the mean of all repeats. Leaving out those not measured would flatter the rest."""
    measured = [value for value in values if value is not None]
    if len(measured) < len(values):
        return "cannot be measured"
    return f"{mean(measured):.3f}" + (f" ± {stdev(measured):.3f}" if len(measured) > 1 else "")


def _family(workspace: Workspace, run: RunInfo) -> list[RunInfo]:
    if run.parent_id is None:
        return [run]
    return [r for r in reversed(list_runs(workspace, run.dataset)) if r.parent_id == run.parent_id]


def encoder_rows(result: ShapeResult) -> Rows:
    """Lay out Table 1, from a shape job's result: mean (sd) of each encoder."""

    def cells(title: str, of: Fidelity | None) -> dict[str, str]:
        ssim = dice = "not measured"
        if of:
            ssim = f"{of.ssim:.3f} ({of.ssim_sd:.3f}), of {of.count:,}"
            dice = f"{of.dice:.3f} ({of.dice_sd:.3f}), of {of.count:,}"
        return {f"{title}: SSIM": ssim, f"{title}: Dice": dice}

    return [
        {"Encoder": row.encoder, "Blocks": f"{row.blocks}{', pooling' if row.pooling else ''}"}
        | cells("Test split", row.test)
        | cells("This dataset", row.instruments)
        for row in result.encoders
    ]
