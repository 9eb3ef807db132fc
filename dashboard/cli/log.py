"""`wardlens log`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from dashboard.cli.terminal import AsJson, open_workspace, print_json, print_rows
from db.words import EventKind

app = typer.Typer()
Day = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="A day, which is included.")]


@app.command()
def log(
    context: typer.Context,
    kind: Annotated[EventKind | None, Option(help="Only entries of this kind.")] = None,
    user: Annotated[str | None, Option(metavar="NAME", help="Only this account's.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="Only this dataset's.")] = None,
    since: Day = None,
    until: Day = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write it to this file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the audit log, the latest entry first."""
    from engine.api.workspace import log_filter
    from engine.platform.people.events import log_csv, log_rows

    workspace = open_workspace(context)
    wanted = log_filter(workspace, kind, user, dataset, since, until)
    if csv:
        csv.write_bytes(log_csv(workspace, wanted, workspace.owner_id))
    if as_json:
        print_json(log_rows(workspace, wanted))
    elif not csv and (rows := log_rows(workspace, wanted)):
        print_rows("", rows)
