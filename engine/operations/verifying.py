"""Holds the database against the stored files, and repairs what needs no original."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from filelock import Timeout
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.store import hash_file, unsealed
from db.tables import Image, Mask, Object, Picture, Prediction, Run
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.basics.wording import counted
from engine.datasets.pictures.orphan_files import settle_files
from engine.ml.masks.rle import Rle
from engine.operations.backups import backup_lock, clear_unfinished
from engine.operations.erasure import finish_erasure, is_unfinished
from engine.operations.stored_files import finished_runs, stored_files
from engine.training.model_files import TENSORS, damaged_model, model_folder, read_model
from engine.training.records import IS_FINISHED

UNFINISHED = "An erasure is under way, or was cut short: `wardlens check --repair` ends it."


@dataclass(frozen=True)
class Verification:
    pictures: int
    runs: int
    problems: list[str]
    notes: list[str]


def verify(workspace: Workspace, progress: Progress) -> Verification:
    """Find what is missing or damaged."""
    on_disk = set(workspace.images.root.glob("*/*"))
    with workspace.db.read() as session:
        progress("Checking the database", 0)
        problems = [*workspace.db.faults(), *_faults_in_rows(session)]
        files, runs = stored_files(workspace, session), finished_runs(session)
        pictures = session.execute(select(func.count(Picture.digest))).scalar_one()
    broken = set()
    for done, file in enumerate(files):
        progress("Checking the images", done / len(files))
        if file.read() is None:
            broken.add(file.path)
    if broken:
        with workspace.db.read() as session:  # afresh, as some may have been erased meanwhile
            problems += [f.fault for f in stored_files(workspace, session) if f.path in broken]
    problems += [damaged_model(run_id) for run_id in runs if not _is_sound(workspace, run_id)]
    problems += [UNFINISHED] if is_unfinished(workspace) else []
    unnamed = len(on_disk - {file.path for file in files})
    left = (
        f"Left over, belonging to no image: {counted(unnamed, 'stored file')}. Those of an import "
        "that was cut short are removed by a worker, or by `wardlens check --repair`."
    )
    return Verification(pictures, len(runs), [*dict.fromkeys(problems)], [left] if unnamed else [])


def repair(workspace: Workspace) -> list[str]:
    """Put right what needs no original, and say what was done."""
    done = []
    if orphans := settle_files(workspace):
        done.append(f"Removed {counted(orphans, 'picture')} that an unfinished import had left.")
    with suppress(Timeout), backup_lock(workspace).acquire(timeout=0):
        if clear_unfinished(workspace):
            done.append("Removed what an unfinished backup had left.")
    if is_unfinished(workspace):
        done += ["Finished an erasure that had been cut short.", *finish_erasure(workspace)]
    stale = 0
    for path in workspace.root.glob("thumbnails/*/*.jpg"):
        with suppress(FileNotFoundError):
            if unsealed(path.read_bytes()) is None:
                path.unlink()
                stale += 1
    if stale:
        done.append(f"Removed {counted(stale, 'damaged or outdated thumbnail')}, to be redrawn.")
    return done


def _is_sound(workspace: Workspace, run_id: int) -> bool:
    """Whether a model loads, and has a hash. An older one gets none if it has a lost block."""
    with suppress(UserError):
        read_model(workspace, run_id)
        return hash_file(model_folder(workspace, run_id) / TENSORS).exists()
    return False


def _faults_in_rows(session: Session) -> Iterator[str]:
    for key in session.scalars(select(Image.id).filter_by(picture_digest=None, erased=False)):
        yield f"Image {key} has no picture."
    for row in session.scalars(select(Mask).execution_options(yield_per=1000)):
        if Rle(row.width, row.height, row.counts).digest != row.digest:
            yield f"The mask {row.digest} is damaged."
    misfits = (
        select(Object.id)
        .join(Image)
        .join(Picture)
        .join(Mask)
        .where((Mask.width != Picture.width) | (Mask.height != Picture.height))
    )
    for key in session.scalars(misfits):
        yield f"The mask of object {key} does not fit its image."
    silent = select(Run.id).join(Run.job).where(IS_FINISHED, Run.provenance.is_(None))
    for key in session.scalars(silent.where(~exists().where(Prediction.run_id == Run.id))):
        yield f"Run {key} has no predictions: train it again."
