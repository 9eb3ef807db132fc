"""Reading a stored picture."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image

from db.errors import UserError
from db.workspace import Workspace
from engine.datasets.decoding.tone import in_eight_bits
from engine.ml.arrays import Pixels

DECODERS = min(4, os.cpu_count() or 1)  # threads, each of which holds a whole picture


def load_pixels(workspace: Workspace, file: str) -> Pixels:
    """The picture as 8-bit RGB."""
    return np.asarray(shown_image(workspace, file).convert("RGB"))


def stored_bytes(workspace: Workspace, file: str) -> bytes:
    with _reporting_loss(file):
        return workspace.images.path(file).read_bytes()


def stored_image(workspace: Workspace, file: str) -> Image.Image:
    """With all its bits."""
    with _reporting_loss(file), Image.open(workspace.images.path(file)) as image:
        image.load()
    return image


def shown_image(
    workspace: Workspace, file: str, window: tuple[float, float] = (0, 1)
) -> Image.Image:
    return in_eight_bits(stored_image(workspace, file), window)


@contextmanager
def _reporting_loss(file: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"The stored image {file} is missing or damaged: put it back from a copy of the "
            "workspace."
        ) from error
