"""`python -m benchmarks.burned_in DATA [FOLDER]`: names found in films, and films held for none.

The rules were set on the even-numbered films, and this draws from the odd-numbered ones. Untouched
films that are held back are saved in FOLDER with their boxes, to be looked at.
"""

import io
import random
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.drawn_names import draw_name, fonts
from engine.datasets.burned_in.search import find_text_in_file
from engine.ml.masks.rle import Box

FILMS_A_SET, LARGE_FILMS, LARGE_SIDE = 146, 50, 2500
SIZES, LARGE_SIZES = (9, 24), (18, 60)  # of the font, in pixels
FOUND, COVERED = 0.1, 0.9  # shares of a name's bounds that lie in the boxes


def searched(image: Image.Image) -> tuple[list[Box], float]:
    """Search a film as a JPEG file. Returns its boxes, and the seconds on one core."""
    image.save(file := io.BytesIO(), "JPEG", quality=90)
    began = time.thread_time()
    return find_text_in_file(file.getvalue(), True), time.thread_time() - began


def with_names(what: str, films: Sequence[Image.Image], sizes: tuple[int, int]) -> None:
    chance, faces, shares, seconds = random.Random(what), fonts(), [], []
    for film in films:
        drawn = draw_name(film, chance.choice(faces), chance.randint(*sizes), chance)
        boxes, took = searched(drawn.image)
        boxed = np.zeros(film.size[::-1], bool)
        for box in boxes:
            boxed[box.slices] = True
        shares.append(boxed[drawn.box.slices].mean())
        seconds.append(took)
        if shares[-1] < FOUND:
            print(f"  missed: {drawn.size} px, turned {drawn.turn}°, contrast {drawn.contrast}")
    print(
        f"{what}: {sum(share >= FOUND for share in shares)} of {len(films)} names found, and "
        f"{sum(share >= COVERED for share in shares)} boxed whole, in {len(faces)} fonts. "
        f"{mean(seconds):.2f} s a film"
    )


def untouched(what: str, paths: Sequence[Path], folder: Path | None) -> None:
    held, seconds = 0, []
    for path in paths:
        boxes, took = searched(film := Image.open(path).convert("RGB"))
        held += bool(boxes)
        seconds.append(took)
        if boxes and folder:
            for x, y, width, height in boxes:
                ImageDraw.Draw(film).rectangle((x, y, x + width, y + height), outline="red")
            film.save(folder / f"{path.stem}.png")
    print(f"{what}, untouched: {held} of {len(paths)} held back. {mean(seconds):.2f} s a film")


def main(data: Path, folder: Path | None = None) -> None:
    every: list[Image.Image] = []
    for name in ("tb", "findings"):
        paths = random.Random(1).sample(sorted((data / name).glob("images/*"))[1::2], FILMS_A_SET)
        untouched(name, paths, folder)
        films = [Image.open(path).convert("L") for path in paths]
        with_names(name, films, SIZES)
        every += films[: LARGE_FILMS // 2]
    large = [film.resize((LARGE_SIDE, LARGE_SIDE * film.height // film.width)) for film in every]
    with_names(f"both, enlarged to {LARGE_SIDE} px", large, LARGE_SIZES)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
