"""A few of an import's images under their masks and boxes, to see before it starts."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
from PIL import Image

from db.errors import UserError
from engine.basics.wording import counted, listed
from engine.datasets.decoding.tone import in_eight_bits
from engine.datasets.intake.entries import Entry
from engine.datasets.intake.labels.outlines import Outline
from engine.datasets.intake.plan import Plan
from engine.datasets.intake.prepare import look_at
from engine.datasets.kinds import Traits

SHOWN, TRIED, SIDE = 4, 12, 320
COLOURS = ((230, 159, 0), (86, 180, 233), (240, 228, 66), (204, 121, 167), (0, 158, 115))
TINT = 0.4


@dataclass(frozen=True)
class Sample:
    picture: Image.Image
    caption: str

    @property
    def jpeg(self) -> bytes:
        self.picture.save(file := io.BytesIO(), "JPEG", quality=85)
        return file.getvalue()


def draw_samples(plan: Plan, traits: Traits) -> list[Sample]:
    """Draw images of different classes, those with masks or boxes first."""
    kinds: dict[object, Entry] = {}
    for entry in plan.entries:
        kinds.setdefault((entry.drawing.has_shapes, entry.is_table, *entry.labels[:1]), entry)
    chosen = dict.fromkeys(entry.file for entry in kinds.values())
    rest = [entry for entry in plan.entries[:TRIED] if entry.file not in chosen]
    entries = sorted([*kinds.values(), *rest], key=lambda entry: not entry.drawing.has_shapes)
    return list(islice(_drawn(entries[:TRIED], traits), SHOWN))


def side_by_side(samples: Sequence[Sample]) -> Image.Image:
    sheet = Image.new("RGB", (SIDE * max(1, len(samples)), SIDE), "white")
    for place, sample in enumerate(samples):
        sheet.paste(sample.picture, (place * SIDE, 0))
    return sheet


def _drawn(entries: Sequence[Entry], traits: Traits) -> Iterator[Sample]:
    for entry in entries:
        try:
            picture, _, outlines = look_at(entry, traits)
        except UserError:
            continue  # the import lists it
        names = listed(list(dict.fromkeys(entry.labels)) or ["No label"], 3)
        caption = f"{counted(len(outlines), 'object')}: {names}" if len(outlines) > 1 else names
        yield Sample(_under_outlines(in_eight_bits(picture.image), outlines), caption)


def _under_outlines(image: Image.Image, outlines: Sequence[Outline]) -> Image.Image:
    scale = SIDE / max(image.size)
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    pixels = np.array(image.resize(size, reducing_gap=2).convert("RGB"))
    for number, outline in enumerate(outlines):
        colour = COLOURS[number % len(COLOURS)]
        if outline.mask:
            mask = np.asarray(Image.fromarray(outline.mask.decode()).resize(size))
            pixels[mask] = pixels[mask] * (1 - TINT) + np.multiply(colour, TINT)
            edges, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
            cv2.drawContours(pixels, edges, -1, colour)
        elif outline.box:
            x, y, width, height = (round(side * scale) for side in outline.box)
            cv2.rectangle(pixels, (x, y), (x + width, y + height), colour, 2)
    return Image.fromarray(pixels)
