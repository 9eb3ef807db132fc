"""Reading a stored picture."""

import io
import os

from PIL import Image

from db.errors import UserError
from db.tables import Picture
from db.workspace import Workspace
from engine.datasets.decoding.tone import in_eight_bits, rgb_pixels
from engine.ml.arrays import Pixels

DECODERS = min(4, os.cpu_count() or 1)  # threads, each of which holds a whole picture


def load_pixels(workspace: Workspace, file: str) -> Pixels:
    """Load a picture as 8-bit RGB."""
    return rgb_pixels(stored_image(workspace, file))


def picture_pixels(workspace: Workspace, digest: str) -> Pixels:
    """Load a picture as 8-bit RGB, by its digest."""
    with workspace.db.read() as session:
        if (picture := session.get(Picture, digest)) is None:
            raise UserError("That photo has been deleted.")
    return load_pixels(workspace, picture.file)


def stored_bytes(workspace: Workspace, file: str) -> bytes:
    """Read a picture's file and check its hash. Every use of a picture comes through here."""
    if (data := workspace.images.read(file)) is None:
        raise UserError(
            f"The stored image {file} is missing or damaged: import its original again. "
            "`wardlens check` says which image it is."
        )
    return data


def stored_image(workspace: Workspace, file: str) -> Image.Image:
    """Load a picture at its full bit depth."""
    with Image.open(io.BytesIO(stored_bytes(workspace, file))) as image:
        image.load()
    return image


def shown_image(
    workspace: Workspace, file: str, window: tuple[float, float] = (0, 1)
) -> Image.Image:
    return in_eight_bits(stored_image(workspace, file), window)
