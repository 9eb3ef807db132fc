"""`wardlens erase`, `backup`, `restore` and `check`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    err,
    interface,
    say,
    show,
)
from db.errors import UserError
from engine.basics.wording import counted

app = typer.Typer()


def confirm_erasure(what: str) -> bool:
    say(what, err)
    if not (sys.stdin.isatty() and typer.confirm("Erase for good?", err=True)):
        raise UserError("Nothing was erased: confirm it, or add --yes.")
    return True


@app.command()
def erase(
    context: typer.Context,
    patient_id: Annotated[
        str | None,
        Argument(
            help="Or an accession number. Left out, it is asked for, and stays out of the "
            "shell's history."
        ),
    ] = None,
    which: Annotated[
        int | None, Option(metavar="N", help="Which of several people who have this id.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask before erasing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase a patient's images from every dataset, for good."""
    workspace = interface(context)
    typed = patient_id or typer.prompt("Patient id or accession number", err=True)
    show(workspace.erase(typed, which=which, confirm=yes or confirm_erasure), as_json)


@app.command()
def backup(
    context: typer.Context,
    file: Annotated[Path, Argument(help="The file to write.")],
    as_json: AsJson = False,
) -> None:
    """Write the whole workspace to one file, while people go on working."""
    show(interface(context, must_exist=True).backup(file), as_json)


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, Argument(help="A backup.")],
    as_json: AsJson = False,
) -> None:
    """Bring a backup back, into an empty workspace."""
    from engine.api import workspace

    show(restored := workspace.restore(file, context.obj), as_json)
    if restored.lacks:
        raise UserError(
            f"The backup lacks {counted(len(restored.lacks), 'item')}. All the rest is in "
            f"{restored.workspace}, and can be used."
        )


@app.command()
def check(
    context: typer.Context,
    repairing: Annotated[
        bool, Option("--repair", help="First put right what needs no original file.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Verify the database against the stored files."""
    show(found := interface(context, must_exist=True).check(repair=repairing), as_json)
    if found.problems:
        raise UserError(f"The workspace has {counted(len(found.problems), 'problem')}.")
