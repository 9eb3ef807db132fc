"""`wardlens audit`."""

from typing import TYPE_CHECKING

import typer

from dashboard.cli.terminal import (
    AsJson,
    DatasetName,
    open_workspace,
    print_json,
    print_rows,
    say,
    showing_progress,
)

if TYPE_CHECKING:
    pass

app = typer.Typer()

FILES_SHOWN = 5


@app.command()
def audit(
    context: typer.Context,
    dataset: DatasetName,
    as_json: AsJson = False,
) -> None:
    """Check a dataset for what could make a score untrue."""
    from engine.analysis.audit.checks import check_json, measurement_rows
    from engine.basics.wording import listed
    from engine.datasets.curation.datasets import find_dataset
    from engine.datasets.curation.file_names import file_names
    from engine.operations.current_check import current_check

    workspace = open_workspace(context)
    with showing_progress() as progress:
        check = current_check(workspace, find_dataset(workspace, dataset), progress)
    if as_json:
        print_json(check_json(workspace, check))
        return
    say(check.sentence, style="bold")
    for finding in check.findings:
        names = file_names(workspace, finding.image_ids)
        say()
        say(f"{finding.severity.capitalize()}: {finding.message}", style="bold")
        say(finding.advice)
        say(listed([names[key] for key in finding.image_ids], FILES_SHOWN), style="dim")
    if check.measurements:
        say()
        print_rows("What gives the label away", measurement_rows(check))
