"""Erasure: the one thing that cannot be undone, and that reaches into finished runs.

Pixels, thumbnails, cached features, masks, names and history go. A blank row stays for each image
and object, so that the figures of finished runs still add up.
"""

import shutil
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import InstrumentedAttribute, Session

from db.errors import UserError
from db.tables import (
    Action,
    Blackout,
    Class,
    Edit,
    Feature,
    Image,
    ImportedFile,
    Job,
    LabelSuggestion,
    Mask,
    Object,
    Picture,
    Prediction,
)
from db.words import BLACK_OUT, ERASE, Author, JobKind, Layout, UserRole
from db.workspace import BEFORE_MIGRATIONS, Workspace
from engine.basics.batches import in_batches
from engine.basics.wording import counted, tidy
from engine.datasets.curation.bin import Bin, read_bin
from engine.datasets.curation.file_names import names_of
from engine.datasets.curation.patients import Patient, read_patient
from engine.datasets.curation.snapshots import blank_in_runs
from engine.datasets.pictures.orphan_files import forget_thumbnails, mark_unsettled, remove_now
from engine.platform.jobs import queue


@dataclass(frozen=True)
class _Erased:
    since: datetime | None  # when the first of the images came in
    still_used: int  # pictures
    files: set[str]  # of the others


def empty_bin(workspace: Workspace, dataset_id: int, expected: Bin, user_id: int) -> list[str]:
    """Erase what the user was shown, and say where it may still be."""
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        if read_bin(session, dataset_id) != expected:
            raise UserError("The bin has changed since you looked: look again, and then empty it.")
        erased = _erase(workspace, session, {dataset_id}, expected, user_id)
    return _finish(workspace, expected, erased)


def erase_patient(workspace: Workspace, expected: Patient, user_id: int) -> list[str]:
    """Their images in every dataset, and nothing else that waits in a bin."""
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        if read_patient(session, expected.code) != expected:
            raise UserError("The patient's images have changed since you looked: look again.")
        theirs = Bin(expected.image_ids, [], {})
        erased = _erase(workspace, session, set(expected.datasets), theirs, user_id)
    return _finish(workspace, theirs, erased)


def count_erasures(workspace: Workspace) -> int:
    """Changes whenever something that was read from a finished run may have been erased."""
    query = select(func.count()).where(Action.verb.in_((ERASE, BLACK_OUT)))
    with workspace.db.read() as session:
        return session.execute(query).scalar_one()


def require_no_run(session: Session, dataset_ids: Collection[int]) -> None:
    busy = (Job.dataset_id.in_(dataset_ids), Job.kind == JobKind.TRAIN, queue.IS_ACTIVE)
    if session.scalar(select(exists().where(*busy))):
        raise UserError(
            "A run of this dataset still needs its images: let it finish, or cancel it."
        )


def forget_derived(workspace: Workspace, session: Session, pictures: set[str]) -> None:
    for some in in_batches(pictures):
        session.execute(delete(Feature).where(Feature.picture_digest.in_(some)))
    for digest in pictures:
        forget_thumbnails(workspace, digest)


def leave_no_trace(workspace: Workspace, files: set[str]) -> bool:
    """After the commit, or a crash would lose images that still count. False if a trace stays."""
    remove_now(workspace, files)
    shutil.rmtree(workspace.root / BEFORE_MIGRATIONS, ignore_errors=True)
    return workspace.db.compact()


def _erase(
    workspace: Workspace, session: Session, dataset_ids: set[int], what: Bin, user_id: int
) -> _Erased:
    require_no_run(session, dataset_ids)
    images = _rows(session, Image, Image.id, what.image_ids)
    objects = [
        *_rows(session, Object, Object.image_id, what.image_ids),
        *_rows(session, Object, Object.id, [item.id for item in what.objects]),
    ]
    since = min((image.created_at for image in images), default=None)
    pictures = {image.picture_digest for image in images}
    classes = {*what.classes, *_classes_named_after(session, images)}

    _erase_objects(session, objects)
    _erase_images(session, images)
    _erase_classes(session, classes)
    forget_derived(workspace, session, pictures | {item.picture_digest for item in what.objects})
    still_used, files = _remove_unused_pictures(workspace, session, pictures)
    session.add_all(
        Action(dataset_id=key, user_id=user_id, author=Author.PERSON, verb=ERASE)
        for key in dataset_ids
    )
    return _Erased(since, still_used, files)


