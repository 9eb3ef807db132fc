"""Masks that come as PNG files: `masks/a.png` or `a_mask.png` for `a.jpg`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

import cv2
import numpy as np
from PIL import Image

from db.errors import UserError
from engine.datasets.decoding.pixels import decode
from engine.datasets.intake.entries import Annotation, Drawing
from engine.datasets.intake.sources.files import InputFile
from engine.ml.arrays import Bitmap, Ints
from engine.ml.masks.rle import Rle

WORDS = r"(masks?|segmentations?|seg|gt|labels|annotations)"
MASK_FOLDER = re.compile(rf"(.*[\W_])?{WORDS}", re.IGNORECASE)
MASK_ENDING = re.compile(r"[-_ .](mask|seg|segmentation|gt)(?=\.png$)", re.IGNORECASE)
MOST_LEVELS = 64
FLAT_SHARE = 0.7  # of neighbouring pixels that are equal


def find_masks(files: Sequence[InputFile]) -> list[InputFile]:
    """Find mask files by name and by a folder's first picture: a ward has oxygen masks too."""
    by_folder = defaultdict(list)
    for file in files:
        *folders, _ = file.name.split("/")
        around = [*folders, *([file.path.parent.name] if file.path else [])]
        if file.suffix == ".png" and (
            MASK_ENDING.search(file.name) or any(map(MASK_FOLDER.fullmatch, around))
        ):
            by_folder[tuple(folders), bool(MASK_ENDING.search(file.name))].append(file)
    return [file for alike in by_folder.values() if _looks_like_a_mask(alike[0]) for file in alike]


def image_names(mask: InputFile) -> list[str]:
    """List what a mask's image may be called, the likeliest first."""
    *folders, name = MASK_ENDING.sub("", mask.name)[: -len(".png")].split("/")
    # masks/a/1.png is the mask of images/a/1.jpg.
    beside = ["images" if MASK_FOLDER.fullmatch(folder) else folder for folder in folders]
    without = [folder for folder in folders if not MASK_FOLDER.fullmatch(folder)]
    below = list(takewhile(lambda folder: not MASK_FOLDER.fullmatch(folder), folders[::-1]))[::-1]
    return ["/".join([*path, name]) for path in (beside, without, below)]


def read_mask(file: InputFile, *, is_table: bool) -> Drawing:
    """Read a mask as one object, or on a table as one for each value or else for each patch."""
    try:
        values = _values(decode(file.read())[1])
    except UserError as error:
        raise UserError(f"Its mask cannot be read. {error}") from error
    levels = np.unique(values[values > 0])
    bitmaps: list[Bitmap]
    if is_table and 1 < len(levels) <= MOST_LEVELS:
        bitmaps = [values == level for level in levels]
    else:
        # Many levels are the soft edge of a mask that was resized or painted.
        bitmaps = [values > (values.max() / 2 if len(levels) > MOST_LEVELS else 0)]
        if is_table:
            count, patches = cv2.connectedComponents(bitmaps[0].astype(np.uint8))
            if count > MOST_LEVELS:
                raise UserError(f"Its mask has more than {MOST_LEVELS} separate patches.")
            bitmaps = [patches == number for number in range(1, count)]
    masks = [Rle.encode(bitmap) for bitmap in bitmaps if bitmap.any()]
    height, width = values.shape
    return Drawing(tuple(Annotation(None, None, m.as_coco()) for m in masks), (width, height))


def _values(image: Image.Image) -> Ints:
    """Number each grey or colour, with 0 for the background."""
    if image.mode in ("1", "L", "I;16") and not image.has_transparency_data:
        return np.asarray(image).astype(np.int32)
    pixels = np.asarray(image.convert("RGBA"))
    colours = pixels[..., :3] @ np.array([1 << 16, 1 << 8, 1], dtype=np.int32)
    alpha = pixels[..., 3]
    # On a transparent ground, black is a colour like any other.
    return np.asarray(colours if alpha.all() else (colours + 1) * (alpha > alpha.max() / 2))


def _looks_like_a_mask(file: InputFile) -> bool:
    """Tell whether a picture has few levels, or is flat but for a soft edge."""
    try:
        values = _values(decode(file.read())[1])
    except UserError:
        return False
    inside = values[values > 0]
    is_flat = (values[:, 1:] == values[:, :-1]).mean() > FLAT_SHARE
    return bool(
        is_flat and (len(np.unique(inside)) <= MOST_LEVELS or np.median(inside) == inside.max())
    )
