"""`wardlens users`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import AsJson, open_workspace, print_json, print_rows, say
from db.words import UserRole

Name = Annotated[str, Argument(help="The account's name.")]

app = typer.Typer(name="users", no_args_is_help=True, help="Manage the accounts.")


@app.command("list")
def list_all(context: typer.Context, as_json: AsJson = False) -> None:
    """List the accounts."""
    from engine.platform.people.accounts import list_accounts

    accounts = [each for each in list_accounts(open_workspace(context)) if each.active]
    if as_json:
        print_json([{k: v for k, v in asdict(each).items() if k != "grant"} for each in accounts])
    else:
        print_rows("", [{"Name": each.name, "Role": each.role} for each in accounts])


@app.command()
def add(
    context: typer.Context,
    name: Name,
    role: Annotated[UserRole, Option(help="What it may do.")] = UserRole.ANNOTATOR,
) -> None:
    """Add an account. It asks for the password."""
    from engine.platform.people.accounts import add_account

    workspace = open_workspace(context)
    add_account(workspace, name, role, _new_password(), workspace.owner_id)
    say(f"Added {name}, as {role}.")


@app.command()
def role(context: typer.Context, name: Name, role: Annotated[UserRole, Argument()]) -> None:
    """Change what an account may do."""
    from engine.platform.people.accounts import set_role

    workspace = open_workspace(context)
    set_role(workspace, name, role, workspace.owner_id)
    say(f"{name} now has the role of {role}.")


@app.command()
def password(context: typer.Context, name: Name) -> None:
    """Set an account's password, and sign it out everywhere."""
    from engine.platform.people.accounts import set_password

    workspace = open_workspace(context)
    set_password(workspace, name, _new_password(), workspace.owner_id)
    say(f"Set the password of {name}.")


@app.command()
def remove(context: typer.Context, name: Name) -> None:
    """Remove an account, and end its sessions. Its work stays, under its name."""
    from engine.platform.people.accounts import remove_account

    workspace = open_workspace(context)
    remove_account(workspace, name, workspace.owner_id)
    say(f"Removed {name}.")


def _new_password() -> str:
    """Never an argument, which other users of the computer could see."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")
