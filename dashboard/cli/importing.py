"""`wardlens import`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import AsJson, open_workspace, print_json, say, showing_progress
from db.errors import UserError
from db.words import Kind, Role

app = typer.Typer()


@app.command("import")
def import_files(
    context: typer.Context,
    dataset: Annotated[str, Argument(help="The dataset's name.")],
    paths: Annotated[list[Path], Argument(help="Images, folders, COCO files or CSV sheets.")],
    kind: Annotated[Kind | None, Option(help="Creates the dataset if it is new.")] = None,
    tables: Annotated[
        bool, Option("--tables", help="These are photos of laid-out tables.")
    ] = False,
    test: Annotated[bool, Option("--test", help="Only ever test on these images.")] = False,
    teach: Annotated[
        bool, Option("--teach", help="Train on these, even if they are tables.")
    ] = False,
    labels: Annotated[
        Path | None, Option(metavar="SHEET", help="A CSV about these images.")
    ] = None,
    label: Annotated[str | None, Option(metavar="CLASS", help="One class for all of them.")] = None,
    folder_classes: Annotated[bool, Option(help="Take folder names as classes.")] = True,
    suggest_masks: Annotated[
        bool, Option(help="Queue a search for the masks that photos lack.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Bring images and their labels into a dataset."""
    from engine.curation.datasets import ensure_dataset
    from engine.intake.files import gather, on_disk
    from engine.intake.importer import import_now
    from engine.intake.plan import ImportOptions, plan_import

    if test and teach:
        raise UserError("Images either teach or test: give only one of --teach and --test.")
    role = Role.TEST if test else Role.TEACH if teach else None
    options = ImportOptions(
        tables=tables,
        role=role,
        label=label,
        folder_classes=folder_classes,
        suggest_masks=suggest_masks,
    )
    plan = plan_import(gather(paths), options, on_disk(labels) if labels else None)
    if not plan.entries:
        why = f" {plan.skipped[0].file}: {plan.skipped[0].reason}" if plan.skipped else ""
        raise UserError(f"No image was found to import.{why}")

    workspace = open_workspace(context)
    target = ensure_dataset(workspace, dataset, kind, workspace.owner_id)
    with showing_progress() as progress:
        report = import_now(workspace, target, plan, options, workspace.owner_id, progress)

    if as_json:
        print_json(
            asdict(report)
            | {"classes": dict(sorted(plan.class_counts.items())), "notes": plan.notes}
        )
        return
    say(report.sentence)
    for note in plan.notes:
        say(note)
    for skipped in report.skipped:
        say(f"  {skipped.file}: {skipped.reason}")
