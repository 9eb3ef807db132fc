"""`wardlens log`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from dashboard.cli.terminal import AsJson, open_workspace, print_json, print_rows
from db.errors import UserError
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
    from engine.datasets.curation.datasets import find_dataset
    from engine.platform.people.accounts import list_accounts
    from engine.platform.people.events import LogFilter, log_csv, log_rows

    workspace = open_workspace(context)
    ids = {each.name.casefold(): each.id for each in list_accounts(workspace)}
    if user and user.casefold() not in ids:
        raise UserError(f'There is no account called "{user}".')
    wanted = LogFilter(
        kind,
        ids[user.casefold()] if user else None,
        find_dataset(workspace, dataset).id if dataset else None,
        since.date() if since else None,
        until.date() if until else None,
    )
    if csv:
        csv.write_bytes(log_csv(workspace, wanted, workspace.owner_id))
    if as_json:
        print_json(log_rows(workspace, wanted))
    elif not csv and (rows := log_rows(workspace, wanted)):
        print_rows("", rows)
