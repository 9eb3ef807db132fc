"""What all commands share: the workspace, and how they print."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from db.errors import UserError
from engine.api.arguments import workspace_folder
from engine.api.console import printable

if TYPE_CHECKING:
    from db.workspace import Workspace
    from engine.api import workspace as api
    from engine.api.outcome import Outcome

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
DatasetName = Annotated[str, typer.Argument(help="The dataset's name.")]
RunId = Annotated[int, typer.Argument(metavar="RUN", help="The run's number.")]

# Without markup or emoji codes, a class called "[red]" or ":skull:" is printed as it is.
out = Console(
    markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160
)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def open_workspace(context: typer.Context, *, must_exist: bool = False) -> "Workspace":
    from db.workspace import Workspace
    from engine.platform.logs import log_to_workspace

    folder = workspace_folder(context.obj)
    if must_exist and not any(folder.glob("*")):
        raise UserError(f"There is no workspace at {folder}.")
    log_to_workspace(workspace := Workspace(folder))
    context.call_on_close(workspace.db.close)
    return workspace


def interface(context: typer.Context, *, must_exist: bool = False) -> "api.Workspace":
    """Open the workspace as `wardlens.open` does, but with faults going to its log."""
    from engine.api import workspace as api

    return api.Workspace(open_workspace(context, must_exist=must_exist))


def say(text: str = "", console: Console = out, style: str | None = None) -> None:
    console.print(printable(text), soft_wrap=True, style=style)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_rows(title: str, rows: Sequence[Mapping[str, str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, title=title, title_justify="left", title_style="bold")
    for place, column in enumerate(rows[0]):
        table.add_column(column, justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*row.values())
    out.print(table)


def show(outcome: "Outcome", as_json: bool = False) -> None:
    if as_json:
        print_json(outcome.to_dict())
        return
    gap = False
    for section in outcome.sections():
        if gap:
            say()
        if section.title:
            say(section.title, style="bold underline" if section.opens_part else "bold")
        for warning in section.warnings:
            say(warning, style="yellow")
        for sentence in section.sentences:
            say(sentence)
        if section.rows:
            print_rows("", section.rows)
        gap = not section.rows  # a table ends with an empty line
