"""`wardlens train` and `wardlens learn`."""

import csv
from typing import Annotated

import typer
from typer import Option

from dashboard.cli.terminal import (
    AsJson,
    DatasetName,
    interface,
    print_json,
    say,
    show,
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
    from engine.training.recipes import RunRequest

    names = tuple(name for row in csv.reader([classes]) for name in row if name.strip())
    request = RunRequest(recipe, names, positive, seed, dict(map(_pair, settings or [])))
    runs = interface(context).dataset(dataset).carry_out(request, grid=grid)
    run, summary = runs[0].info, runs[0].summary()
    if as_json:
        ids = {"run": run.id, "runs": [each.id for each in runs]}
        print_json(ids | (run.job.result or {}) | {"findings": run.findings, "summary": summary})
        return
    for sentence in summary:
        say(sentence)
    say(f"This is run {run.id}. For all its figures: wardlens report {run.id}")
    if not runs[0].in_use:
        say(f"Its model is not in use yet. To use it: wardlens runs edit {run.id} --use")


@app.command()
def learn(
    context: typer.Context,
    dataset: DatasetName,
    everything: Annotated[
        bool, Option("--all", help="Keep no inspection back to try the new model on.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Teach what people corrected in inspections, train, and try the new model."""
    run = interface(context).dataset(dataset).learn(keep_back=not everything)
    tried = None if run.in_use else run.trial()
    if as_json:
        print_json({"run": run.id, "trial": tried and tried.to_dict()})
    elif tried:
        show(tried)
        say(f"To use the new model: wardlens runs edit {run.id} --use")
    else:
        say(f"Run {run.id} is the model in use.")


def _pair(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals:
        raise UserError(f'Write a setting as KEY=VALUE, which "{setting}" is not.')
    return key.strip(), value.strip()
