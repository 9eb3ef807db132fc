"""Masks that come as image files: `masks/a.png` or `a_mask.tif` for `a.jpg`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

from PIL import Image

from db.errors import UserError
from engine.datasets.decoding.pixels import decode
from engine.datasets.intake.entries import Annotation, Drawing
from engine.datasets.intake.labels.regions import looks_like_a_mask, regions
from engine.datasets.intake.names import EXTENSION, without_extension
from engine.datasets.intake.sources.files import InputFile

WORDS = r"(masks?|masken|segmentations?|segs?|gt|ground[\W_]?truths?|labels|annotations)"
MASK_FOLDER = re.compile(rf"(.*[\W_])?{WORDS}|segmentation(class|object)\w*", re.IGNORECASE)
MASK_MARK = re.compile(
    r"[-_ .](masks?|seg|segmentation|gt|label)$|(?:^|(?<=/))(mask|seg|gt)[-_](?=[^/]+$)", re.I
)
SAMPLED = 3  # files of a folder, to tell whether it holds masks


def find_masks(files: Sequence[InputFile]) -> list[InputFile]:
    """Find mask files by name and by a folder's first pictures: a ward has oxygen masks too."""
    by_folder = defaultdict(list)
    for file in files:
        *folders, _ = file.name.split("/")
        around = [*folders, *([file.path.parent.name] if file.path else [])]
        is_marked = bool(MASK_MARK.search(without_extension(file.name)))
        if (is_marked or any(map(MASK_FOLDER.fullmatch, around))) and EXTENSION.search(file.name):
            by_folder[tuple(folders), is_marked, file.suffix].append(file)
    return [file for alike in by_folder.values() if _are_masks(alike) for file in alike]


def image_names(mask: InputFile) -> list[str]:
    """List what a mask's image may be called, the likeliest first."""
    *folders, name = MASK_MARK.sub("", without_extension(mask.name)).split("/")
    # masks/a/1.png is the mask of images/a/1.jpg.
    beside = ["images" if MASK_FOLDER.fullmatch(folder) else folder for folder in folders]
    without = [folder for folder in folders if not MASK_FOLDER.fullmatch(folder)]
    below = list(takewhile(lambda folder: not MASK_FOLDER.fullmatch(folder), folders[::-1]))[::-1]
    names = ["/".join([*path, name]) for path in (beside, without, below)]
    # An image may itself be called mask_1, and its mask lie in a folder of masks.
    return [*names, "/".join([*below, without_extension(mask.name).rpartition("/")[2]])]


def read_mask(file: InputFile, *, is_table: bool) -> Drawing:
    """Read a mask as one object, or on a table as one for each colour or else for each patch."""
    try:
        image = _opened(file)
    except UserError as error:
        raise UserError(f"Its mask cannot be read. {error}") from error
    masks = regions(image, apart=is_table)
    return Drawing(tuple(Annotation(None, None, mask.as_coco()) for mask in masks), image.size)


def _opened(file: InputFile) -> Image.Image:
    original, upright, _ = decode(file.read())
    upright.format = original.format
    return upright


def _are_masks(files: Sequence[InputFile]) -> bool:
    verdicts = []
    for file in files[:SAMPLED]:
        try:
            verdicts.append(looks_like_a_mask(_opened(file)))
        except UserError:
            continue
    return sum(verdicts) > len(verdicts) / 2
