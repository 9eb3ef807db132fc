"""`wardlens shapes`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import AsJson, open_workspace, print_json, print_rows, showing_progress

app = typer.Typer()


@app.command()
def shapes(
    context: typer.Context,
    dataset: Annotated[str, Argument(help="The dataset on whose masks encoders are scored.")],
    masks: Annotated[
        Path | None, Option(metavar="FILE", help="An .npz of masks to learn from instead.")
    ] = None,
    epochs: Annotated[int, Option(min=0, help="0 only scores the shipped encoder.")] = 50,
    search: Annotated[
        bool, Option("--search", help="Try 3 to 5 blocks, with and without pooling.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train and score the paper recipe's shape autoencoder."""
    from engine.analysis.results.paper_tables import encoder_rows
    from engine.datasets.curation.datasets import find_dataset
    from engine.operations.jobs.supervisor import wait_for
    from engine.training.shapes import ShapeOptions, ShapeResult, queue_shape_study

    workspace = open_workspace(context)
    options = ShapeOptions(epochs=epochs, search=search)
    job_id = queue_shape_study(
        workspace, find_dataset(workspace, dataset), options, masks.read_bytes() if masks else None
    )
    with showing_progress() as progress:
        result = wait_for(workspace, job_id, progress).result_as(ShapeResult)
    if as_json:
        print_json(result.model_dump())
    else:
        print_rows("Shape autoencoders: mean (sd)", encoder_rows(result))
