"""`wardlens backup`, `restore` and `check`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    err,
    open_workspace,
    print_json,
    say,
    showing_progress,
    workspace_folder,
)
from db.errors import UserError
from engine.basics.wording import counted

app = typer.Typer()


@app.command()
def backup(
    context: typer.Context,
    file: Annotated[Path, Argument(help="The file to write.")],
    as_json: AsJson = False,
) -> None:
    """Write the whole workspace to one file, while people go on working."""
    from engine.operations.backups import write_backup

    workspace = open_workspace(context, must_exist=True)
    with showing_progress() as progress:
        lacks = write_backup(workspace, file, workspace.owner_id, progress)
    if as_json:
        print_json({"file": str(file), "bytes": file.stat().st_size, "lacks": lacks})
    else:
        say(
            f"Wrote {file}. It holds the images and their file names: keep it as safe as the "
            "workspace."
        )
    if lacks:
        for sentence in [f"The backup lacks {counted(len(lacks), 'item')}:", *lacks]:
            say(sentence, err)


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, Argument(help="A backup.")],
    as_json: AsJson = False,
) -> None:
    """Bring a backup back, into an empty workspace."""
    from engine.operations.backups import restore_backup
    from engine.operations.verifying import verify

    with showing_progress() as progress:
        restore_backup(file, workspace_folder(context), progress)
        workspace = open_workspace(context)
        lacks = verify(workspace, progress).problems
    if as_json:
        print_json({"workspace": str(workspace.root), "lacks": lacks})
    else:
        for sentence in lacks or [f"Restored the workspace {workspace.root}."]:
            say(sentence)
    if lacks:
        raise UserError(
            f"The backup lacks {counted(len(lacks), 'item')}. All the rest is in {workspace.root}, "
            "and can be used."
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
    from engine.operations.verifying import repair, verify

    workspace = open_workspace(context, must_exist=True)
    with showing_progress() as progress:
        repairs = repair(workspace) if repairing else []
        found = verify(workspace, progress)
    if as_json:
        print_json({"ok": not found.problems, "repairs": repairs} | asdict(found))
    else:
        if repairing and not repairs:
            say("There was nothing that Wardlens could repair by itself.")
        whole = (
            f"The database, {counted(found.pictures, 'picture')} and "
            f"{counted(found.runs, 'model')} are whole."
        )
        for sentence in [*repairs, *(found.problems or [whole]), *found.notes]:
            say(sentence)
    if found.problems:
        raise UserError(f"The workspace has {counted(len(found.problems), 'problem')}.")
