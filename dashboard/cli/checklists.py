"""`wardlens checklist`."""

from dataclasses import asdict
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import AsJson, DatasetName, open_workspace, print_json, say

app = typer.Typer()


@app.command()
def checklist(
    context: typer.Context,
    dataset: DatasetName,
    name: Annotated[str, Argument(help="The checklist's name.")],
    items: Annotated[
        list[str] | None, Argument(help="CLASS or CLASS=QUANTITY. None shows the list.")
    ] = None,
    critical: Annotated[
        list[str] | None, Option(metavar="ITEM", help="An item that is critical.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Define or show a checklist."""
    from engine.datasets.curation.datasets import find_dataset
    from engine.inference.recognition.checklists import (
        ChecklistItem,
        checklist_named,
        find_checklist,
        save_checklist,
    )

    def item(text: str, is_critical: bool) -> ChecklistItem:
        label, _, quantity = text.rpartition("=")
        return (
            ChecklistItem(label, int(quantity), is_critical)
            if label and quantity.isdecimal()
            else ChecklistItem(text, 1, is_critical)
        )

    workspace = open_workspace(context)
    target = find_dataset(workspace, dataset)
    given = [item(text, True) for text in critical or []] + [
        item(text, False) for text in items or []
    ]
    if given:
        earlier = checklist_named(workspace, target, name)
        save_checklist(workspace, target, name, given, workspace.owner_id, earlier)
    stored = find_checklist(workspace, target, name)
    if as_json:
        print_json(asdict(stored))
        return
    for each in stored.items:
        say(f"{each.quantity} {each.name}{' (critical)' if each.critical else ''}")
