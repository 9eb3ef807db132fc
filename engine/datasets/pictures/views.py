"""Pictures as files for screens: thumbnails, outlined objects and windowed films."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from db.errors import UserError
from db.store import sealed, unsealed, write_whole
from db.tables import Picture
from db.workspace import Workspace
from engine.datasets.pictures.regions import Region, load_masks
from engine.datasets.pictures.stored import shown_image, stored_bytes
from engine.ml.arrays import Pixels
from engine.ml.masks.rle import Box, Rle

THUMBNAIL_SIDE = 320
SCREEN_SIDE = 1400
OUTLINE = (255, 214, 0)
SURROUNDINGS = 0.6  # of their brightness, so that a glance shows what a mask holds


def first_thumbnail(workspace: Workspace, digest: str, image: Image.Image) -> Image.Image:
    """Shrink a new picture while it is decoded, and keep the result unless it was small anyway."""
    if max(image.size) > THUMBNAIL_SIDE:
        image = _shrunk(image, THUMBNAIL_SIDE)
        path = _thumbnail_path(workspace, digest, None, None)
        write_whole(path, sealed(_jpeg(image)), sync=False)
    return image


def thumbnail(workspace: Workspace, digest: str, box: Box | None, mask_digest: str | None) -> bytes:
    """Draw a small picture, or one outlined object with a little of its surroundings."""
    _picture(workspace, digest)  # which may be hidden, though its thumbnail is on the disk
    path = _thumbnail_path(workspace, digest, box, mask_digest)
    with suppress(OSError):
        if data := unsealed(path.read_bytes()):
            return data
    image, mask = _load(workspace, digest, box, mask_digest)
    region = Box(0, 0, *image.size)
    if box := mask.box if mask else box:
        region = box.padded(max(box.width, box.height) // 8 + 4, *image.size)
    data = _jpeg(_outlined(image, region, THUMBNAIL_SIDE, box, mask))
    write_whole(path, sealed(data), sync=False)
    with workspace.db.read() as session:
        if session.get(Picture, digest) is None:  # erased while it was being drawn
            path.unlink(missing_ok=True)
    return data


def screen_view(
    workspace: Workspace, digest: str, box: Box | None, mask_digest: str | None
) -> bytes:
    """Draw the whole picture at the size of a screen, with one object outlined."""
    image, mask = _load(workspace, digest, box, mask_digest)
    return _jpeg(_outlined(image, Box(0, 0, *image.size), SCREEN_SIDE, box, mask))


def full_view(
    workspace: Workspace, digest: str, window: tuple[float, float] | None
) -> tuple[bytes, str]:
    """Return the picture at full size, and its media type.

    `window` is the part of a 16-bit film's greys, from 0 to 1, to spread over the screen's.
    """
    picture = _picture(workspace, digest)
    if picture.bits == 8:
        media_type = "image/png" if picture.file.endswith(".png") else "image/jpeg"
        return stored_bytes(workspace, picture.file), media_type
    file = io.BytesIO()
    shown_image(workspace, picture.file, window or (0, 1)).save(file, "PNG", compress_level=1)
    return file.getvalue(), "image/png"


def pictures_here(workspace: Workspace, digests: Sequence[str]) -> list[str]:
    """Leave out of a few digests those of pictures that are erased, or hidden from this view."""
    with workspace.db.read() as session:
        return [digest for digest in digests if session.get(Picture, digest)]


def preview(pixels: Pixels) -> bytes:
    """Encode a picture that is not stored, at the size of a screen."""
    return _jpeg(_shrunk(Image.fromarray(pixels), SCREEN_SIDE))


def shapes_on(
    workspace: Workspace, digest: str, regions: Sequence[Region]
) -> tuple[tuple[int, int], list[Rle | Box]]:
    """Return a picture's size, and each region's mask, or else its box."""
    picture = _picture(workspace, digest)
    with workspace.db.read() as session:
        masks = load_masks(
            session, [region.mask_digest for region in regions if region.mask_digest]
        )
    size = picture.width, picture.height
    return size, [
        masks.get(region.mask_digest or "") or region.box or Box(0, 0, *size) for region in regions
    ]


def _picture(workspace: Workspace, digest: str) -> Picture:
    with workspace.db.read() as session:
        if (picture := session.get(Picture, digest)) is None:
            raise UserError("There is no such picture.")
        return picture


def _load(
    workspace: Workspace, digest: str, box: Box | None, mask_digest: str | None
) -> tuple[Image.Image, Rle | None]:
    picture = _picture(workspace, digest)
    with workspace.db.read() as session:
        mask = load_masks(session, [mask_digest]).get(mask_digest) if mask_digest else None
    size = (picture.width, picture.height)
    if box and (min(box[2:]) < 1 or box.padded(0, *size) != box):
        raise UserError("That box is not in the picture.")
    if mask and (mask.width, mask.height) != size:
        raise UserError("That mask belongs to another picture.")
    return shown_image(workspace, picture.file), mask


def _outlined(
    image: Image.Image, region: Box, side: int, box: Box | None, mask: Rle | None
) -> Image.Image:
    part = image.crop((region.x, region.y, region.x + region.width, region.y + region.height))
    small = _shrunk(part, side)
    if box is None and mask is None:
        return small
    canvas = np.array(small.convert("RGB"))
    if mask:
        inside = mask.decode()
    elif box:
        inside = np.zeros((image.height, image.width), dtype=bool)
        inside[box.slices] = True
    coverage = cv2.resize(
        inside[region.slices] * np.uint8(255), small.size, interpolation=cv2.INTER_AREA
    )
    if mask:
        canvas[coverage == 0] = canvas[coverage == 0] * SURROUNDINGS
    # Drawn just outside the object, so that a thin instrument is not hidden by its own outline.
    grown = cv2.dilate((coverage > 0).astype(np.uint8), np.ones((3, 3), np.uint8))
    contours, _ = cv2.findContours(grown, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    cv2.drawContours(canvas, contours, -1, OUTLINE, 1 + max(small.size) // 600, cv2.LINE_AA)
    return Image.fromarray(canvas)


def _shrunk(image: Image.Image, side: int) -> Image.Image:
    scale = min(1, side / max(image.size))
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)


def _jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=88, comment=b"")  # Pillow would carry a comment over
    return file.getvalue()


def _thumbnail_path(
    workspace: Workspace, digest: str, box: Box | None, mask_digest: str | None
) -> Path:
    part = hashlib.sha256(f"{box} {mask_digest}".encode()).hexdigest()[:16]
    return workspace.thumbnails_of(digest) / f"{digest}-{part}.jpg"
