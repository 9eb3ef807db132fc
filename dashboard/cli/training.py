"""`wardlens train`."""

import csv
from typing import Annotated

import typer
from typer import Option

from dashboard.cli.terminal import (
    AsJson,
    DatasetName,
    err,
    open_workspace,
    print_json,
    say,
    showing_progress,
)
from db.errors import UserError

app = typer.Typer()


@app.command()
def train(
    context: typer.Context,
    dataset: DatasetName,
    recipe: Annotated[str, Option(help="A named set of training settings.")] = "quick",
    classes: Annotated[str, Option(metavar="A,B", help="Train on these classes only.")] = "",
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The finding to look for.")
    ] = None,
    seed: Annotated[int, Option(help="The same seed gives the same predictions.")] = 0,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting.")
    ] = None,
    grid: Annotated[
        bool, Option("--grid", help="A run for each cell of the paper's grid.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train a model, test it in folds, and wait for the result."""
    from engine.analysis.results.metrics import load_metrics
    from engine.analysis.results.summary import summarise
    from engine.datasets.curation.datasets import find_dataset
    from engine.operations.jobs.supervisor import wait_for
    from engine.platform.jobs import queue
    from engine.training.job import TrainingResult
    from engine.training.launch import start_grid, start_run
    from engine.training.recipes import RunRequest
    from engine.training.records import get_run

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
        for run in runs:  # also those of a grid that had not had their turn
            queue.cancel(workspace, run.job.id)
        raise

    run, job = get_run(workspace, runs[0].id), jobs[0]
    metrics = load_metrics(workspace, run)
    sentences = summarise(metrics, metrics.evaluations[0]).sentences
    if as_json:
        print_json(
            {
                "run": run.id,
                "runs": [each.id for each in runs],
                **job.result_as(TrainingResult).model_dump(),
                "findings": run.findings,
                "summary": sentences,
            }
        )
        return
    for sentence in sentences:
        say(sentence)
    say(f"This is run {run.id}. For all its figures: wardlens report {run.id}")


def _pair(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise UserError(f'Write a setting as KEY=VALUE, which "{setting}" is not.')
    return key.strip(), value.strip()
