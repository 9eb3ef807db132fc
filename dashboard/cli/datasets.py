"""`wardlens segment`, `audit`, `checklist`, `shapes` and `export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    DatasetName,
    interface,
    print_json,
    say,
    show,
)
from db.words import ExportFormat

app = typer.Typer()


@app.command()
def segment(
    context: typer.Context,
    dataset: DatasetName,
    segmenter: Annotated[str, Option(metavar="NAME", help="sam, fastsam or opencv.")] = "sam",
    accept: Annotated[bool, Option("--accept", help="Accept all suggested masks, unseen.")] = False,
    as_json: AsJson = False,
) -> None:
    """Suggest masks where there are none, from boxes where they are given."""
    show(interface(context).dataset(dataset).segment(segmenter, accept=accept), as_json)


@app.command()
def audit(context: typer.Context, dataset: DatasetName, as_json: AsJson = False) -> None:
    """Check a dataset for what could make a score untrue."""
    show(interface(context).dataset(dataset).audit(), as_json)


@app.command()
def checklist(
    context: typer.Context,
    dataset: DatasetName,
    name: Annotated[str, Argument(help="The checklist's name.")],
    items: Annotated[
        list[str] | None, Argument(help="ITEM or ITEM=QUANTITY. None shows the list.")
    ] = None,
    critical: Annotated[
        list[str] | None, Option(metavar="ITEM", help="An item that is critical.")
    ] = None,
    sheet: Annotated[Path | None, Option(metavar="FILE", help="Read the items from it.")] = None,
    place: Annotated[
        list[str] | None, Option(metavar="NAME", help="A trolley or room that must hold it.")
    ] = None,
    every: Annotated[int | None, Option(metavar="DAYS", help="How often it is due.")] = None,
    as_json: AsJson = False,
) -> None:
    """Define or show a checklist."""
    target = interface(context).dataset(dataset)
    stored = target.checklist(
        name,
        map(_item, items or []),
        critical=map(_item, critical or []),
        sheet=sheet,
        places=place,
        every_days=every,
    )
    if as_json:
        print_json(asdict(stored))
        return
    for each in stored.items:
        by_hand = "" if each.class_id else " (never taught, so it is ticked by hand)"
        say(f"{each.quantity} {each.name}{' (critical)' if each.critical else ''}{by_hand}")


def _item(text: str) -> tuple[str, int]:
    label, _, quantity = text.rpartition("=")
    return (label, int(quantity)) if label and quantity.isdecimal() else (text, 1)


@app.command()
def shapes(
    context: typer.Context,
    dataset: Annotated[str, Argument(help="The dataset on whose masks encoders are scored.")],
    masks: Annotated[
        Path | None, Option(metavar="FILE", help="An .npz of masks to learn from instead.")
    ] = None,
    epochs: Annotated[int, Option(min=0, help="0 only scores the shipped encoder.")] = 50,
    search: Annotated[
        bool, Option("--search", help="Try 3 to 5 blocks, with and without pooling.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train and score the paper recipe's shape autoencoder."""
    target = interface(context).dataset(dataset)
    show(target.study_shapes(masks, epochs=epochs, search=search), as_json)


@app.command()
def export(
    context: typer.Context,
    dataset: DatasetName,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    form: Annotated[ExportFormat, Option("--format")] = ExportFormat.COCO,
    original_names: Annotated[
        bool, Option("--original-names", help="Keep the file names, which may identify patients.")
    ] = False,
    with_burned_in: Annotated[
        bool, Option("--with-burned-in", help="Also the images marked as having burned-in text.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a dataset's images, labels, masks, groups and folds to a folder."""
    target = interface(context).dataset(dataset)
    done = target.export(folder, form, original_names=original_names, with_burned_in=with_burned_in)
    show(done, as_json)
