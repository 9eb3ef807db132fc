"""A whole workspace as one zip file: the database as SQLite, the key, the images and the models."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from db.database import Database, sqlite_at
from db.errors import UserError
from db.migrations import copy_database, format_of, migrate, save_copy
from db.store import copy_whole, drafting, sync_folder
from db.tables import Guess, Job, Picture, Run, Token, Worker, now
from db.words import JobKind, JobState
from db.workspace import DATABASE, KEY, RESTORING, Workspace, database_for
from engine.basics.progress import Progress
from engine.platform.jobs import queue
from engine.platform.people.events import note_export
from engine.training.model_files import MODEL_FILES, model_folder
from engine.training.shapes import encoder_file

TRIES = 3
MEMBER = re.compile(r"(images/[0-9a-f]{2}|runs/[0-9]+|models)/\w[\w.]*")
RESUMABLE = (JobKind.TRAIN, JobKind.SEGMENT, JobKind.AUDIT)  # the others need an upload
DAMAGED = "That is no Wardlens backup, or it is damaged. Nothing was restored."


def write_backup(workspace: Workspace, path: Path, user_id: int, progress: Progress) -> None:
    """People can work meanwhile. A stored file never changes, so only an erasure can interfere."""
    if path.exists():
        raise UserError(f"There is a file at {path} already: choose another name.")
    note_export(workspace, user_id, "Made a backup")
    for _ in range(TRIES):
        try:
            return _write(workspace, path, progress)
        except FileNotFoundError as error:
            missing = error.filename
    raise UserError(
        f"The workspace lacks {missing}, so a backup would not be whole: `wardlens check` says "
        "more."
    )


def restore_backup(path: Path, root: Path, progress: Progress) -> None:
    """Into an empty folder, and into an empty database if one is named. All or nothing."""
    root = root.expanduser().resolve()
    if root.exists() and any(root.iterdir()):
        raise UserError(
            f"The folder {root} is not empty, and a restore never overwrites: name a new one with "
            "--workspace."
        )
    with closing(database_for(root)) as target:
        if not target.is_sqlite and format_of(target):
            raise UserError(
                "That database holds a workspace already, and a restore never overwrites."
            )
        root.mkdir(parents=True, exist_ok=True)
        root.chmod(0o700)
        # While this folder is there, a Workspace refuses to open.
        with TemporaryDirectory(prefix=RESTORING, dir=root) as folder:
            try:
                _unpack(path, Path(folder), progress)
                progress("Restoring the database", 1)
                with closing(sqlite_at(Path(folder) / DATABASE)) as saved:
                    migrate(saved)
                    with saved.write() as session:
                        _forget_what_was_going_on(session)
                    for entry in list(Path(folder).iterdir()):
                        if not entry.name.startswith(DATABASE):
                            entry.rename(root / entry.name)
                    sync_folder(root)
                    copy_database(saved, target)
            except BaseException:
                target.close()
                _empty(root, but=Path(folder))
                raise


def _write(workspace: Workspace, path: Path, progress: Progress) -> None:
    scratch = queue.scratch_folder(workspace, "")
    scratch.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=scratch) as folder, drafting(path) as draft:
        progress("Copying the database", 0)
        save_copy(workspace.db, copy := Path(folder) / DATABASE)
        with closing(sqlite_at(copy)) as saved:
            files = list(_files_of(workspace, saved))
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            archive.write(copy, DATABASE, zipfile.ZIP_DEFLATED, 1)
            for done, file in enumerate(files):
                progress("Copying the images", done / len(files))
                archive.write(file, file.relative_to(workspace.root).as_posix())


def _files_of(workspace: Workspace, saved: Database) -> Iterator[Path]:
    yield workspace.root / KEY
    with suppress(UserError):
        yield encoder_file(workspace, "own")
    with saved.read() as session:
        yield from map(workspace.images.path, session.scalars(select(Picture.file).distinct()))
        for run_id in session.scalars(
            select(Run.id).join(Run.job).where(Job.state == JobState.DONE)
        ):
            yield from (model_folder(workspace, run_id) / name for name in MODEL_FILES)


def _unpack(path: Path, folder: Path, progress: Progress) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            others = set(names) - {DATABASE, KEY}
            if len(others) != len(names) - 2 or not all(map(MEMBER.fullmatch, others)):
                raise UserError(DAMAGED)
            if sum(each.file_size for each in archive.infolist()) > shutil.disk_usage(folder).free:
                raise UserError("The disk has too little room for this backup.")
            for done, name in enumerate(names):
                progress("Unpacking", done / len(names))
                copy_whole(archive.open(name), folder / name)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError(DAMAGED) from error


def _forget_what_was_going_on(session: Session) -> None:
    """Nobody is signed in, no worker runs, and what can start again does."""
    for table in (Token, Guess, Worker):
        session.execute(delete(table))
    for job in session.scalars(select(Job).where(queue.IS_ACTIVE)):
        job.state = JobState.QUEUED
        if job.kind not in RESUMABLE:
            job.state, job.ended_at = JobState.FAILED, now()
            job.error = "It was under way when the backup was made: start it again."


def _empty(root: Path, but: Path) -> None:
    for entry in set(root.iterdir()) - {but}:
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()
