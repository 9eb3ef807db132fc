"""`wardlens burned-in`."""

from typing import Annotated

import typer
from typer import Option

from dashboard.cli.terminal import AsJson, DatasetName, interface, show

app = typer.Typer()


@app.command("burned-in")
def burned_in(
    context: typer.Context,
    dataset: DatasetName,
    black_out: Annotated[
        list[str] | None, Option(metavar="FILE", help="Black out this image's text, for good.")
    ] = None,
    clear: Annotated[
        list[str] | None, Option(metavar="FILE", help="This image's text names no patient.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Search a dataset for names in its pixels, and list the images that exports hold back."""
    target = interface(context).dataset(dataset)
    show(target.burned_in(black_out=black_out or [], clear=clear or []), as_json)
