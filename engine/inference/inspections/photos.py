"""An inspection's photos, and the outlines on them."""

from collections.abc import Sequence
from dataclasses import asdict

from sqlalchemy import select

from db.errors import UserError
from db.tables import Inspection, InspectionObject, InspectionPhoto, Picture, new_key
from db.words import UserRole
from db.workspace import Workspace
from engine.datasets.decoding.pixels import clean
from engine.datasets.pictures.orphan_files import marking
from engine.datasets.pictures.storing import describe_picture
from engine.inference.inspections.deleting import changing_photos, release_pictures
from engine.inference.inspections.records import find_row
from engine.inference.inspections.steps import is_taken, keep_step
from engine.inference.inspections.tally import forget_comparisons, name_of, reopen
from engine.inference.recognition.recogniser import Detection
from engine.ml.masks.geometry import match
from engine.ml.masks.rle import Rle

MAX_PHOTOS = 20
LIKELIEST = 8  # classes that are kept in order for each object
FINISHED = "This inspection is finished, so its photos stay as they are."


def add_photo(
    workspace: Workspace,
    key: str,
    data: bytes,
    user_id: int,
    *,
    photo_key: str | None = None,
    instead_of: str | None = None,
    tab: str | None = None,
) -> str:
    """Store a photo without its metadata, perhaps in place of another. Returns its key."""
    workspace.db.require(UserRole.INSPECTOR)
    photo_key, cleaned = photo_key or new_key(), clean(data, lossless=False)
    with marking(workspace) as mark:
        digest, new = describe_picture(workspace, cleaned, mark)
        if new:
            workspace.images.put(new.file, cleaned.data)
        with changing_photos(workspace, key) as (session, inspection):
            if is_taken(inspection, photo_key):
                return photo_key
            _require_unfinished(inspection)
            old = [photo for photo in inspection.photos if photo.key == instead_of]
            _require_room(inspection, digest, retaking=bool(old))
            if session.get(Picture, digest) is None:
                if new is None:
                    raise UserError("That photo was deleted meanwhile: take it again.")
                session.add(Picture(**asdict(new)))
                session.flush()
            width, height = cleaned.size
            inspection.photos.append(
                InspectionPhoto(key=photo_key, picture_digest=digest, width=width, height=height)
            )
            release_pictures(workspace, session, _taken_out(inspection, old), mark)
            what = "Took a photo again" if old else "Took a photo"
            keep_step(inspection, user_id, what, key=photo_key, tab=tab)
    return photo_key


def remove_photo(
    workspace: Workspace, key: str, photo_key: str, user_id: int, tab: str | None = None
) -> None:
    with marking(workspace) as mark, changing_photos(workspace, key) as (session, inspection):
        _require_unfinished(inspection)
        if old := [photo for photo in inspection.photos if photo.key == photo_key]:
            release_pictures(workspace, session, _taken_out(inspection, old), mark)
            keep_step(inspection, user_id, "Removed a photo", tab=tab)


def photo_picture(workspace: Workspace, photo_key: str) -> tuple[str, str]:
    """Find the digest and the file of a photo's picture."""
    query = select(Picture.digest, Picture.file).join(InspectionPhoto).filter_by(key=photo_key)
    with workspace.db.read() as session:
        if (row := session.execute(query).first()) is None:
            raise UserError("That photo has been deleted.")
    return row.digest, row.file


def add_detections(
    workspace: Workspace, key: str, photo_key: str, found: Sequence[Detection], user_id: int
) -> None:
    """Keep what the model found on a photo, once. What a person outlined first stays theirs."""
    with workspace.db.write(UserRole.INSPECTOR) as session:
        _require_unfinished(inspection := find_row(session, key))
        photo = _photo(inspection, photo_key)
        if photo.searched:
            return
        for seen in found:
            if seen.proposal and not _outlined(photo, seen.proposal.mask):
                row = _add_object(inspection, photo, seen.proposal.mask, seen, tapped=False)
                reopen(inspection, name_of(row))
        photo.searched = True
        keep_step(inspection, user_id, "The model searched a photo")


def add_outline(
    workspace: Workspace,
    key: str,
    photo_key: str,
    mask: Rle,
    seen: Detection | None,
    user_id: int,
    tab: str | None = None,
) -> int:
    """Keep what a person tapped, unless it has an outline already. Returns its number."""
    with workspace.db.write(UserRole.INSPECTOR) as session:
        _require_unfinished(inspection := find_row(session, key))
        photo = _photo(inspection, photo_key)
        if (row := _outlined(photo, mask)) is None:
            row = _add_object(inspection, photo, mask, seen, tapped=True)
            keep_step(inspection, user_id, f"Outlined object {row.number}", tab=tab)
        return row.number


def _require_unfinished(inspection: Inspection) -> None:
    if inspection.finished_at:
        raise UserError(FINISHED)


def _photo(inspection: Inspection, photo_key: str) -> InspectionPhoto:
    for photo in inspection.photos:
        if photo.key == photo_key and photo.picture_digest:
            return photo
    raise UserError("That photo has been removed.")


def _require_room(inspection: Inspection, digest: str, *, retaking: bool) -> None:
    if any(photo.picture_digest == digest for photo in inspection.photos):
        raise UserError("That photo is in this inspection already.")
    if len(inspection.photos) >= MAX_PHOTOS and not retaking:
        raise UserError(f"An inspection takes {MAX_PHOTOS} photos at most: remove one first.")


def _taken_out(inspection: Inspection, photos: Sequence[InspectionPhoto]) -> list[str | None]:
    """Take photos out of an inspection, with their objects, and list their pictures."""
    for photo in photos:
        for row in photo.objects:
            forget_comparisons(inspection, name_of(row))
        inspection.photos.remove(photo)
    return [photo.picture_digest for photo in photos]


def _outlined(photo: InspectionPhoto, mask: Rle) -> InspectionObject | None:
    rows = [row for row in photo.objects if row.mask]
    same = match([Rle(photo.width, photo.height, row.mask or "") for row in rows], [mask])
    return rows[same[0]] if same else None


def _add_object(
    inspection: Inspection,
    photo: InspectionPhoto,
    mask: Rle,
    seen: Detection | None,
    *,
    tapped: bool,
) -> InspectionObject:
    number = max((row.number for each in inspection.photos for row in each.objects), default=0) + 1
    row = InspectionObject(number=number, mask=mask.counts, tapped=tapped, likeliest=[])
    if seen:
        ranked = sorted(zip(seen.scores, inspection.class_names, strict=True), reverse=True)
        row.guess = inspection.class_names[seen.label]
        row.likeliest = [*dict.fromkeys([row.guess, *(name for _, name in ranked)])][:LIKELIEST]
        row.verdict, row.reliability, row.reason = seen.verdict, seen.reliability, seen.reason
    photo.objects.append(row)
    return row