def _finish(workspace: Workspace, what: Bin, erased: _Erased) -> list[str]:
    compacted = leave_no_trace(workspace, erased.files)
    report = [
        f"Erased {what.description}. Finished runs keep their figures, with no image or name."
    ]
    if erased.still_used:
        report.append(
            f"The pixels of {counted(erased.still_used, 'image')} stay, because a copy is still in "
            "a dataset: delete that too."
        )
    if erased.since:
        report.append(
            "Wardlens cannot reach the original files, or any backup, export or copy of the "
            f"workspace made since {erased.since.astimezone():%d %B %Y}. Those may still hold them."
        )
    if not compacted:
        report.append(
            "The database was in use, so its journal holds traces until Wardlens is stopped."
        )
    return report


def _classes_named_after(session: Session, images: list[Image]) -> set[int]:
    """A patient's folder that was taken for a class of films, and holds no other image."""
    films = {image.id: image for image in images if image.layout is Layout.FILM}
    folders = {
        (films[key].dataset_id, tidy(folder).casefold())
        for key, name in names_of(session, films).items()
        for folder in name.split("/")[:-1]
    }
    with_class = select(Object.image_id).where(~Object.erased)
    return {
        row.id
        for row in _rows(session, Class, Class.dataset_id, {key for key, _ in folders})
        if (row.dataset_id, row.name.casefold()) in folders
        and set(session.scalars(with_class.where(Object.class_id == row.id))) <= set(films)
    }


def _rows(
    session: Session, table: Any, column: InstrumentedAttribute[Any], values: Collection[Any]
) -> list[Any]:
    return [
        row
        for some in in_batches(values)
        for row in session.scalars(select(table).where(column.in_(some)))
    ]


def _forget_history(session: Session, subject: str, ids: Collection[int]) -> list[dict[str, Any]]:
    """Delete these rows' edits, and return the values that they had set."""
    return [
        after
        for some in in_batches(ids)
        for after in session.scalars(
            delete(Edit)
            .where(Edit.subject == subject, Edit.subject_id.in_(some))
            .returning(Edit.after)
        )
    ]


def _erase_objects(session: Session, objects: list[Object]) -> None:
    ids = [row.id for row in objects]
    masks = {
        values.get("mask_digest") for values in _forget_history(session, Object.__tablename__, ids)
    }
    for row in objects:
        row.class_id = row.label_origin = row.box = row.mask_digest = row.mask_origin = None
        row.note = row.confidence = None
        row.deleted = row.erased = True
    for some in in_batches(ids):
        session.execute(delete(LabelSuggestion).where(LabelSuggestion.object_id.in_(some)))
        blank_in_runs(session, some)
    # Every mask that an object has or had is in its history, so what is left there is in use.
    masks -= set(session.scalars(select(Edit.after["mask_digest"].as_string())))
    for digests in in_batches(filter(None, masks)):
        session.execute(delete(Mask).where(Mask.digest.in_(digests)))


def _erase_images(session: Session, images: list[Image]) -> None:
    ids = [row.id for row in images]
    _forget_history(session, Image.__tablename__, ids)
    for row in images:
        row.picture_digest = row.patient = row.tagged_patient = row.accession = None
        row.source = row.view = row.device = row.columns = None
        row.deleted = row.erased = True
    for some in in_batches(ids):
        session.execute(update(Prediction).where(Prediction.image_id.in_(some)).values(box=None))
        session.execute(delete(ImportedFile).where(ImportedFile.image_id.in_(some)))
    if images:
        # An import's remarks are tied to no image, and their names may be of the same patient.
        session.execute(delete(ImportedFile).where(ImportedFile.image_id.is_(None)))


def _erase_classes(session: Session, ids: Collection[int]) -> None:
    _forget_history(session, Class.__tablename__, ids)
    for row in _rows(session, Class, Class.id, ids):
        row.name, row.deleted, row.erased = "", True, True


def _remove_unused_pictures(
    workspace: Workspace, session: Session, digests: set[str]
) -> tuple[int, set[str]]:
    """Returns how many are still in use, and the files of the others."""
    used = {row.picture_digest for row in _rows(session, Image, Image.picture_digest, digests)}
    unused = _rows(session, Picture, Picture.digest, digests - used)
    for some in in_batches(digests - used):
        session.execute(delete(Blackout).where(Blackout.picture_digest.in_(some)))
    for row in unused:
        mark_unsettled(workspace, row.digest, row.file)
        session.delete(row)
    return len(used), {row.file for row in unused}
