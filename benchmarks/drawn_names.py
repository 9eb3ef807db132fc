"""Draws invented names into films, in many fonts, sizes, greys and turns."""

import random
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from engine.ml.masks.rle import Box

GIVEN = "Jane John Maria Ahmed Wei Olga Pierre Aisha Lars Priya José Ann Kwame Yuki Li Tom"
FAMILY = "Doe Müller García Okafor Chen Novak Dupont Rahman Berg Patel O'Neil Kim Rossi Wu Left"
FORMS = ("{g} {f}", "{f}, {g}", "{f}^{g}", "{f} {g} {date}", "{g} {f} ID {number}", "{g[0]}. {f}")
FONT_FOLDERS = (Path("/usr/share/fonts"), Path(matplotlib.get_data_path()) / "fonts/ttf")
FAMILIES = ("DejaVuSans", "DejaVuSerif", "Liberation", "STIXGeneral")
LEAST_CONTRAST = 50  # of 255, against the mean grey behind the name


@dataclass(frozen=True)
class Drawn:
    image: Image.Image
    box: Box
    text: str
    size: int
    turn: int
    contrast: int


def fonts() -> list[Path]:
    found = {path.name: path for folder in FONT_FOLDERS for path in sorted(folder.rglob("*.ttf"))}
    return [
        path
        for name, path in sorted(found.items())
        if name.startswith(FAMILIES) and "Display" not in name  # those hold symbols only
    ]


def draw_name(film: Image.Image, font: Path, size: int, chance: random.Random) -> Drawn:
    """Draw one name anywhere on a grey film. `size` is the font's, in pixels."""
    text = chance.choice(FORMS).format(
        g=chance.choice(GIVEN.split()),
        f=chance.choice(FAMILY.split()),
        date=f"{chance.randint(1, 28):02}.{chance.randint(1, 12):02}.{chance.randint(1930, 2010)}",
        number=chance.randint(10**5, 10**7),
    )
    text = text.upper() if chance.random() < 0.5 else text
    turn = chance.choice((0, 0, 0, 90, 180, 270, chance.randint(-15, 15), chance.randrange(360)))
    face = ImageFont.truetype(font, size)
    ink = Image.new("L", (int(face.getlength(text)) + size, 2 * size))
    ImageDraw.Draw(ink).text((size // 2, 0), text, 255, face)
    ink = ink.rotate(turn, Image.Resampling.BICUBIC, expand=True)
    ink = ink.crop(ink.getbbox())
    ink.thumbnail(film.size)
    x, y = (chance.randint(0, film.size[axis] - ink.size[axis]) for axis in (0, 1))
    box = Box(x, y, *ink.size)
    behind = np.asarray(film)[box.slices].mean()
    grey = chance.choice([g for g in range(256) if abs(g - behind) >= LEAST_CONTRAST])
    image = film.copy()
    image.paste(grey, box[:2], ink)
    return Drawn(image, box, text, size, turn, round(abs(grey - behind)))
