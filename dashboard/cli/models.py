"""`wardlens models`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from dashboard.cli.terminal import AsJson, open_workspace, print_json, say
from engine.api.console import Console
from engine.basics.wording import counted

app = typer.Typer(name="models", help="Download the networks, or carry them to another computer.")


@app.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: AsJson = False) -> None:
    """By itself, it says which networks are on this computer."""
    from engine.operations.weight_packs import what_is_here

    if context.invoked_subcommand:
        return
    here = what_is_here(open_workspace(context))
    if as_json:
        print_json(here)
        return
    for title, present in here.items():
        say(f"{title}: {'here' if present else 'not yet downloaded'}")


@app.command()
def download(context: typer.Context) -> None:
    """Download every network now, rather than at its first use."""
    from engine.operations.weight_packs import download_all

    with Console().working() as progress:
        files = download_all(open_workspace(context), progress)
    say(f"All {len(files)} networks are on this computer.")


@app.command()
def pack(
    context: typer.Context, file: Annotated[Path, Argument(help="The file to write.")]
) -> None:
    """Download every network, and write them to one file."""
    from engine.operations import weight_packs

    with Console().working() as progress:
        weight_packs.pack(open_workspace(context), file, progress)
    say(f"Wrote {file}. On the other computer, run: wardlens models load {file.name}")


@app.command()
def load(context: typer.Context, file: Annotated[Path, Argument(help="A packed file.")]) -> None:
    """Put packed networks into this workspace."""
    from engine.operations.weight_packs import unpack

    with Console().working() as progress:
        count = unpack(open_workspace(context), file, progress)
    say(f"Loaded {counted(count, 'network')}.")
