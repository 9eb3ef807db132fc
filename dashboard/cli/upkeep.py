"""`wardlens backup`, `restore` and `check`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from dashboard.cli.terminal import (
    AsJson,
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
        write_backup(workspace, file, workspace.owner_id, progress)
    if as_json:
        print_json({"file": str(file), "bytes": file.stat().st_size})
    else:
        say(
            f"Wrote {file}. It holds the images and their file names: keep it as safe as the "
            "workspace."
        )


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, Argument(help="A backup.")],
    as_json: AsJson = False,
) -> None:
    """Bring a backup back, into an empty workspace."""
    from engine.operations.backups import restore_backup

    with showing_progress() as progress:
        restore_backup(file, workspace_folder(context), progress)
    root = open_workspace(context).root
    if as_json:
        print_json({"workspace": str(root)})
    else:
        say(f"Restored the workspace {root}.")


@app.command()
def check(context: typer.Context, as_json: AsJson = False) -> None:
    """Verify the database against the stored files."""
    from engine.operations.verifying import verify

    with showing_progress() as progress:
        found = verify(open_workspace(context, must_exist=True), progress)
    if as_json:
        print_json({"ok": not found.problems} | asdict(found))
    else:
        whole = (
            f"The database, {counted(found.pictures, 'picture')} and "
            f"{counted(found.runs, 'model')} are whole."
        )
        for sentence in [*(found.problems or [whole]), *found.notes]:
            say(sentence)
    if found.problems:
        raise UserError(f"The workspace has {counted(len(found.problems), 'problem')}.")
