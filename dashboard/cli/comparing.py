"""`wardlens compare`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    open_workspace,
    print_json,
    print_rows,
    say,
)
from db.words import Role

if TYPE_CHECKING:
    pass

app = typer.Typer()


@app.command()
def compare(
    context: typer.Context,
    run_ids: Annotated[list[int], Argument(metavar="RUN...", help="Two or more runs.")],
    on: Annotated[Role | None, Option(help="Test images, or held-out teaching ones.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare runs on the objects that they share."""
    from engine.analysis.comparing import run_tables
    from engine.analysis.comparing.runs import compare_runs
    from engine.analysis.results.metrics import load_metrics
    from engine.training.records import get_run

    workspace = open_workspace(context)
    comparison = compare_runs([load_metrics(workspace, get_run(workspace, n)) for n in run_ids], on)
    if as_json:
        print_json(run_tables.comparison_json(comparison))
        return
    for caution in run_tables.cautions(comparison):
        say(caution, style="yellow")
    for pair in comparison.pairs:
        say(run_tables.describe_difference(comparison, pair), style="bold")
        say(run_tables.describe_data(pair))
    say(run_tables.describe_basis(comparison))
    print_rows("", run_tables.figure_rows(comparison))
    if settings := run_tables.setting_rows(comparison):
        print_rows("What differs", settings)
