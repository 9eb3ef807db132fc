"""Imports that run as jobs, so that they go on when the browser closes or the server restarts.

Their uploads move into the job's scratch folder. The path of a folder on the server waits there
too, and never in the job's row. All of it is removed when the job ends.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import select

from db.errors import UserError
from db.store import write_whole
from db.tables import Import, Job, new_key
from db.words import JobKind, UserRole
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.datasets import Dataset
from engine.datasets.intake.importer import begin_import, carry_out
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.report import ImportReport, read_report
from engine.datasets.intake.revision import IS_UNDONE
from engine.datasets.intake.sources.files import on_disk
from engine.datasets.intake.sources.server_folders import files_in
from engine.datasets.intake.sources.uploaded import files_of
from engine.datasets.uploads import Upload, still_there
from engine.platform.jobs import queue
from engine.platform.jobs.queue import JobInfo

REQUEST = "request.json"


class _Request(BaseModel):
    uploads: list[str] = []  # their keys
    names: list[str] = []  # of files that wait under numbers, in a job that version 0.1.0 left
    server_folder: str | None  # in hexadecimal, as a path need not be valid text
    options: ImportOptions


class ImportResult(BaseModel):
    added: int
    duplicates: int
    updated: int


@dataclass(frozen=True)
class ImportJob:
    job: JobInfo
    report: ImportReport | None  # once the job is done
    is_undone: bool


def queue_import(
    workspace: Workspace,
    dataset: Dataset,
    uploads: Sequence[Upload],
    options: ImportOptions,
    user_id: int,
    server_folder: Path | None = None,
) -> int:
    """Hand whole uploads over, and return the id of the job that will import them."""
    workspace.db.require(UserRole.ANNOTATOR)
    key = new_key()
    folder = queue.scratch_folder(workspace, key)
    request = _Request(
        uploads=[upload.key for upload in uploads],
        server_folder=os.fsencode(server_folder).hex() if server_folder else None,
        options=options,
    )
    with ExitStack() as undo, still_there():
        undo.callback(shutil.rmtree, folder, ignore_errors=True)
        write_whole(folder / REQUEST, request.model_dump_json().encode())
        for upload in uploads:
            moved = shutil.move(upload.folder, folder)
            undo.callback(shutil.move, moved, upload.folder)
        with workspace.db.write() as session:
            job_id = queue.add(session, JobKind.IMPORT, dataset.id, key)
            begin_import(session, dataset, options, user_id).job_id = job_id
        undo.pop_all()
    return job_id


def run_import_job(workspace: Workspace, job: JobInfo, progress: Progress) -> ImportResult:
    with workspace.db.read() as session:
        import_id = session.scalars(select(Import.id).where(Import.job_id == job.id)).one()
    folder = queue.scratch_folder(workspace, job.key)
    request = _Request.model_validate_json((folder / REQUEST).read_bytes())
    progress("Looking through the files", 0)
    files = files_of(*(Upload.at(folder / key) for key in request.uploads))
    files += [
        replace(on_disk(folder / str(number), name), path=None)
        for number, name in enumerate(request.names)
    ]
    if request.server_folder:
        path = Path(os.fsdecode(bytes.fromhex(request.server_folder)))
        files += files_in(workspace, path, request.options.sheet.encoding)
    # A failed job keeps its message, so these name no file or folder.
    if (plan := plan_import(files, request.options)).question:
        raise UserError("The files can be read in several ways: choose them again, and say which.")
    report = carry_out(workspace, import_id, plan, progress)
    if report.did_nothing:
        reasons = (remark.reason for remark in (*report.skipped, *report.missing))
        raise UserError(f"No image could be imported. {next(reasons, '')}".strip())
    return ImportResult(added=report.added, duplicates=report.duplicates, updated=report.updated)


def latest_import(workspace: Workspace, dataset: Dataset) -> ImportJob | None:
    imports = select(Import.id, Job, IS_UNDONE).join(Job).where(Import.dataset_id == dataset.id)
    with workspace.db.read() as session:
        latest = session.execute(imports.order_by(Import.id.desc()).limit(1)).first()
        if latest is None:
            return None
        import_id, row, is_undone = latest
        report = read_report(session, import_id, **row.result) if row.result else None
        return ImportJob(queue.info(row), report, is_undone)
