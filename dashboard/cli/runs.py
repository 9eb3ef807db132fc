"""`wardlens runs`: looking after runs and their models."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    DatasetName,
    RunId,
    interface,
    print_json,
    print_rows,
    say,
    show,
)
from db.errors import UserError

app = typer.Typer(
    name="runs",
    no_args_is_help=True,
    help="List, name, delete and move runs, and judge outside scores.",
)


@app.command("list")
def list_all(context: typer.Context, dataset: DatasetName, as_json: AsJson = False) -> None:
    """List a dataset's runs, the newest first."""
    runs = interface(context).dataset(dataset).runs()
    if as_json:
        print_json(
            json.loads(runs.drop(columns=["title", "description"]).to_json(orient="records"))
        )
    elif len(runs):
        shown = {"title": "Run", "description": "", "state": "State", "note": "Note"}
        rows = runs.fillna({"note": ""}).to_dict("records")
        print_rows("", [{title: row[key] for key, title in shown.items()} for row in rows])
    else:
        say("This dataset has no runs.")


@app.command()
def score(
    context: typer.Context,
    dataset: DatasetName,
    sheet: Annotated[Path, Argument(help="A sheet with a row of scores for each film.")],
    column: Annotated[
        list[str] | None,
        Option(metavar="WORD=HEADER", help="The column of score, file, accession or a finding."),
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="What a high score stands for.")
    ] = None,
    threshold: Annotated[
        list[str] | None, Option(metavar="[FINDING=]T", help="The vendor's, on the sheet's scale.")
    ] = None,
    scale: Annotated[int | None, Option(help="1 or 100, if the scores do not show it.")] = None,
    encoding: Annotated[str | None, Option(help="The sheet's, such as cp1250.")] = None,
    name: Annotated[str | None, Option(help="A name for the run.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a run from a sheet of outside scores, such as a vendor's."""
    from engine.training.outside.sheet import ScoreChoices

    if not all("=" in text for text in column or ()):
        raise UserError("Write --column as WORD=HEADER, such as score=Probability.")
    columns = {word: header or None for word, _, header in (c.partition("=") for c in column or ())}
    given = {finding: value for finding, _, value in (t.rpartition("=") for t in threshold or ())}
    choices = ScoreChoices(columns, positive, given.pop("", None), given, scale, encoding)
    show(interface(context).dataset(dataset).take_scores(sheet, choices, name), as_json)


@app.command()
def edit(
    context: typer.Context,
    run_id: RunId,
    name: Annotated[str | None, Option(help="A name for it.")] = None,
    note: Annotated[str | None, Option(help="A note on it.")] = None,
    use: Annotated[bool, Option("--use", help="Make it the dataset's model in use.")] = False,
) -> None:
    """Name or annotate a run, or put it in use."""
    run = interface(context).run(run_id)
    run.edit(name=name, note=note, use=use)
    say(run.info.title)


@app.command("try")
def try_model(context: typer.Context, run_id: RunId, as_json: AsJson = False) -> None:
    """Try a run's model beside the one in use, on inspections that neither learned from."""
    show(interface(context).run(run_id).trial(), as_json)


@app.command()
def delete(context: typer.Context, run_id: RunId) -> None:
    """Delete a run with its predictions and its model, for good."""
    interface(context).run(run_id).delete()
    say(f"Deleted run {run_id}.")


@app.command()
def export(
    context: typer.Context,
    run_id: RunId,
    file: Annotated[Path, Argument(help="The file to write, such as model.safetensors.")],
) -> None:
    """Write a run's final model as one file."""
    interface(context).run(run_id).export(file)
    say(f"Wrote the model of run {run_id} to {file}.")


@app.command()
def load(
    context: typer.Context,
    file: Annotated[Path, Argument(help="An exported model.")],
    dataset: Annotated[str | None, Option(help="By default, the one that it learned on.")] = None,
    as_json: AsJson = False,
) -> None:
    """Load a model from another workspace."""
    run = interface(context).load_model(file, dataset).info
    if as_json:
        print_json({"run": run.id, "dataset": run.dataset.name, "cautions": run.cautions})
        return
    for sentence in [*run.cautions, f'It is now run {run.id} of "{run.dataset.name}".']:
        say(sentence)
