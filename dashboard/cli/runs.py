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
from db.words import Kind

if TYPE_CHECKING:
    from engine.results.figures import Figures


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
    as_json: AsJson = False,
) -> None:
    """Train a model, test it in folds, and wait for the result."""
    from engine.curation.datasets import find_dataset
    from engine.jobs.supervisor import wait_for
    from engine.results.figures import compute_figures
    from engine.results.predictions import load_judgements
    from engine.results.summary import summarise
    from engine.runs.launch import start_run
    from engine.runs.recipes import RunRequest
    from engine.runs.records import get_run

    names = tuple(name for row in csv.reader([classes]) for name in row if name.strip())
    request = RunRequest(recipe, names, positive, seed, dict(map(_pair, settings or [])))
    workspace = open_workspace(context)
    run = start_run(workspace, find_dataset(workspace, dataset), request, workspace.owner_id)
    for note in run.notes:
        say(note, err)
    with showing_progress() as progress:
        job = wait_for(workspace, run.job.id, progress)

    run = get_run(workspace, run.id)
    figures = compute_figures(run, load_judgements(workspace, run))
    summary = summarise(figures, figures.evaluations[0])
    sentences = [*summary.warnings, summary.headline, *summary.details]
    if as_json:
        print_json({"run": run.id, **(job.result or {}), "summary": sentences})
        return
    for sentence in sentences:
        say(sentence)
    say(f"This is run {run.id}. For all its figures: wardlens report {run.id}")


def report(
    context: typer.Context,
    run_id: Annotated[int, Argument(metavar="RUN", help="The run's number.")],
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Also write each prediction to this CSV.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a finished run's figures."""
    from engine.curation.gallery import file_names
    from engine.results.downloads import figures_json, predictions_csv
    from engine.results.figures import compute_figures
    from engine.results.predictions import load_judgements
    from engine.runs.records import get_run

    workspace = open_workspace(context)
    run = get_run(workspace, run_id)
    judgements = load_judgements(workspace, run)
    if predictions:
        names = file_names(workspace, {j.example.image_id for j in judgements})
        predictions.write_bytes(predictions_csv(run, judgements, names))
    figures = compute_figures(run, judgements)
    if as_json:
        print_json(figures_json(figures))
    else:
        _print_figures(figures)


def _pair(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise UserError(f'Write a setting as KEY=VALUE, which "{setting}" is not.')
    return key.strip(), value.strip()


def _print_figures(figures: "Figures") -> None:
    from engine.results import summary, tables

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
        say()
        if run.dataset.kind is Kind.RADIOGRAPH:
            print_rows("Beside guessing", tables.baseline_rows(run, evaluation))
        print_rows("Each class", tables.class_rows(run, evaluation))
        print_rows("Each fold", tables.fold_rows(run, evaluation))
    if figures.tables:
        print_rows("Objects named correctly on each table", tables.table_rows(figures))
    for note in [*run.notes, summary.NO_DIAGNOSIS]:
        say(note)
