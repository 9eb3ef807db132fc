"""Searches stored pictures for text that may name a patient, and keeps only where it is."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from PIL import Image as Pillow
from sqlalchemy import ColumnElement, func, select, update

from db.tables import Image, Picture
from db.words import Layout, UserRole
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.progress import Progress
from engine.datasets.decoding.tone import in_eight_bits, rgb_pixels
from engine.datasets.pictures.stored import DECODERS, stored_bytes
from engine.ml.arrays import Pixels
from engine.ml.masks.rle import Box
from engine.ml.text import screening
from engine.ml.text.reading import read_lines

STAGE = "Looking for burned-in text"
A_TRANSACTION = 16
UNSEARCHED = ~Image.text_searched & Image.picture_digest.is_not(None)
IS_FILM = Image.layout == Layout.FILM


@dataclass(frozen=True)
class Unsearched:
    digest: str
    file: str
    is_film: bool


def find_text(pixels: Pixels, *, is_film: bool) -> list[Box]:
    lines = read_lines(pixels)
    return screening.on_a_film(lines) if is_film else screening.on_a_photo(lines)


def find_text_in_file(data: bytes, is_film: bool) -> list[Box]:
    image: Pillow.Image = Pillow.open(io.BytesIO(data))
    if image.mode == "I;16":
        # An export holds every stored value, so what the window hides is mixed back in.
        values = np.asarray(image, np.float32)
        whole = (values - values.min()) * (255 / max(1, int(np.ptp(values))))
        image = Pillow.blend(in_eight_bits(image), Pillow.fromarray(whole.astype(np.uint8)), 0.4)
    return find_text(rgb_pixels(image), is_film=is_film)


def unsearched(workspace: Workspace, among: ColumnElement[bool]) -> list[Unsearched]:
    query = select(Picture.digest, Picture.file, IS_FILM).join(Image).where(UNSEARCHED, among)
    with workspace.db.read() as session:
        rows = session.execute(query.order_by(Image.id))
        return list(
            dict.fromkeys(Unsearched(digest, file, bool(film)) for digest, file, film in rows)
        )


def count_unsearched(workspace: Workspace, dataset_id: int) -> int:
    query = select(func.count(Image.id)).filter_by(dataset_id=dataset_id, deleted=False)
    with workspace.db.read() as session:
        return session.scalar(query.where(UNSEARCHED)) or 0


def search_dataset(workspace: Workspace, dataset_id: int, progress: Progress) -> None:
    search_now(workspace, (Image.dataset_id == dataset_id) & ~Image.deleted, progress)


def search_now(workspace: Workspace, among: ColumnElement[bool], progress: Progress) -> None:
    """Search those of the images that the background search has not reached, in this process."""

    def search(picture: Unsearched) -> list[Box]:
        return find_text_in_file(stored_bytes(workspace, picture.file), picture.is_film)

    waiting = unsearched(workspace, among)
    with ThreadPoolExecutor(DECODERS) as pool:
        for number, some in enumerate(in_batches(waiting, A_TRANSACTION)):
            progress(STAGE, number * A_TRANSACTION / len(waiting))
            keep_found(workspace, dict(zip(some, pool.map(search, some), strict=True)))


def keep_found(workspace: Workspace, found: dict[Unsearched, list[Box]]) -> None:
    """Store the boxes. An image that was searched meanwhile may have been decided, and is left."""
    with workspace.db.write(UserRole.VIEWER) as session:
        for picture, boxes in found.items():
            session.execute(
                update(Image)
                .where(Image.picture_digest == picture.digest, UNSEARCHED)
                .where(IS_FILM if picture.is_film else ~IS_FILM)
                .values(text_searched=True, text_boxes=[list(box) for box in boxes] or None)
            )
