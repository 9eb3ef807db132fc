"""Drawn films whose finding, source and noise are known, and a network that needs no weights."""

import csv

import cv2
import numpy as np
from PIL import Image
from sqlalchemy import select

from db.tables import Object
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import find_dataset
from engine.datasets.curation.findings import State, states_of
from tests.support import bring_in, images_of, save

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

    def __init__(self, store):
        self._network = store.network

    def prepare(self, readout, progress):
        pass

    def embed(self, views, readout, count=None):
        width = self._network.width
        small = [
            cv2.resize(v[..., 0], (16, width // 16), interpolation=cv2.INTER_AREA).ravel()
            for v in views
        ]
        centred = np.array(small, np.float32) - np.median(small, axis=1, keepdims=True)
        return np.tile(centred, self._network.features(readout.pooling) // width)


def findings_in(workspace, name):
    """Each film's findings by its file's name, as "+Present -Absent ?Uncertain"."""
    dataset, signs = find_dataset(workspace, name), dict(zip(State, "+-?", strict=True))
    names = {row.id: row.name for row in list_classes(workspace, dataset.id)}
    with workspace.db.read() as session:
        states = {row.image_id: states_of(row.findings) for row in session.scalars(select(Object))}
    return {
        image.name.rpartition("/")[2]: " ".join(
            signs[states[image.id][key]] + name
            for key, name in names.items()
            if key in states[image.id]
        )
        for image in images_of(workspace, dataset)
    }


def ward_of_findings(workspace, folder, count=60, name="ward"):
    """Films with a bright spot for each finding. A hernia is rare, and shows nowhere.

    Every tenth film is uncertain for a mass, and the next was not read for it.
    """
    lines = ["file,patient,Covid,Mass,Hernia"]
    for number in range(count):
        covid, mass = number % 2 == 0, number % 3 == 0
        pixels = np.array(film(number, "covid" if covid else "clear"))
        pixels[SPOTS["mass"]] = np.array(film(number, "mass" if mass else "clear"))[SPOTS["mass"]]
        save(Image.fromarray(pixels), folder / f"f{number}.png")
        said = {7: "-1", 8: ""}.get(number % 10, str(int(mass)))
        lines.append(f"f{number}.png,p{number},{int(covid)},{said},{int(number < 2)}")
    (folder / "films.csv").write_text("\n".join(lines))
    bring_in(workspace, folder / "films.csv", kind="radiograph", name=name)
    return find_dataset(workspace, name)
