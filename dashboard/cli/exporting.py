"""`wardlens export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    DatasetName,
    err,
    open_workspace,
    print_json,
    say,
    showing_progress,
)
from db.words import ExportFormat
from engine.basics.wording import counted

app = typer.Typer()


@app.command()
def export(
    context: typer.Context,
    dataset: DatasetName,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    form: Annotated[ExportFormat, Option("--format")] = ExportFormat.COCO,
    original_names: Annotated[
        bool, Option("--original-names", help="Keep the file names, which may identify patients.")
    ] = False,
    with_burned_in: Annotated[
        bool, Option("--with-burned-in", help="Also the images marked as having burned-in text.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a dataset's images, labels, masks, groups and folds to a folder."""
    from engine.datasets.curation.datasets import find_dataset
    from engine.datasets.export.contents import read_contents
    from engine.datasets.export.writing import write_folder
    from engine.platform.people.events import note_export

    workspace = open_workspace(context)
    chosen = find_dataset(workspace, dataset)
    contents = read_contents(
        workspace,
        chosen,
        original_names=original_names,
        with_burned_in=with_burned_in,
    )
    note_export(workspace, workspace.owner_id, contents.describe(form), chosen.id)
    with showing_progress() as progress:
        write_folder(workspace, contents, form, folder, progress)
    if contents.held_back:
        say(
            f"Held back {counted(contents.held_back, 'image')} marked as having burned-in text: "
            "black it out in the editor, or add --with-burned-in.",
            err,
        )
    if as_json:
        print_json({"images": len(contents.images), "held_back": contents.held_back})
    else:
        say(f"Exported {counted(len(contents.images), 'image')} to {folder}.")
