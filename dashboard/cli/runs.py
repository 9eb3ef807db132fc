"""`wardlens runs`: looking after runs and their models."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    DatasetName,
    RunId,
    open_workspace,
    print_json,
    print_rows,
    say,
)

app = typer.Typer(name="runs", no_args_is_help=True, help="List, name, delete and move models.")


@app.command("list")
def list_all(
    context: typer.Context,
    dataset: DatasetName,
    as_json: AsJson = False,
) -> None:
    """List a dataset's runs, the newest first."""
    from engine.datasets.curation.datasets import find_dataset
    from engine.training.records import list_runs

    workspace = open_workspace(context)
    runs = list_runs(workspace, find_dataset(workspace, dataset))
    if as_json:
        print_json(
            [
                {
                    "run": r.id,
                    "recipe": r.recipe,
                    "state": r.job.state,
                    "name": r.name,
                    "note": r.remark,
                    "in_use": r.in_use,
                }
                for r in runs
            ]
        )
    elif runs:
        print_rows(
            "",
            [
                {"Run": r.title, "": r.description, "State": r.job.state, "Note": r.remark or ""}
                for r in runs
            ],
        )
    else:
        say("This dataset has no runs.")


@app.command()
def edit(
    context: typer.Context,
    run_id: RunId,
    name: Annotated[str | None, Option(help="A name for it.")] = None,
    note: Annotated[str | None, Option(help="A note on it.")] = None,
    use: Annotated[bool, Option("--use", help="Make it the dataset's model in use.")] = False,
) -> None:
    """Name or annotate a run, or put it in use."""
    from engine.training.managing import annotate_run, put_in_use
    from engine.training.records import get_run

    workspace = open_workspace(context)
    run = get_run(workspace, run_id)
    annotate_run(workspace, run, name, note)
    if use:
        put_in_use(workspace, run, workspace.owner_id)
    say(get_run(workspace, run_id).title)


@app.command()
def delete(context: typer.Context, run_id: RunId) -> None:
    """Delete a run with its predictions and its model, for good."""
    from engine.training.managing import delete_run
    from engine.training.records import get_run

    workspace = open_workspace(context)
    delete_run(workspace, get_run(workspace, run_id), workspace.owner_id)
    say(f"Deleted run {run_id}.")


@app.command()
def export(
    context: typer.Context,
    run_id: RunId,
    file: Annotated[Path, Argument(help="The file to write, such as model.safetensors.")],
) -> None:
    """Write a run's final model as one file."""
    from engine.inference.portable import export_model
    from engine.platform.people.events import note_export
    from engine.training.records import get_run

    workspace = open_workspace(context)
    run = get_run(workspace, run_id)
    file.write_bytes(export_model(workspace, run))
    note_export(workspace, workspace.owner_id, f"Run {run.id}: the model", run.dataset.id)
    say(f"Wrote the model of run {run_id} to {file}.")


@app.command()
def load(
    context: typer.Context,
    file: Annotated[Path, Argument(help="An exported model.")],
    dataset: Annotated[str | None, Option(help="By default, the one that it learned on.")] = None,
    as_json: AsJson = False,
) -> None:
    """Load a model from another workspace."""
    from engine.inference.portable import import_model, read_model_file

    workspace = open_workspace(context)
    run = import_model(workspace, read_model_file(file), dataset, workspace.owner_id)
    if as_json:
        print_json({"run": run.id, "dataset": run.dataset.name, "cautions": run.cautions})
        return
    for sentence in [*run.cautions, f'It is now run {run.id} of "{run.dataset.name}".']:
        say(sentence)
