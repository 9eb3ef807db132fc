"""A whole workspace as one zip file: the database as SQLite, the key, the images and the models."""

import os
import re
import shutil
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import BaseFileLock, FileLock
from sqlalchemy import delete, select
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from db.database import sqlite_at
from db.errors import UserError
from db.migrations import copy_database, format_of, migrate, save_copy
from db.store import HASH, copy_whole, drafting, drafts_of, hash_file, sync_folder, write_whole
from db.tables import Guess, Job, Token, Worker, now
from db.words import JobKind, JobState
from db.workspace import (
    BEFORE_MIGRATIONS,
    DATABASE,
    ERASURES,
    KEY,
    RESTORING,
    Workspace,
    database_for,
)
from engine.basics.progress import Progress
from engine.operations.stored_files import stored_files
from engine.platform.jobs import queue
from engine.platform.people.events import note_export

UNFINISHED, DESTINATION = "unfinished", "destination"
UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError)
MEMBER = re.compile(r"(images/[0-9a-f]{2}|runs/[0-9]+|models)/\w[\w.]*")
RESUMABLE = (JobKind.TRAIN, JobKind.SEGMENT, JobKind.AUDIT)  # the others need an upload
DAMAGED = "That is no Wardlens backup, or it is damaged. Nothing was restored."


def write_backup(workspace: Workspace, path: Path, user_id: int, progress: Progress) -> list[str]:
    """Back up all that is whole, and return a sentence for each file that is not.

    People can work meanwhile. After an erasure it starts again, so as not to hold what was erased.
    """
    path = path.expanduser().resolve()
    if path.exists():
        raise UserError(f"There is a file at {path} already: choose another name.")
    if path.is_relative_to(workspace.root):
        raise UserError("A backup must lie outside the workspace: choose another folder.")
    note_export(workspace, user_id, "Made a backup")
    with backup_lock(workspace):
        while True:
            with erasing_lock(workspace):  # one that is clearing the files would clear ours
                erasures = workspace.setting(ERASURES)
            try:
                lacks = _write(workspace, path, progress)
            except (OSError, DatabaseError):  # an erasure removes an unfinished backup's files
                if workspace.setting(ERASURES) == erasures:
                    raise
            finally:
                clear_unfinished(workspace)
            if workspace.setting(ERASURES) == erasures:
                return lacks
            path.unlink(missing_ok=True)


def backup_lock(workspace: Workspace) -> BaseFileLock:
    return FileLock(workspace.root / "backup.lock", mode=0o600)


def erasing_lock(workspace: Workspace) -> BaseFileLock:
    return FileLock(workspace.root / "erasing.lock", mode=0o600)


def clear_unfinished(workspace: Workspace) -> bool:
    """Remove a backup's copy of the database and its half-written file. False if there is none."""
    folder = workspace.root / BEFORE_MIGRATIONS / UNFINISHED
    found = folder.exists()
    with suppress(OSError):  # its disk may have been taken away
        for draft in drafts_of(Path(os.fsdecode((folder / DESTINATION).read_bytes()))):
            draft.unlink()
    shutil.rmtree(folder, ignore_errors=True)
    return found


def is_backup(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return DATABASE in archive.namelist()
    return False


def restore_backup(path: Path, root: Path, progress: Progress) -> None:
    """Restore all that is whole, into an empty folder and an empty database if one is named.

    Without a whole database, nothing is restored. `verify` then says what else is lacking.
    """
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


def _write(workspace: Workspace, path: Path, progress: Progress) -> list[str]:
    clear_unfinished(workspace)
    folder = workspace.root / BEFORE_MIGRATIONS / UNFINISHED
    write_whole(folder / DESTINATION, os.fsencode(path))
    progress("Copying the database", 0)
    save_copy(workspace.db, copy := folder / DATABASE)
    with closing(sqlite_at(copy)) as saved, saved.read() as session:
        files = stored_files(workspace, session)
    lacks = []
    with drafting(path) as draft, zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
        archive.write(copy, DATABASE, zipfile.ZIP_DEFLATED, 1)
        for done, file in enumerate(files):
            progress("Copying the images", done / len(files))
            name = file.path.relative_to(workspace.root).as_posix()
            if (data := file.read()) is None:
                lacks.append(file.fault)
            else:
                archive.writestr(name, data)
            if (noted := hash_file(file.path)).exists():
                archive.write(noted, name + HASH)
    return list(dict.fromkeys(lacks))


def _unpack(path: Path, folder: Path, progress: Progress) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            others = set(names) - {DATABASE, KEY}
            if DATABASE not in names or not all(map(MEMBER.fullmatch, others)):
                raise UserError(DAMAGED)
            if sum(each.file_size for each in archive.infolist()) > shutil.disk_usage(folder).free:
                raise UserError("The disk has too little room for this backup.")
            for done, name in enumerate(names):
                progress("Unpacking", done / len(names))
                with suppress(*(() if name == DATABASE else UNREADABLE)):
                    copy_whole(archive.open(name), folder / name)
    except UNREADABLE as error:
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
