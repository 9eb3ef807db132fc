"""Shapes beside those of the sample: steel instruments, packets, and a hand. In millimetres."""

from numpy.random import Generator

from sample_data.draw.curves import ellipse, spline
from sample_data.draw.photos.parts import Material, Part, box, disc, line, numerals, slab, tube

METALS = ("#d5dae0", "#9a9da2", "#66686c", "#35363a", "#c8a878")
HANDS = ("#e3b595", "#b9805c", "#6f4630", "#5b8fd6", "#8d78c9", "#ece8dc")  # bare and gloved


def scissors(rng: Generator) -> list[Part]:
    steel, length, gape = _steel(rng), rng.uniform(50, 90), rng.choice([0, rng.uniform(0, 14)])
    parts = []
    for side in (-1, 1):
        ring = (-length, side * (13 + gape))
        shank = spline([(ring[0] + 10, ring[1] - side * 6), (-20, side * 3), (15, 0)])
        blade = [(5, -3.5), (length * 0.8, -side * gape), (5, 3.5)]
        parts += [
            tube(ellipse(ring, 13, 10), 1.8, steel),
            tube(shank, 2.2, steel),
            slab(blade, steel, bevel=1.5, radius=0.7),
        ]
    return [*parts, disc((12, 0), 2, steel)]


def tweezers(rng: Generator) -> list[Part]:
    steel, length, gape = _steel(rng), rng.uniform(50, 90), rng.uniform(2, 10)
    arms = (
        spline([(-length, 0), (0, side * gape * 0.7), (length, side * gape)]) for side in (-1, 1)
    )
    return [tube(arm, rng.uniform(1.2, 3), steel) for arm in arms]


def probe(rng: Generator) -> list[Part]:
    steel, length, breadth = _steel(rng), rng.uniform(40, 90), rng.uniform(4, 16)
    stem = spline([(0, 0), (length * 0.8, 0), (length, rng.normal(0, 5))])
    handle = box((-length / 3, 0), (length * 1.2, breadth), steel, rng.uniform(1, breadth / 2), 1.8)
    grooves = [line([(x, -breadth / 3), (x, breadth / 3)], 0.5) for x in range(-20, 5, 3)]
    return [tube(stem, rng.uniform(1, 2.5), steel), handle, *grooves[: rng.choice([0, 9])]]


def packet(rng: Generator) -> list[Part]:
    """Or a box, a pad or a roll: something broad, with or without print."""
    paper, band = (Material(f"#{rng.integers(1 << 24):06x}") for _ in range(2))
    paper = paper if rng.random() < 0.5 else Material("#f1efe8", gloss=0)
    width, height = rng.uniform(30, 110), rng.uniform(25, 70)
    body = box((0, 0), (width, height), paper, rng.uniform(0.5, 10), rng.uniform(1, 12))
    printed = [
        box((0, height / 4), (width * 0.7, height / 6), band, bevel=0),
        *numerals(int(rng.integers(100, 999)), (-width / 4, -height / 4), height / 5),
    ]
    return [body, *printed] if rng.random() < 0.6 else [body]


def hand(rng: Generator) -> list[Part]:
    """With an arm long enough to leave the photo."""
    skin = Material(str(rng.choice(HANDS)), gloss=0.1)
    spread = rng.uniform(1, 1.8)
    fingers = [
        tube([(20, y), (rng.uniform(85, 115) - abs(y), y * spread)], 8.5, skin)
        for y in (-27, -9, 9, 27)
    ]
    thumb = tube(spline([(-25, 20), (0, 52), (30, 45 * spread + 15)]), 10, skin)
    arm = tube([(-330, 0), (-30, 0)], 29, skin)
    return [*fingers, thumb, arm, slab(ellipse((0, 0), 52, 40), skin, bevel=30)]


def _steel(rng: Generator) -> Material:
    return Material(str(rng.choice(METALS)), gloss=rng.uniform(0.3, 1), metal=True)
