"""Drawn films whose finding, source and noise are known, and a network that needs no weights."""

import csv

import cv2
import numpy as np
from PIL import Image

from tests.support import bring_in, save

SPOTS = {"covid": np.s_[12:24, 12:24], "mass": np.s_[40:52, 40:52]}


def film(seed, finding="clear", frame=False, strength=70):
    pixels = np.random.default_rng(seed).normal(100, 25, (64, 64))
    if finding in SPOTS:
        pixels[SPOTS[finding]] += strength
    if frame:
        pixels[:5] += 100
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def ward(workspace, folder, rows, first_seed=0, name="ward", **options):
    """Each row has a `label`, and may have `source`, `view`, `patient`, and what its film `shows`.

    Films from "B" have a white frame.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with (sheet := folder / "films.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["file", "label", "patient", "source", "view"])
        for number, row in enumerate(rows, first_seed):
            source = row.get("source", "A")
            save(
                film(number, row.get("shows", row["label"]), source == "B"),
                folder / f"f{number}.png",
            )
            patient = row.get("patient", f"p{number}")
            writer.writerow(
                [f"f{number}.png", row["label"], patient, source, row.get("view", "PA")]
            )
    return bring_in(workspace, sheet, kind="radiograph", name=name, **options)[0]


def cohort(count, label, **details):
    return [{"label": label, **details}] * count


def fair(positives=16, negatives=64):
    """Two sources with the same mix of classes, and a finding that can be seen."""
    return [
        row
        for source in "AB"
        for row in cohort(positives, "covid", source=source)
        + cohort(negatives, "clear", source=source)
    ]


def confounded():
    """Nothing shows on any film, but every positive is from B."""
    return (
        cohort(25, "covid", source="B", shows="nothing")
        + cohort(15, "clear", source="B")
        + cohort(90, "clear", source="A")
    )


class Shrinker:
    """In DINOv2's place: a film's own pixels, in rows of 16."""

    def __init__(self, width=384):
        self._shape = 16, width // 16

    def embed(self, views, depths, patches):
        small = [
            cv2.resize(v[..., 0], self._shape, interpolation=cv2.INTER_AREA).ravel() for v in views
        ]
        centred = np.array(small, np.float32) - np.median(small, axis=1, keepdims=True)
        return np.tile(centred, len(depths) * (1 + patches))

    def embed_sparsely(self, views, count):
        return self.embed(views, [0], patches=False)
