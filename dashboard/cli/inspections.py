"""`wardlens inspections`, `inspection-photos` and `erase-inspection`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import AsJson, DatasetName, interface, print_json, print_rows, say, show
from dashboard.cli.upkeep import confirm_erasure

app = typer.Typer()
Day = Annotated[str | None, Option(metavar="DAY", help="A day, as 2026-03-31.")]


@app.command()
def inspections(
    context: typer.Context,
    dataset: DatasetName,
    checklist: Annotated[str | None, Option(metavar="NAME", help="Of this list only.")] = None,
    place: Annotated[str | None, Option(metavar="NAME", help="Of this place only.")] = None,
    since: Day = None,
    until: Day = None,
    practice: Annotated[bool, Option("--practice", help="List practice instead.")] = False,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write a row for each item.")] = None,
    as_json: AsJson = False,
) -> None:
    """List a dataset's inspections, the latest first."""
    from engine.inference.inspections.sections import listing_section

    target = interface(context).dataset(dataset)
    found = target.inspections(
        checklist=checklist, place=place, since=since, until=until, practice=practice, csv=csv
    )
    if as_json:
        print_json([each.to_dict() for each in found])
    elif found:
        print_rows("", listing_section([each.info for each in found]).rows)
    else:
        say("There are no such inspections.")


@app.command()
def inspection_photos(
    context: typer.Context,
    days: Annotated[int, Argument(help="How long to keep them. 0 is for ever.")],
    as_json: AsJson = False,
) -> None:
    """Delete the photos of inspections once they are some days old."""
    show(interface(context).keep_inspection_photos(days or None), as_json)


@app.command()
def erase_inspection(
    context: typer.Context,
    dataset: DatasetName,
    number: Annotated[int, Argument(help="The inspection's number.")],
    photos_only: Annotated[bool, Option("--photos-only", help="Keep its record.")] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask before erasing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase an inspection, or its photos, for good."""
    target = interface(context).dataset(dataset)
    show(
        target.erase_inspection(number, photos_only=photos_only, confirm=yes or confirm_erasure),
        as_json,
    )
