"""Masks whose colours name classes, as Pascal VOC and LabelMe save them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from PIL import Image

from db.errors import UserError
from engine.basics.wording import tidy
from engine.datasets.decoding.pixels import decode
from engine.datasets.intake.entries import Annotation
from engine.datasets.intake.labels.regions import VOID_COLOUR, check_count, packed, patches
from engine.datasets.intake.sources.files import InputFile
from engine.ml.arrays import Ints
from engine.ml.masks.rle import Rle

VOID = 255
GROUNDS = ("background", "_background_", "__background__", "__ignore__", "void", "ignored")
COLOURED = re.compile(r"(.+?):\s*(\d{1,3}),\s*(\d{1,3}),\s*(\d{1,3})(?::.*)?")


def _voc_colour(index: int) -> int:
    """Deal an index's bits out to red, green and blue from the top, as the VOC devkit does."""
    return sum((index >> bit & 1) << (23 - 8 * (bit % 3) - bit // 3) for bit in range(8))


VOC_INDEXES = {_voc_colour(index): index for index in range(VOID + 1)}


@dataclass(frozen=True)
class Legend:
    names: dict[int, str] = field(default_factory=dict)  # by index
    indexes: dict[int, int] = field(default_factory=VOC_INDEXES.copy)  # by colour

    @classmethod
    def read(cls, lines: Sequence[str]) -> Self:
        """Read a name on each line, or CVAT's `name:128,0,0::`."""
        lines = [line for line in lines if line and not line.startswith("#")]
        lines = lines[1:] if lines[:1] == ["__ignore__"] else lines  # LabelMe's index -1
        legend = cls()
        is_ground = [line.partition(":")[0].casefold() in GROUNDS for line in lines]
        for index, line in enumerate(lines, 0 if any(is_ground) else 1):
            if found := COLOURED.fullmatch(line):
                red, green, blue = map(int, found.groups()[1:])
                legend.indexes[red << 16 | green << 8 | blue] = index
            elif "::" in line and not re.fullmatch("[^:]+:::", line):
                raise UserError(f'The label map has no colour such as 128,0,0 in "{line}".')
            legend.names[index] = tidy(found[1] if found else line.removesuffix(":::"))
        return legend

    def is_ground(self, index: int) -> bool:
        name = self.names.get(index)
        return index in (0, VOID) if name is None else name.casefold() in GROUNDS


def read_class_mask(
    classes: InputFile | None, instances: InputFile | None, legend: Legend
) -> tuple[tuple[int, int], tuple[Annotation, ...]]:
    """Give a mask's size and objects: one for each instance, or else for each patch of a class."""
    named = _indexes(classes, legend) if classes else None
    objects = []
    if instances:
        numbers = _indexes(instances, Legend())
        if named is not None and named.shape != numbers.shape:
            raise UserError("Its class mask and its object mask differ in size.")
        for number in _values(numbers, Legend()):
            bitmap = numbers == number
            index = -1 if named is None else int(np.bincount(named[bitmap]).argmax())
            objects.append((index, Rle.encode(bitmap)))
        height, width = numbers.shape
    elif named is not None:
        objects = [(i, mask) for i in _values(named, legend) for mask in patches(named == i)]
        height, width = named.shape
    return (width, height), tuple(
        Annotation(None if legend.is_ground(i) else legend.names.get(i), None, mask.as_coco())
        for i, mask in objects
    )


def _values(indexes: Ints, legend: Legend) -> list[int]:
    present = np.flatnonzero(np.bincount(indexes.ravel())).tolist()
    check_count(len(present))
    # A mask in black and white has no void.
    return [i for i in present if not legend.is_ground(i) or (i == VOID and present == [0, VOID])]


def _indexes(file: InputFile, legend: Legend) -> Ints:
    """Number a mask's pixels by its palette or greys, or else by the legend's colours."""
    image: Image.Image = decode(file.read())[1]
    if image.mode in ("1", "P", "L", "I;16"):
        return np.asarray(image).astype(np.int32)
    pixels = np.asarray(image.convert("RGB"))
    colours, places = np.unique(packed(pixels), return_inverse=True)
    check_count(len(colours))
    known = {VOID_COLOUR: VOID} | legend.indexes
    if not np.ptp(pixels, axis=2).any() and not known.keys() >= set(colours.tolist()):
        return pixels[..., 0].astype(np.int32)  # indexes, saved in three channels
    table = [known.get(colour, VOID + 1 + place) for place, colour in enumerate(colours.tolist())]
    return np.array(table, dtype=np.int32)[places].reshape(pixels.shape[:2])
