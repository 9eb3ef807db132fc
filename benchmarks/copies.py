"""`python -m benchmarks.copies DATA [COUNT...]`: the search for copies, among very many films.

Copies of real films are planted among all the real ones, and among made-up sketches that vary as
theirs do. A copy counts as found once it has passed the closer look too.
"""

import io
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from engine.ml.arrays import Pixels
from engine.ml.evaluation.copies import same_film, sketch, unpack
from engine.ml.evaluation.copy_search import alike_pairs

EACH, BATCH = 100, 10_000


def trim(*percents: int) -> Callable[[Image.Image], Image.Image]:
    """Trim so much from the left, top, right and bottom."""

    def trimmed(film: Image.Image) -> Image.Image:
        left, top, right, bottom = (round(p * film.width / 100) for p in percents)
        return ImageOps.crop(film, (left, top, right, bottom))

    return trimmed


CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "resized and darkened": lambda f: ImageEnhance.Brightness(f).enhance(0.9).resize((240, 240)),
    "mirrored": ImageOps.mirror,
    "turned": lambda film: film.transpose(Image.Transpose.ROTATE_90),
    "negative": ImageOps.invert,
    "3% from each side": trim(3, 3, 3, 3),
    "5% from each side": trim(5, 5, 5, 5),
    "4% from the top and the left": trim(4, 4, 0, 0),
    "6% from the bottom": trim(0, 0, 0, 6),
}


def planted(films: list[Image.Image]) -> list[tuple[str, int, Image.Image]]:
    """Give each copy's change, its original's number, and itself as JPEG left it."""
    originals = iter(np.random.default_rng(0).permutation(len(films)).tolist())
    copies: list[tuple[str, int, Image.Image]] = []
    for name, change in CHANGES.items():
        for _, original in zip(range(EACH), originals, strict=False):
            change(films[original]).save(file := io.BytesIO(), "JPEG", quality=90)
            copies.append((name, original, Image.open(file)))
    return copies


def made_up(real: Pixels, count: int) -> Pixels:
    """Draw sketches with the mean and the covariance of the real ones."""
    rng, rows = np.random.default_rng(0), real.reshape(len(real), -1).astype(np.float32)
    spreads, axes = np.linalg.eigh(np.cov(rows.T))
    mixing = (axes * np.sqrt(spreads.clip(0))).T.astype(np.float32)
    drawn = np.empty((count, rows.shape[1]), np.uint8)
    for start in range(0, count, BATCH):
        noise = rng.standard_normal(drawn[start : start + BATCH].shape, np.float32)
        drawn[start : start + BATCH] = (noise @ mixing + rows.mean(axis=0)).clip(0, 255).round()
    return drawn.reshape(-1, *real.shape[1:])


def main(data: Path, counts: list[int]) -> None:
    films = [Image.open(p).convert("L") for p in sorted((data / "chest/images").rglob("*.jpg"))]
    copies = planted(films)
    pictures = [*films, *(copy for _, _, copy in copies)]
    real = unpack([sketch(picture) for picture in pictures])
    changes = {(original, row): name for row, (name, original, _) in enumerate(copies, len(films))}
    for count in counts:
        sketches = np.concatenate([real, made_up(real[: len(films)], max(count - len(real), 0))])
        started = time.process_time()
        pairs = alike_pairs(sketches, np.arange(len(sketches)))
        seconds = time.process_time() - started
        found = {
            (first, second)
            for first, second, pose in pairs
            if (first, second) in changes
            and same_film(np.asarray(pictures[first]), np.asarray(pictures[second]), pose)
        }
        print(f"{len(sketches):,} films: {seconds:.1f} s of one core, {len(pairs):,} closer looks")
        tally = Counter(changes[pair] for pair in found)
        print(*(f"  {name}: {tally[name]} of {EACH}" for name in CHANGES), sep="\n", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])) or [0, 5_000, 50_000, 500_000])
