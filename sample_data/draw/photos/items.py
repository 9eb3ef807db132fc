"""The eight items, each as a list of parts from the bottom up, at about life size.

Every item comes in two brands. The ward's usual one is on all singles, and the other turns up
on some tables, which gives a classifier something to get wrong.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from sample_data.draw.curves import ellipse, heading, spline
from sample_data.draw.photos.parts import (
    CLEAR,
    INK,
    RUBBER,
    STEEL,
    WHITE,
    Material,
    Part,
    barrel,
    box,
    disc,
    hole,
    line,
    moved,
    numerals,
    slab,
    tube,
)

GROOVE = Material("#20252b", gloss=0, opacity=0.3)
GREY = Material("#aeb4ba")


def ecg_electrodes(rng: Generator, other_brand: bool) -> list[Part]:
    colours = (
        ["#f2f2ee", "#2a2b2e", "#c9302c"] if other_brand else ["#d63a30", "#f0c419", "#2c9c4b"]
    )
    fan = rng.uniform(16, 42)
    parts: list[Part] = []
    for side, colour in zip((-1, 0, 1), colours, strict=True):
        plastic = Material(colour)
        stud = (rng.uniform(48, 82), side * max(fan, 32) + rng.uniform(-4, 4))
        bends = [(x, side * fan * pull + rng.normal(0, 7)) for x, pull in [(-25, 0.5), (12, 0.9)]]
        lead = spline([(-72, side * 4), (-58, side * 4.5), *bends, stud])
        electrode = [
            disc((0, 0), 13, Material("#fbf9f2", gloss=0.05), bevel=1.2),
            disc((0, 0), 8.5, Material("#cfe2ee", gloss=0.1), bevel=0.5),
            tube([(-16, 0), (0, 0)], 2.6, plastic),
            disc((0, 0), 5.5, plastic, bevel=3),
            disc((0, 0), 2.2, STEEL, bevel=2),
        ]
        parts += [tube(lead, 1.4, WHITE if other_brand else plastic)]
        parts += moved(electrode, stud, heading(lead[-8], lead[-1]))
    pins = [tube([(-94, y), (-85, y)], 1, STEEL) for y in (-4, 0, 4)]
    return [*parts, *pins, box((-78, 0), (20, 16), GREY, bevel=3, corner=3)]


def pulse_oximeter(rng: Generator, other_brand: bool) -> list[Part]:
    bumper = Material("#3a3f48" if other_brand else "#2462ab")
    saturation = Material("#58e07a" if other_brand else "#ff4d3d", gloss=0)
    pulse = Material("#5fdcf0", gloss=0)
    reach = rng.uniform(52, 72)
    bends = np.array([(16, -84), (reach - 6, -66), (reach, -22), (reach, 24)])
    cable = spline([(0, -58), (2, -72), *(bends + rng.normal(0, 4, bends.shape))])
    sensor = [
        box((14, 0), (14, 34), Material("#e2bf98", gloss=0.05), corner=5),
        box((8, 0), (22, 8), WHITE, bevel=3, corner=3),
        disc((14, 0), 2, Material("#e0281e")),
    ]
    beat = np.linspace(0, 5 * np.pi, 60) + rng.uniform(0, np.pi)
    wave = np.column_stack([np.linspace(-18, 18, 60), 3 - 2.6 * np.sin(beat) - np.sin(2 * beat)])
    return [
        tube(cable, 1.8, GREY),
        *moved(sensor, cable[-1], heading(cable[-3], cable[-1])),
        box((0, -60), (13, 14), RUBBER, bevel=4, corner=2),
        box((0, 0), (64, 118), bumper, bevel=7, corner=14),
        box((0, 0), (54, 107), WHITE, bevel=2.5, corner=10),
        box((0, -17), (45, 59), Material("#10151b", gloss=0.5), corner=4),
        *numerals(int(rng.integers(88, 100)), (-9, -41), 19, saturation),
        *numerals(int(rng.integers(110, 165)), (-7, -16), 11, pulse),
        *[line([(-18, y), (-15, y)], 1.8, saturation) for y in range(-38, -20, 4)],
        line(wave, 0.9, pulse),
        *[disc((x, 23), 4.6, GREY, bevel=2) for x in (-15, 0, 15)],
        box((0, 39), (24, 9), bumper, bevel=2, corner=4),
    ]


def resuscitation_bag(rng: Generator, other_brand: bool) -> list[Part]:
    silicone = Material("#b9a6de" if other_brand else "#7fc4ee", gloss=0.55, opacity=0.82)
    collar = Material("#f1efe8" if other_brand else "#1c4f9c")
    girth = rng.uniform(32, 36)
    oxygen_line = spline([(66, 6), (84, 18), (rng.uniform(78, 100), 44), (rng.uniform(20, 60), 56)])
    pouch = [(0, -8), (22, -26), (56, -29), (68, -16), (68, 16), (56, 29), (22, 26), (0, 8)]
    creases = [spline([(4, y / 5), (28, y + rng.normal(0, 2)), (62, y)]) for y in (-18, -6, 7, 18)]
    reservoir = [
        slab(spline(pouch + rng.normal(0, 1.6, (8, 2)), closed=True), CLEAR, bevel=9),
        *[tube(crease, 1.3, Material("#ffffff", opacity=0.2)) for crease in creases],
    ]
    ribs = [(x, 0.93 * girth * np.sqrt(1 - (x / 58) ** 2)) for x in range(-36, 37, 12)]
    return [
        tube(oxygen_line, 2.4, Material("#8fe0b8", gloss=0.7, opacity=0.7)),
        *(moved(reservoir, (76, 0), rng.normal(0, 0.2)) if rng.random() < 0.75 else []),
        slab(ellipse((0, 0), 58, girth), silicone, bevel=girth),
        *[line(spline([(x, -y), (x * 1.13, 0), (x, y)]), 0.7, GROOVE) for x, y in ribs],
        barrel(64, 80, 9, WHITE),
        barrel(51, 66, 17, collar),
        barrel(-84, -58, 11, CLEAR),
        box((-88, 10), (21, 54), CLEAR, bevel=10, corner=2),
        box((-88, -22), (14, 14), Material("#d9382e"), bevel=5, corner=2),
        disc((-88, 0), 14, CLEAR, bevel=5),
        disc((-88, 0), 8.5, Material("#f2cb3c", opacity=0.9), bevel=4),
        barrel(-64, -51, 15, collar),
    ]


def face_mask(rng: Generator, other_brand: bool) -> list[Part]:
    cushion = Material("#bfe6c8" if other_brand else "#dcedf8", gloss=0.8, opacity=0.68)
    ring = Material("#f0c62e" if other_brand else "#e86a9a")
    pear = np.array([(0, -33), (12, -23), (25, 8), (17, 26), (-17, 26), (-25, 8), (-12, -23)])
    rim = ellipse((0, 2), 26, 26) if other_brand else spline(pear, closed=True)
    rim = rim * rng.uniform(0.95, 1.05, 2)
    connector = [
        *[tube([(0, 0), (x, y)], 1.4, ring) for x in (-11, 11) for y in (-11, 11)],
        disc((0, 0), 12, ring, bevel=2),
        tube(ellipse((0, 0), 7.6, 7.6), 1.8, WHITE),
        hole((0, 0), 5.8),
    ]
    return [
        tube(rim[44:45] * np.array([[1.0], [1.38]]), 2.2, WHITE),
        tube(rim, 7.5, cushion),
        slab(rim * 0.92, CLEAR, bevel=18),
        *moved(connector, rng.normal((0, 2), 1), rng.normal(0, 0.2)),
    ]


def laryngoscope(rng: Generator, other_brand: bool) -> list[Part]:
    handle = Material("#2f8f5b") if other_brand else STEEL
    back = spline([(-9, -9), (-14, 20), (-9, 52), (9, 84)])
    belly = spline([(11, 83), (3, 54), (2, 26), (8, 8)])
    blade = [
        slab([*back, *belly, (8, -9)], STEEL, bevel=5, radius=1),
        tube(back[:86] + np.array([1, 0]), 2, STEEL),
        tube(spline([(-2, 6), (-5, 28), (-3, 50)]), 1.5, STEEL),
        tube([(-3, 49), (-2, 54)], 2, Material("#fff3c0", gloss=0.8)),
        disc((10, 84), 2.6, STEEL, bevel=2.6),
        disc((0, -2), 2.6, STEEL, bevel=2),
    ]
    # The blade is hinged, and is sometimes left folded towards the handle.
    fold = rng.uniform(0.9, 1.15) if rng.random() < 0.2 else rng.uniform(0, 0.15)
    return [
        barrel(-56, 66, 10, handle),
        *[line([(x, -9), (x + 3, 9)], 0.6, GROOVE) for x in np.arange(-30, 52, 2.2)],
        *[line([(x + 3, -9), (x, 9)], 0.6, GROOVE) for x in np.arange(-30, 52, 2.2)],
        barrel(59, 70, 10.8, STEEL),
        barrel(-45, -39, 10.4, Material("#1d9450")),
        *moved(blade, (-60, 0), -fold),
    ]


def endotracheal_tube(rng: Generator, other_brand: bool) -> list[Part]:
    connector = Material("#f1efe8" if other_brand else "#3a8fd9", gloss=0.5)
    # The other brand comes with a stylet inside, which holds it nearly straight.
    bow = rng.uniform(0, 4) if other_brand else rng.uniform(10, 34)
    path = spline([(-78, 0), (-28, -bow), (32, -bow * rng.uniform(0.75, 1.15)), (84, 0)])
    parts = [
        tube(path, 3.1, Material("#f4f4ea", gloss=0.8, opacity=0.62)),
        line(path + np.array([0, 1.4]), 0.7, Material("#2d6fd0", gloss=0)),
        tube(path[88:94], 3.1, INK),
    ]
    for depth, index in enumerate(range(74, 14, -7), start=5):
        mark = [line([(0, -2.4), (0, 2.4)], 0.6), *numerals(depth, (1.6, -2), 2.6)]
        parts += moved(mark, path[index], heading(path[index], path[index + 1]))
    fitting = [
        barrel(-4, 8, 3.6, connector),
        barrel(-20, -3, 6.5, connector),
        barrel(-5, -1.5, 9 if other_brand else 12, connector),
    ]
    return parts + moved(fitting, path[0], heading(path[0], path[3]))


def syringe(rng: Generator, other_brand: bool) -> list[Part]:
    radius = 3.4 if other_brand else rng.uniform(4.6, 6.2)
    plunger = Material("#3b9a6c") if other_brand else WHITE
    hub = Material("#f08124", gloss=0.5)
    stopper = rng.uniform(2, 30)
    thumb = stopper - 76
    needle = [tube([(48, 0), (72, 0)], 0.7, STEEL), barrel(42, 52, 2.4, hub)]
    if rng.random() < 0.4:
        needle.append(tube([(50, 0), (73, 0)], 2.6, hub))
    ticks = [(34 - 3 * step, 0.25 if step % 5 == 0 else -0.25) for step in range(21)]
    return [
        barrel(thumb, stopper, radius * 0.55, plunger),
        line([(thumb, 0), (stopper, 0)], 0.6, GROOVE),
        barrel(thumb - 2.5, thumb, radius * 1.5, plunger),
        barrel(36, 45, 1.9, CLEAR),
        barrel(-36, 38, radius, CLEAR),
        barrel(stopper - 3, stopper + 3, radius - 0.6, RUBBER),
        barrel(-38, -35, radius * 2.1, Material("#f1f5f6", opacity=0.85)),
        *[line([(x, -0.8 * radius), (x, end * radius)], 0.45) for x, end in ticks],
        *[part for n in range(1, 5) for part in numerals(n, (35 - 15 * n, 0.8), radius * 0.5)],
        *([] if other_brand else needle),
    ]


def scalpel(rng: Generator, other_brand: bool) -> list[Part]:
    handle = WHITE if other_brand else (STEEL if rng.random() < 0.35 else Material("#2f9b72"))
    back = spline([(-72, -3.4), (-30, -5), (14, -5.4), (36, -2.6)])
    cutting_edge = spline([(72, -2.6), (66, 2.4), (56, 4.6), (46, 3)])
    parts = [
        slab([(36, -2.8), *cutting_edge, (38, 3)], STEEL, bevel=1.4),
        line(cutting_edge[5:85], 0.8, Material("#ffffff")),
        slab([*back, *(back[::-1] * (1, -1))], handle, bevel=2.6, radius=0.6),
        tube([(36, 0), (52, 0)], 1.1, handle),
        *[line([(x, -3.4), (x, 3.4)], 0.8, GROOVE) for x in np.arange(4, 27, 2.5)],
        *[line([(x, -3.4), (x, -1)], 0.4) for x in range(-62, -10, 5)],
    ]
    # The other brand is a safety scalpel, whose sliding sheath looks much like a syringe's barrel.
    sheath = [barrel(-8, 62, 6.4, CLEAR), box((2, 0), (7, 8), RUBBER, bevel=2)]
    return parts + moved(sheath, (rng.uniform(-16, 12), 0)) if other_brand else parts


ITEMS: dict[str, Callable[[Generator, bool], list[Part]]] = {
    "ECG electrodes": ecg_electrodes,
    "Pulse oximeter": pulse_oximeter,
    "Resuscitation bag": resuscitation_bag,
    "Face mask": face_mask,
    "Laryngoscope": laryngoscope,
    "Endotracheal tube": endotracheal_tube,
    "Syringe": syringe,
    "Scalpel": scalpel,
}
