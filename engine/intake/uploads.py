"""Imports that run as jobs, so that they go on when the browser closes.

Uploaded files wait in the workspace under numbers, never under the names that came with them,
and are removed when their job ends.
"""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import select

from db.store import write_whole
from db.tables import Import, ImportedFile, Job, new_key
from db.words import JobKind, Outcome
from db.workspace import Workspace
from engine.curation.datasets import Dataset
from engine.intake.entries import Skipped
from engine.intake.files import InputFile, read_limited
from engine.intake.importer import ImportReport, begin_import, carry_out
from engine.intake.plan import ImportOptions, plan_import
from engine.jobs import queue
from engine.jobs.queue import JobInfo
from engine.progress import Progress

NAMES = "names.json"


@dataclass(frozen=True)
class Upload:
    job: JobInfo
    report: ImportReport | None  # once the job is done


def queue_import(
    workspace: Workspace,
    dataset: Dataset,
    files: Sequence[InputFile],
    options: ImportOptions,
    user_id: int,
) -> int:
    """Keep the files, and return the id of the job that will import them."""
    key = new_key()
    folder = queue.scratch_folder(workspace, key)
    try:
        for number, file in enumerate(files):
            write_whole(folder / str(number), file.read(), sync=False)
        write_whole(folder / NAMES, json.dumps([file.name for file in files]).encode())
        with workspace.db.write() as session:
            job_id = queue.add(session, JobKind.IMPORT, dataset.id, key)
            begin_import(session, dataset, options, user_id).job_id = job_id
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return job_id


def run_import_job(workspace: Workspace, job: JobInfo, progress: Progress) -> dict[str, Any]:
    with workspace.db.read() as session:
        row = session.scalars(select(Import).where(Import.job_id == job.id)).one()
    folder = queue.scratch_folder(workspace, job.key)
    files = [
        InputFile(name, partial(read_limited, folder / str(number)))
        for number, name in enumerate(json.loads((folder / NAMES).read_bytes()))
    ]
    plan = plan_import(files, ImportOptions.model_validate(row.options))
    report = carry_out(workspace, row.id, plan, progress)
    return {"added": report.added, "duplicates": report.duplicates, "updated": report.updated}


def latest_upload(workspace: Workspace, dataset: Dataset) -> Upload | None:
    uploads = select(Import.id, Job).join(Job).where(Import.dataset_id == dataset.id)
    with workspace.db.read() as session:
        latest = session.execute(uploads.order_by(Import.id.desc()).limit(1)).first()
        if latest is None:
            return None
        import_id, job = latest.id, queue.info(latest.Job)
        query = select(ImportedFile.name, ImportedFile.reason).filter_by(
            import_id=import_id, outcome=Outcome.SKIPPED
        )
        skipped = [
            Skipped(name, reason or "")
            for name, reason in session.execute(query.order_by(ImportedFile.id))
        ]
    return Upload(job, ImportReport(**job.result, skipped=skipped) if job.result else None)
