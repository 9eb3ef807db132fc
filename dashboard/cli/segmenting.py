"""`wardlens segment`."""

from typing import Annotated

import typer
from typer import Option

from dashboard.cli.terminal import (
    AsJson,
    DatasetName,
    open_workspace,
    print_json,
    say,
    showing_progress,
)
from engine.basics.wording import counted

app = typer.Typer()


@app.command()
def segment(
    context: typer.Context,
    dataset: DatasetName,
    segmenter: Annotated[str, Option(metavar="NAME", help="sam, fastsam or opencv.")] = "sam",
    accept: Annotated[bool, Option("--accept", help="Accept all suggested masks, unseen.")] = False,
    as_json: AsJson = False,
) -> None:
    """Suggest masks where there are none, from boxes where they are given."""
    from engine.datasets.curation.datasets import find_dataset
    from engine.datasets.curation.mask_jobs import SearchResult, queue_search
    from engine.operations.jobs.supervisor import wait_for

    workspace = open_workspace(context)
    job_id = queue_search(
        workspace, find_dataset(workspace, dataset), segmenter, workspace.owner_id, accept=accept
    )
    with showing_progress() as progress:
        counts = wait_for(workspace, job_id, progress).result_as(SearchResult)
    if as_json:
        print_json(counts.model_dump())
        return
    masks = f"{counted(counts.suggested, 'mask')}, {counts.doubtful:,} of them doubtful"
    say(f"Accepted {masks}." if accept else f"Waiting on the Annotate page: {masks}.")
    if counts.not_found:
        say(
            f"Nothing was found on {counted(counts.not_found, 'photo')}: draw a box on each in "
            "Annotate."
        )
