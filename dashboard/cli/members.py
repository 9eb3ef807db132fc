"""`wardlens members` and `wardlens devices`."""

from typing import Annotated

import typer
from typer import Argument

from dashboard.cli.terminal import AsJson, DatasetName, open_workspace, print_json, print_rows, say
from dashboard.cli.users import people
from engine.basics.wording import listed

app = typer.Typer()
members = typer.Typer(name="members", no_args_is_help=True, help="Say who sees a dataset.")
devices = typer.Typer(name="devices", no_args_is_help=True, help="Manage signed-in devices.")
app.add_typer(members)
app.add_typer(devices)


@members.command("list")
def list_members(context: typer.Context, dataset: DatasetName, as_json: AsJson = False) -> None:
    """List who sees a dataset."""
    found = people(context).members(dataset)
    if as_json:
        print_json(found)
    else:
        who = listed(names := ["the administrators", *found["members"]], most=len(names))
        say(f"{'Limited to' if found['limited'] else 'Not limited. It is seen by'} {who}.")


@members.command()
def limit(
    context: typer.Context,
    dataset: DatasetName,
    names: Annotated[list[str] | None, Argument(help="The accounts that are its members.")] = None,
) -> None:
    """Make a dataset absent for everyone but these accounts and the administrators."""
    say(people(context).limit(dataset, names or []))


@members.command("open")
def lift_limit(context: typer.Context, dataset: DatasetName) -> None:
    """Lift a dataset's limit."""
    say(people(context).lift_limit(dataset))


@devices.command("list")
def list_devices(context: typer.Context, as_json: AsJson = False) -> None:
    """List the phones and browsers that are signed in."""
    from engine.api.people import device_rows

    rows = device_rows(open_workspace(context))
    if as_json:
        print_json(rows)
    elif rows:
        shown = ("key", "account", "name", "since", "until")
        print_rows("", [{key.capitalize(): row[key] or "" for key in shown} for row in rows])
    else:
        say("No device is signed in.")


@devices.command()
def sign_out(
    context: typer.Context, key: Annotated[str, Argument(help="From `devices list`.")]
) -> None:
    """Sign one device out."""
    say(people(context).sign_out(key))
