"""Blacking out a part of a picture for good, such as a name that is burned into a film."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from PIL import Image as Pillow
from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Blackout, Image, InspectionPhoto, NearCopy, Picture
from db.words import BLACK_OUT, Layout, UserRole
from db.workspace import Workspace
from engine.datasets.decoding.pixels import CleanPicture, stored_as
from engine.datasets.decoding.tone import CHUNK, tone_of
from engine.datasets.pictures.orphan_files import marking
from engine.datasets.pictures.stored import stored_bytes, stored_image
from engine.datasets.pictures.storing import NewPicture, describe_picture, forget_derived
from engine.ml.masks.rle import Box
from engine.operations.erasure import finish_erasure, note_erasure, require_no_run

CHANGED = "The image was changed or erased meanwhile: look at it again."


def black_out(workspace: Workspace, digest: str, box: Box, user_id: int) -> None:
    """Black out a box in every image of these pixels, in any dataset or finished run."""
    blacken(workspace, digest, [box], user_id)
    finish_erasure(workspace)


def blacken(workspace: Workspace, digest: str, boxes: Sequence[Box], user_id: int) -> None:
    """Replace a picture by one with these boxes black. `finish_erasure` must follow."""
    workspace.db.require(UserRole.ADMINISTRATOR)
    of_picture = Image.picture_digest == digest
    with workspace.db.read() as session:
        if (old := session.get(Picture, digest)) is None:
            raise UserError(CHANGED)
    workspace = workspace.unrestricted()  # the same pixels may be in a dataset that is hidden
    with workspace.db.read() as session:
        require_no_run(session, session.scalars(select(Image.dataset_id).where(of_picture)).all())
        is_film = session.scalar(select(exists().where(of_picture, Image.layout == Layout.FILM)))
    if any(min(box[2:]) < 1 or box.padded(0, old.width, old.height) != box for box in boxes):
        raise UserError("That box is not in the picture.")
    image = _blackened(stored_image(workspace, old.file), boxes)
    stays_jpeg = old.file.endswith(".jpg") and not is_film
    size = len(stored_bytes(workspace, old.file)) if stays_jpeg else None
    cleaned = CleanPicture(image, *stored_as(image, size))
    with marking(workspace) as mark:
        blackened, new = describe_picture(workspace, cleaned, mark)
        if blackened == digest:
            return  # it was black already
        if new:
            workspace.images.put(new.file, cleaned.data)
        mark(digest, old.file)
        _replace(workspace, digest, blackened, new, user_id)


def _replace(
    workspace: Workspace, digest: str, blackened: str, new: NewPicture | None, user_id: int
) -> None:
    of_picture = Image.picture_digest == digest
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        if (row := session.get(Picture, digest)) is None:
            raise UserError(CHANGED)
        datasets = set(session.scalars(select(Image.dataset_id).where(of_picture)))
        require_no_run(session, datasets)
        if session.get(Picture, blackened) is None:
            if new is None:
                raise UserError(CHANGED)
            session.add(Picture(**asdict(new)))
        for table in (Image, InspectionPhoto, Blackout):
            session.execute(
                update(table).filter_by(picture_digest=digest).values(picture_digest=blackened)
            )
        session.add(Blackout(original_digest=digest, picture_digest=blackened))
        _keep_copies(session, digest, blackened)
        forget_derived(workspace, session, [digest])
        session.delete(row)
        note_erasure(session, datasets, user_id, BLACK_OUT)


def _keep_copies(session: Session, old: str, new: str) -> None:
    """Keep a blacked-out picture linked to its copies, however little of it is left."""
    touching = select(NearCopy).where((NearCopy.first == old) | (NearCopy.second == old))
    for copy in session.scalars(touching).all():
        first, second = sorted(new if each == old else each for each in (copy.first, copy.second))
        if first != second:
            session.merge(NearCopy(first=first, second=second))


def _blackened(image: Pillow.Image, boxes: Sequence[Box]) -> Pillow.Image:
    pixels = np.array(image)
    for box in boxes:
        pixels[box.slices] = 0
    blackened = Pillow.fromarray(pixels)
    if image.mode == "I;16":
        # Text is often the brightest part, and the film must look the same without it.
        blackened.info[CHUNK] = tone_of(image).model_dump_json()
    return blackened
