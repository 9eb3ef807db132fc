"""`wardlens import`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import (
    AsJson,
    DatasetName,
    open_workspace,
    print_json,
    say,
    showing_progress,
)
from db.errors import UserError
from db.words import Kind, Role

if TYPE_CHECKING:
    from engine.datasets.intake.labels.sheets import SheetChoices
    from engine.datasets.intake.plan import Plan
    from engine.datasets.intake.report import ImportReport

app = typer.Typer()


@app.command("import")
def import_files(
    context: typer.Context,
    dataset: DatasetName,
    paths: Annotated[
        list[Path] | None, Argument(help="Images, folders, zips, COCO files or sheets.")
    ] = None,
    kind: Annotated[Kind | None, Option(help="Creates the dataset if it is new.")] = None,
    tables: Annotated[
        bool, Option("--tables", help="These are photos of laid-out tables.")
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
    overwrite: Annotated[
        bool, Option("--overwrite", help="The sheet wins every conflict with what is there.")
    ] = False,
    masks: Annotated[Path | None, Option(metavar="PATH", help="A folder or zip of masks.")] = None,
    label: Annotated[str | None, Option(metavar="CLASS", help="One class for all of them.")] = None,
    folder_classes: Annotated[
        bool | None,
        Option(help="Take folder names as classes. By default, unless they look like patients."),
    ] = None,
    suggest_masks: Annotated[
        bool, Option(help="Queue a search for the masks that photos lack.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Bring images and their labels into a dataset."""
    from engine.datasets.curation.datasets import dataset_named, ensure_dataset
    from engine.datasets.intake.importer import import_now
    from engine.datasets.intake.plan import ImportOptions
    from engine.datasets.intake.planner import plan_import
    from engine.datasets.intake.sources.files import gather, on_disk
    from engine.datasets.intake.updates import plan_updates

    if test and teach:
        raise UserError("Images either teach or test: give only one of --teach and --test.")
    workspace = open_workspace(context)
    existing = dataset_named(workspace, dataset)
    options = ImportOptions(
        kind=existing.kind if existing else kind,
        tables=tables,
        role=Role.TEST if test else Role.TEACH if teach else None,
        label=label,
        folder_classes=folder_classes,
        suggest_masks=suggest_masks,
        overwrite=overwrite,
        sheet=_sheet_choices(column or [], keep or [], mapping or [], leave_out or []),
    )
    plan = plan_import(
        gather(paths or []),
        options,
        on_disk(labels) if labels else None,
        gather([masks]) if masks else (),
    )
    updates = plan_updates(workspace, existing, plan, overwrite=overwrite)
    if not (plan.entries or updates.size):
        first = next(iter([*plan.skipped, *updates.skipped, *updates.missing]), None)
        why = f" {first.file}: {first.reason}" if first else ""
        raise UserError(f"No image was found to import.{why}")
    plan.notes += updates.notes

    target = ensure_dataset(workspace, dataset, kind, workspace.owner_id)
    with showing_progress() as progress:
        report = import_now(workspace, target, plan, options, workspace.owner_id, progress)
    if as_json:
        print_json(_as_json(plan, report))
    else:
        _print_report(plan, report)


def _sheet_choices(
    columns: list[str], keep: list[str], mapping: list[str], leave_out: list[str]
) -> "SheetChoices":
    from engine.datasets.intake.labels.sheets import HEADERS, SheetChoices

    chosen = {word: header or None for word, _, header in (c.partition("=") for c in columns)}
    if chosen.keys() - HEADERS.keys() or not all("=" in text for text in columns):
        raise UserError(f"Write --column as WORD=HEADER, with one of {', '.join(HEADERS)}.")
    classes = {label: name for label, _, name in (text.rpartition("=") for text in mapping)}
    if not all(label.strip() and name.strip() for label, name in classes.items()):
        raise UserError("Write --map as LABEL=CLASS, or use --leave-out LABEL.")
    return SheetChoices.model_validate(
        {"columns": chosen, "keep": keep, "classes": classes | dict.fromkeys(leave_out)}
    )


def _as_json(plan: "Plan", report: "ImportReport") -> dict[str, object]:
    answer = asdict(report)
    answer["skipped"] += answer.pop("missing")
    del answer["action_id"]
    return answer | {
        "classes": dict(sorted(plan.class_counts.items())),
        "columns": {word: name for sheet in plan.sheets for word, name in sheet.columns.items()},
        "notes": plan.notes,
    }


def _print_report(plan: "Plan", report: "ImportReport") -> None:
    say(report.sentence)
    for sheet in plan.sheets:
        if not sheet.fault:
            read = ", ".join(f'{word} from "{name}"' for word, name in sheet.columns.items())
            say(f"{sheet.name}: {read}.")
    for note in plan.notes:
        say(note)
    lists = {
        "Skipped": [f"{item.file}: {item.reason}" for item in report.skipped],
        "Conflicts": [f"{item.file}: {item.reason}" for item in report.conflicts],
        "Flagged": [f"{item.file}: {item.reason}" for item in report.flagged],
        "Rows without a file": [f"{item.file}: {item.reason}" for item in report.missing],
        "Files without a row": report.unlisted,
    }
    for title, lines in lists.items():
        if lines:
            say(f"{title} ({len(lines):,}):")
            for line in lines:
                say(f"  {line}")
