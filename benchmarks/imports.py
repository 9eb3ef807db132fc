"""`python -m benchmarks.imports DATA`: `wardlens import` beside a bare loop."""

import hashlib
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.command import peak_megabytes, timed, wardlens

FILMS, LARGE_FILMS, PHOTOS, TRIALS = 1000, 200, 20, 5


def bare_loop(paths: Sequence[Path]) -> None:
    for path in paths:
        image = Image.open(io.BytesIO(path.read_bytes()))
        hashlib.sha256(image.tobytes())
        image.thumbnail((320, 320))
        image.save(io.BytesIO(), "JPEG", quality=88)


def compare(what: str, kind: str, paths: Sequence[Path], scratch: Path) -> None:
    """The time to import one file is taken off, as that is the program's start."""

    def imported(paths: Sequence[Path]) -> float:
        options = ("--kind", kind, "--no-suggest-masks", "--no-folder-classes")
        return wardlens(Path(mkdtemp(dir=scratch)), "import", "set", *options, *paths)[1]

    trials = [
        (timed(lambda: bare_loop(paths)), imported(paths[:1]), imported(paths))
        for _ in range(TRIALS)
    ]
    baseline, start, whole = map(median, zip(*trials, strict=True))
    with peak_megabytes() as peak:
        imported(paths)
    print(
        f"Importing {len(paths):,} {what}: {whole - start:.2f} s against {baseline:.2f} s, "
        f"{(whole - start) / baseline:.2f} times as long, after {start:.1f} s to start. "
        f"{peak[0]:.0f} MB"
    )


def main(data: Path, scratch: Path) -> None:
    films = [data / "chest" / name for name in pd.read_csv(data / "chest/covid.csv").file[:FILMS]]
    compare("films of 320 px", "radiograph", films, scratch)

    large = [scratch / f"film {number}.jpg" for number in range(LARGE_FILMS)]
    for film, path in zip(films, large, strict=False):
        Image.open(film).resize((2048, 2048)).save(path, quality=90)
    compare("films of 2,048 px", "radiograph", large, scratch)

    pixels = np.asarray(Image.open(data / "files/phone/HMD_Nokia_8.3_5G.jpg").resize((4624, 3468)))
    photos = [scratch / f"photo {number}.jpg" for number in range(3 * PHOTOS)]
    for number, path in enumerate(photos):
        Image.fromarray(np.roll(pixels, 16 * number, axis=1)).save(path, quality=90)
    for some in (photos[:PHOTOS], photos):
        compare("photos of 16 MP", "equipment", some, scratch)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
