"""Discarding an unfinished inspection, and deleting photos that have been kept long enough."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, selectinload

from db.errors import UserError
from db.tables import Blackout, Image, Inspection, InspectionPhoto, Picture, Setting, now
from db.words import EventKind, UserRole
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.wording import counted
from engine.datasets.pictures.orphan_files import Mark, marking
from engine.datasets.pictures.storing import forget_derived
from engine.inference.inspections.records import find_row
from engine.platform.people.events import note

PHOTO_DAYS = "inspection_photo_days"  # the name of a setting
MAX_PHOTO_DAYS = 3650


@contextmanager
def changing_photos(
    workspace: Workspace, key: str, role: UserRole = UserRole.INSPECTOR
) -> Iterator[tuple[Session, Inspection]]:
    """Open a transaction on an inspection that sees every dataset, as any may share a picture."""
    with workspace.db.read() as session:
        find_row(session, key)
    with workspace.unrestricted().db.write(role) as session:
        yield session, find_row(session, key)


def discard_inspection(workspace: Workspace, key: str, user_id: int) -> None:
    """Delete an inspection that was never finished, with its photos."""
    with marking(workspace) as mark, changing_photos(workspace, key) as (session, row):
        if row.finished_at:
            raise UserError("This inspection is finished, so it stays in the record.")
        digests = [photo.picture_digest for photo in row.photos]
        session.delete(row)
        release_pictures(workspace, session, digests, mark)
        if not row.practice:
            what = f"Discarded the unfinished inspection {row.id}"
            note(session, EventKind.INSPECTION, user_id, what, row.dataset_id)


def photo_days(workspace: Workspace) -> int | None:
    """Read for how many days the photos of inspections are kept. None is for ever."""
    return int(workspace.setting(PHOTO_DAYS) or 0) or None


def set_photo_days(workspace: Workspace, days: int | None, user_id: int) -> str:
    """Say for how long photos are kept, and delete those that are older. Returns what was done."""
    if days is not None and not 1 <= days <= MAX_PHOTO_DAYS:
        raise UserError(f"Photos can be kept for 1 to {MAX_PHOTO_DAYS:,} days, or for ever.")
    said = f"Photos of inspections are kept for {counted(days, 'day') if days else 'ever'}"
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        session.merge(Setting(name=PHOTO_DAYS, value=str(days or 0)))
        note(session, EventKind.INSPECTION, user_id, said)
    deleted = delete_old_photos(workspace)
    return f"{said}." + (f" Deleted {counted(deleted, 'older photo')}." if deleted else "")


def delete_old_photos(workspace: Workspace) -> int:
    """Delete the photos that are past their days, and count them. Their records stay."""
    if (days := photo_days(workspace)) is None:
        return 0
    photo = InspectionPhoto
    old = (photo.picture_digest.is_not(None), photo.taken_at < now() - timedelta(days=days))
    with workspace.db.read() as session:
        ids = session.scalars(select(photo.id).where(*old)).all()
    for some in in_batches(ids):
        query = select(photo).where(photo.id.in_(some)).options(selectinload(photo.objects))
        with marking(workspace) as mark, workspace.db.write(UserRole.ADMINISTRATOR) as session:
            release_pictures(workspace, session, blank_photos(session.scalars(query).all()), mark)
            what = f"Deleted {counted(len(some), 'photo')} older than {counted(days, 'day')}"
            note(session, EventKind.INSPECTION, workspace.owner_id, what)
    return len(ids)


def blank_photos(photos: Sequence[InspectionPhoto]) -> list[str | None]:
    """Take their pictures and outlines from some photos, and list those pictures."""
    digests = [photo.picture_digest for photo in photos]
    for photo in photos:
        photo.picture_digest = None
        for row in photo.objects:
            row.mask = None
    return digests


def release_pictures(
    workspace: Workspace, session: Session, digests: Iterable[str | None], mark: Mark
) -> int:
    """Delete those of the pictures that nothing shows any longer, and count the others."""
    wanted = set(filter(None, digests))
    shown = {
        digest
        for column in (Image.picture_digest, InspectionPhoto.picture_digest)
        for digest in session.scalars(select(column).where(column.in_(wanted)))
    }
    forget_derived(workspace, session, unused := wanted - shown)
    session.execute(delete(Blackout).where(Blackout.picture_digest.in_(unused)))
    for picture in session.scalars(select(Picture).where(Picture.digest.in_(unused))).all():
        mark(picture.digest, picture.file)
        session.delete(picture)
    return len(shown)
