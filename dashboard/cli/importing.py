"""`wardlens import`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    DatasetName,
    interface,
    show,
)
from db.errors import UserError
from db.words import Kind, Role

app = typer.Typer()


@app.command("import")
def import_files(
    context: typer.Context,
    dataset: DatasetName,
    paths: Annotated[
        list[Path] | None, Argument(help="Images, folders, archives, annotations or sheets.")
    ] = None,
    kind: Annotated[Kind | None, Option(help="Creates the dataset if it is new.")] = None,
    tables: Annotated[
        bool, Option("--tables", help="These are photos of laid-out tables.")
    ] = False,
    singles: Annotated[
        bool, Option("--singles", help="These are no tables, however many objects they hold.")
    ] = False,
    test: Annotated[bool, Option("--test", help="Only ever test on these images.")] = False,
    teach: Annotated[
        bool, Option("--teach", help="Train on these, even if they are tables.")
    ] = False,
    labels: Annotated[
        Path | None, Option(metavar="SHEET", help="A sheet about these images, or the dataset's.")
    ] = None,
    column: Annotated[
        list[str] | None, Option(metavar="WORD=HEADER", help="Which column is which: label=Befund.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="HEADER", help="A further column to keep.")
    ] = None,
    mapping: Annotated[
        list[str] | None,
        Option("--map", metavar="LABEL=CLASS", help="The class for a label. * is any other label."),
    ] = None,
    leave_out: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A label whose images are not imported.")
    ] = None,
    findings: Annotated[
        bool | None,
        Option(help="A film has several findings, or one class. By default the sheet tells."),
    ] = None,
    separator: Annotated[
        str | None, Option(metavar="TEXT", help="What stands between findings in a cell.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="The sheet wins every conflict with what is there.")
    ] = False,
    masks: Annotated[
        Path | None, Option(metavar="PATH", help="A folder or archive of masks.")
    ] = None,
    label: Annotated[str | None, Option(metavar="CLASS", help="One class for all of them.")] = None,
    folder_classes: Annotated[
        bool | None,
        Option(help="Take folder names as classes. By default, unless they look like patients."),
    ] = None,
    folders: Annotated[
        str,
        Option(metavar="A/B", help="What each level is: class, patient, source, view or ignore."),
    ] = "",
    patient_from: Annotated[
        str | None,
        Option(metavar="PART", help="name, its parts as name:1 or name:1-2, tags or none."),
    ] = None,
    layout: Annotated[
        str | None,
        Option(metavar="NAME", help="coco, voc, yolo, cvat, labelme, label-studio or plain."),
    ] = None,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="Of sheets, lists and names in archives, such as cp1251."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only say what was understood, and import nothing.")
    ] = False,
    preview: Annotated[
        Path | None, Option(metavar="FILE", help="A new PNG of a few images under their masks.")
    ] = None,
    suggest_masks: Annotated[
        bool, Option(help="Queue a search for the masks that photos lack.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Bring images and their labels into a dataset."""
    if test and teach:
        raise UserError("Images either teach or test: give only one of --teach and --test.")
    columns, classes = _columns(column or []), _classes(mapping or [])
    target = interface(context).dataset(dataset, kind, lazily=True)
    imported = target.add(
        *paths or [],
        tables=tables,
        role=Role.TEST if test else Role.TEACH if teach else None,
        label=label,
        labels=labels,
        masks=masks,
        columns=columns,
        keep=keep or [],
        classes=classes | dict.fromkeys(leave_out or []),
        findings=findings,
        separator=separator,
        folder_classes=folder_classes,
        folders=folders,
        patient_from=patient_from,
        layout=layout,
        singles=singles,
        encoding=encoding,
        dry_run=dry_run,
        preview=preview,
        overwrite=overwrite,
        suggest_masks=suggest_masks,
    )
    show(imported, as_json)


def _columns(options: list[str]) -> dict[str, str | None]:
    from engine.datasets.intake.labels.headers import HEADERS

    chosen = {word: header or None for word, _, header in (c.partition("=") for c in options)}
    if chosen.keys() - HEADERS.keys() or not all("=" in text for text in options):
        raise UserError(f"Write --column as WORD=HEADER, with one of {', '.join(HEADERS)}.")
    return chosen


def _classes(options: list[str]) -> dict[str, str]:
    classes = {label: name for label, _, name in (text.rpartition("=") for text in options)}
    if not all(label.strip() and name.strip() for label, name in classes.items()):
        raise UserError("Write --map as LABEL=CLASS, or use --leave-out LABEL.")
    return classes
