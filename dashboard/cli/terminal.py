"""What all commands share: the workspace, and how they print."""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import platformdirs
import typer
from rich import box, progress
from rich.console import Console
from rich.table import Table

from db.errors import UserError
from engine.basics.progress import Progress

if TYPE_CHECKING:
    from db.workspace import Workspace

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
DatasetName = Annotated[str, typer.Argument(help="The dataset's name.")]
RunId = Annotated[int, typer.Argument(metavar="RUN", help="The run's number.")]

# Without markup or emoji codes, a class called "[red]" or ":skull:" is printed as it is.
out = Console(
    markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160
)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def workspace_folder(context: typer.Context) -> Path:
    chosen: Path | None = context.obj
    return chosen or platformdirs.user_data_path("wardlens", appauthor=False)


def open_workspace(context: typer.Context, *, must_exist: bool = False) -> "Workspace":
    from db.workspace import Workspace
    from engine.platform.logs import log_to_workspace

    if must_exist and not any(workspace_folder(context).expanduser().glob("*")):
        raise UserError(f"There is no workspace at {workspace_folder(context)}.")
    workspace = Workspace(workspace_folder(context))
    log_to_workspace(workspace)
    return workspace


def say(text: str = "", console: Console = out, style: str | None = None) -> None:
    # A file's name can hold control characters, which a terminal would obey.
    console.print(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text), soft_wrap=True, style=style)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_rows(title: str, rows: Sequence[Mapping[str, str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, title=title, title_justify="left", title_style="bold")
    for place, column in enumerate(rows[0]):
        table.add_column(column, justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*row.values())
    out.print(table)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """On standard error: a bar in a terminal, and otherwise a line for each stage."""
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
    )
    with progress.Progress(
        *columns, console=err, transient=True, disable=not err.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)

        def report(stage: str, done: float) -> None:
            if not err.is_terminal and stage != bar.tasks[0].description:
                say(stage, err)
            bar.update(task, description=stage, completed=done)

        yield report
