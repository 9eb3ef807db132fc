"""`wardlens users` and `wardlens log`."""

import sys
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import AsJson, open_workspace, print_json, print_rows, say
from db.errors import UserError
from db.words import EventKind, UserRole

Name = Annotated[str, Argument(help="The account's name.")]
Day = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="A day, which is included.")]

app = typer.Typer()
users = typer.Typer(name="users", no_args_is_help=True, help="Manage the accounts.")
app.add_typer(users)


@users.command("list")
def list_all(context: typer.Context, as_json: AsJson = False) -> None:
    """List the accounts."""
    from engine.people.accounts import list_accounts

    accounts = [each for each in list_accounts(open_workspace(context)) if each.active]
    if as_json:
        print_json([asdict(each) for each in accounts])
    else:
        print_rows("", [{"Name": each.name, "Role": each.role} for each in accounts])


@users.command()
def add(
    context: typer.Context,
    name: Name,
    role: Annotated[UserRole, Option(help="What it may do.")] = UserRole.ANNOTATOR,
) -> None:
    """Add an account. It asks for the password."""
    from engine.people.accounts import add_account

    workspace = open_workspace(context)
    add_account(workspace, name, role, _new_password(), workspace.owner_id)
    say(f"Added {name}, as {role}.")


@users.command()
def role(context: typer.Context, name: Name, role: Annotated[UserRole, Argument()]) -> None:
    """Change what an account may do."""
    from engine.people.accounts import set_role

    workspace = open_workspace(context)
    set_role(workspace, name, role, workspace.owner_id)
    say(f"{name} now has the role of {role}.")


@users.command()
def password(context: typer.Context, name: Name) -> None:
    """Set an account's password, and sign it out everywhere."""
    from engine.people.accounts import set_password

    workspace = open_workspace(context)
    set_password(workspace, name, _new_password(), workspace.owner_id)
    say(f"Set the password of {name}.")


@users.command()
def remove(context: typer.Context, name: Name) -> None:
    """Remove an account, and end its sessions. Its work stays, under its name."""
    from engine.people.accounts import remove_account

    workspace = open_workspace(context)
    remove_account(workspace, name, workspace.owner_id)
    say(f"Removed {name}.")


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
    from engine.curation.datasets import find_dataset
    from engine.people.accounts import list_accounts
    from engine.people.events import LogFilter, log_csv, log_rows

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


def _new_password() -> str:
    """Never an argument, which other users of the computer could see."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")
