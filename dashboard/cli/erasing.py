"""`wardlens erase`."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from dashboard.cli.terminal import AsJson, err, open_workspace, print_json, say
from db.errors import UserError

app = typer.Typer()


@app.command()
def erase(
    context: typer.Context,
    patient_id: Annotated[
        str | None,
        Argument(
            help="Or an accession number. Left out, it is asked for, and stays out of the "
            "shell's history."
        ),
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask before erasing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase a patient's images from every dataset, for good."""
    from engine.datasets.curation.patients import find_patient, patient_code
    from engine.operations.erasure import erase_patient, finish_erasure, unended_imports

    workspace = open_workspace(context)
    typed = patient_id or typer.prompt("Patient id or accession number", err=True)
    patient = find_patient(workspace, patient_code(workspace, typed))
    if not patient.image_ids:
        notes = finish_erasure(workspace)  # this may be the second try of one that was killed
        nobody = (
            "No image has that patient id or accession number: check it, leading zeros included."
        )
        raise UserError(" ".join([nobody, *notes, *unended_imports(workspace)]))
    if not yes:
        say(f"This patient has {patient.description}. Waiting imports will be stopped.", err)
        if not (sys.stdin.isatty() and typer.confirm("Erase them for good?", err=True)):
            raise UserError("Nothing was erased: confirm it, or add --yes.")
    report = erase_patient(workspace, patient, workspace.owner_id)
    if as_json:
        print_json({"erased": len(patient.image_ids), "notes": report})
    else:
        say(" ".join(report))
