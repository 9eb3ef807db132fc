"""Holds the database against the stored files. It changes nothing."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Image, Job, Mask, Object, Picture, Prediction, Run
from db.words import JobState
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.basics.wording import counted
from engine.ml.masks.rle import Rle
from engine.training.model_files import read_model


@dataclass(frozen=True)
class Verification:
    pictures: int
    runs: int
    problems: list[str]
    notes: list[str]


def verify(workspace: Workspace, progress: Progress) -> Verification:
    stored = {path.name for path in workspace.images.root.glob("*/*")}
    with workspace.db.read() as session:
        progress("Checking the database", 0)
        problems = [*workspace.db.faults(), *_faults_in_rows(session)]
        files = set(session.scalars(select(Picture.file)))
        runs = list(session.scalars(select(Run.id).join(Run.job).where(Job.state == JobState.DONE)))
    for done, file in enumerate(sorted(files)):
        progress("Checking the images", done / len(files))
        problems += _faults_in_file(workspace, file)
    for run_id in runs:
        try:
            read_model(workspace, run_id)
        except UserError as error:
            problems.append(str(error))
    unnamed = len(stored - files)
    left = (
        f"Left over, belonging to no image: {counted(unnamed, 'stored file')}. They come from an "
        "import that is under way or was cut short, and a worker removes them."
    )
    return Verification(len(files), len(runs), problems, [left] if unnamed else [])


def _faults_in_file(workspace: Workspace, file: str) -> Iterator[str]:
    try:
        with workspace.images.path(file).open("rb") as opened:
            if file.startswith(hashlib.file_digest(opened, "sha256").hexdigest()):
                return
        fault = "damaged"
    except FileNotFoundError:
        fault = "missing"
    with workspace.db.read() as session:  # unless it was erased meanwhile
        for image_id in session.scalars(select(Image.id).join(Picture).where(Picture.file == file)):
            yield (
                f"The file of image {image_id} is {fault}: put back images/{file[:2]}/{file} from "
                "a backup."
            )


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
    silent = (
        select(Run.id).join(Run.job).where(Job.state == JobState.DONE, Run.provenance.is_(None))
    )
    for key in session.scalars(silent.where(~exists().where(Prediction.run_id == Run.id))):
        yield f"Run {key} has no predictions: train it again."
