"""`wardlens train` and `wardlens report`."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    err,
    open_workspace,
    print_json,
    print_rows,
    say,
    showing_progress,
)
from db.errors import UserError
from db.words import Kind, MaskOrigin

if TYPE_CHECKING:
    from engine.results.figures import Figures

app = typer.Typer()


@app.command()
def train(
    context: typer.Context,
    dataset: Annotated[str, Argument(help="The dataset's name.")],
    recipe: Annotated[str, Option(help="A named set of training settings.")] = "quick",
    classes: Annotated[str, Option(metavar="A,B", help="Train on these classes only.")] = "",
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The finding to look for.")
    ] = None,
    seed: Annotated[int, Option(help="The same seed gives the same predictions.")] = 0,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting.")
    ] = None,
    grid: Annotated[bool, Option("--grid", help="Each backbone and number of shots.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train a model, test it in folds, and wait for the result."""
    from engine.curation.datasets import find_dataset
    from engine.jobs import queue
    from engine.jobs.supervisor import wait_for
    from engine.results.figures import compute_figures
    from engine.results.predictions import load_judgements
    from engine.results.summary import summarise
    from engine.runs.launch import start_grid, start_run
    from engine.runs.recipes import RunRequest
    from engine.runs.records import get_run

    names = tuple(name for row in csv.reader([classes]) for name in row if name.strip())
    request = RunRequest(recipe, names, positive, seed, dict(map(_pair, settings or [])))
    workspace = open_workspace(context)
    asked = (workspace, find_dataset(workspace, dataset), request, workspace.owner_id)
    runs = start_grid(*asked) if grid else [start_run(*asked)]
    for note in runs[0].notes:
        say(note, err)
    try:
        with showing_progress() as progress:
            jobs = [wait_for(workspace, run.job.id, progress) for run in runs]
    except KeyboardInterrupt:
        for run in runs:
            queue.cancel(workspace, run.job.id)
        raise

    run, job = get_run(workspace, runs[0].id), jobs[0]
    figures = compute_figures(run, load_judgements(workspace, run))
    summary = summarise(figures, figures.evaluations[0])
    sentences = [*summary.warnings, summary.headline, *summary.details]
    if as_json:
        print_json(
            {
                "run": run.id,
                "runs": [each.id for each in runs],
                **(job.result or {}),
                "summary": sentences,
            }
        )
        return
    for sentence in sentences:
        say(sentence)
    say(f"This is run {run.id}. For all its figures: wardlens report {run.id}")


@app.command()
def report(
    context: typer.Context,
    run_id: Annotated[int, Argument(metavar="RUN", help="The run's number.")],
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Also write each prediction to this CSV.")
    ] = None,
    masks: Annotated[
        MaskOrigin, Option(help="Whose masks those predictions are from.")
    ] = MaskOrigin.GIVEN,
    as_json: AsJson = False,
) -> None:
    """Show a finished run's figures."""
    from engine.curation.gallery import file_names
    from engine.results.downloads import figures_json, predictions_csv
    from engine.results.figures import compute_figures
    from engine.results.paper_tables import episode_rows
    from engine.results.predictions import load_judgements
    from engine.results.trust import load_raw_answers
    from engine.runs.records import get_run

    workspace = open_workspace(context)
    run = get_run(workspace, run_id)
    judgements = load_judgements(workspace, run)
    raw = load_raw_answers(workspace, run, judgements)
    if predictions:
        if masks is MaskOrigin.AUTOMATIC and not raw:
            raise UserError(
                "This run was not tested from raw photos: train with --set raw_photos=true."
            )
        names = file_names(workspace, {j.example.image_id for j in judgements})
        predictions.write_bytes(
            predictions_csv(run, raw if masks is MaskOrigin.AUTOMATIC else judgements, names)
        )
    figures = compute_figures(run, judgements, raw)
    episodes = episode_rows(workspace, run) if run.recipe == "paper" else []
    if as_json:
        print_json(figures_json(figures) | {"episodes": episodes})
    else:
        _print_figures(figures, episodes)


def _pair(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise UserError(f'Write a setting as KEY=VALUE, which "{setting}" is not.')
    return key.strip(), value.strip()


def _print_figures(figures: "Figures", episodes: list[dict[str, str]]) -> None:
    from engine.results import summary, tables, trust

    run = figures.run
    say(
        f"Run {run.id}: the {run.recipe} recipe on {run.dataset.name}, seed {run.seed}",
        style="bold",
    )
    if run.dataset.synthetic:
        say(summary.SYNTHETIC)
    for warning in summary.summarise(figures, figures.evaluations[0]).warnings:
        say(warning, style="yellow")
    for evaluation in figures.evaluations:
        said = summary.summarise(figures, evaluation)
        say()
        say(summary.split_title(run, evaluation.split), style="bold underline")
        say(" ".join([said.headline, *said.details]))
        if run.dataset.kind is Kind.EQUIPMENT:
            say(trust.describe_trust(run, evaluation.trust))
        say()
        if run.dataset.kind is Kind.RADIOGRAPH:
            print_rows("Beside guessing", tables.baseline_rows(run, evaluation))
        print_rows("Each class", tables.class_rows(run, evaluation))
        print_rows("Each fold", tables.fold_rows(run, evaluation))
    if figures.raw:
        say(trust.describe_raw(figures.raw))
        print_rows("From raw photos", tables.raw_rows(figures))
    if episodes:
        print_rows("Accuracy over validation episodes, in percent: mean (sd)", episodes)
    if figures.tables:
        print_rows("Objects named correctly on each table", tables.table_rows(figures))
    for note in [*run.notes, summary.NO_DIAGNOSIS]:
        say(note)
