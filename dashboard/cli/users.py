"""`wardlens users`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import AsJson, open_workspace, print_json, print_rows, say
from db.errors import UserError
from db.words import UserRole

if TYPE_CHECKING:
    from engine.api.people import People

Name = Annotated[str, Argument(help="The account's name.")]
Datasets = Annotated[
    list[str] | None, Option(metavar="NAME", help="A dataset that it sees. May be repeated.")
]
OpenDatasets = Annotated[
    bool, Option("--open-datasets", help="It also sees every dataset that is not limited.")
]

app = typer.Typer(name="users", no_args_is_help=True, help="Manage the accounts.")


def people(context: typer.Context) -> "People":
    from engine.api.people import People

    return People(open_workspace(context))


@app.command("list")
def list_all(context: typer.Context, as_json: AsJson = False) -> None:
    """List the accounts."""
    from engine.api.people import account_rows

    accounts = account_rows(open_workspace(context))
    if as_json:
        print_json(accounts)
        return
    rows = [
        {"Name": each["name"], "Role": each["role"], "Sees": ", ".join(each["datasets"])}
        for each in accounts
    ]
    print_rows("", rows)


@app.command()
def add(
    context: typer.Context,
    name: Name,
    role: Annotated[UserRole, Option(help="What it may do.")] = UserRole.ANNOTATOR,
    dataset: Datasets = None,
    open_datasets: OpenDatasets = False,
    no_password: Annotated[
        bool, Option("--no-password", help="For a phone that a QR code signs in.")
    ] = False,
) -> None:
    """Add an account. It asks for the password."""
    if not (dataset or open_datasets or role is UserRole.ADMINISTRATOR) and sys.stdin.isatty():
        question = "No --dataset is given. Let it see every dataset that is not limited?"
        typer.confirm(question, abort=True, err=True)
    said = people(context).add(
        name,
        role,
        password=None if no_password else _new_password(),
        datasets=dataset or [],
        open_datasets=open_datasets or not dataset,
    )
    say(said)


@app.command()
def datasets(
    context: typer.Context,
    name: Name,
    dataset: Datasets = None,
    open_datasets: OpenDatasets = False,
) -> None:
    """Replace the datasets that an account sees."""
    if not (dataset or open_datasets):
        raise UserError("Give --dataset or --open-datasets. `users list` shows what each one sees.")
    say(people(context).set_datasets(name, dataset or [], open_datasets=open_datasets))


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
