"""Writes the films and the sheet that lists them."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from numpy.random import Generator

from sample_data.draw.films.chest import draw_chest
from sample_data.draw.films.film import SITE_A, SITE_B, SITE_C, Site, draw_film
from sample_data.draw.raster import save_jpeg

JPEG_QUALITY = 82


@dataclass(frozen=True)
class Cohort:
    site: Site
    patients: int
    with_pneumonia: int
    ap_share: float


COHORTS = (
    Cohort(SITE_A, patients=76, with_pneumonia=8, ap_share=0.2),
    Cohort(SITE_B, patients=60, with_pneumonia=9, ap_share=0.35),
    Cohort(SITE_C, patients=44, with_pneumonia=8, ap_share=0.55),
)


def write_films(folder: Path, rng: Generator) -> None:
    patients = [
        (cohort, number < cohort.with_pneumonia)
        for cohort in COHORTS
        for number in range(cohort.patients)
    ]
    # Shuffled, so that neither a patient's number nor a file's says anything about the label.
    rng.shuffle(patients)
    rows: list[tuple[str, ...]] = []
    for number, (cohort, ill) in enumerate(patients, start=1):
        (stream,) = rng.spawn(1)
        chest = draw_chest(stream)
        for view, pneumonia in _visits(cohort, ill, stream):
            file = f"images/film_{len(rows) + 1:03}.jpg"
            film = draw_film(chest, cohort.site, view, pneumonia, stream.spawn(1)[0])
            save_jpeg(film, folder / file, JPEG_QUALITY)
            label = "pneumonia" if pneumonia else "clear"
            rows.append((file, label, f"P{number:04}", cohort.site.name, view))

    with (folder / "films.csv").open("w", newline="", encoding="utf-8") as sheet:
        writer = csv.writer(sheet, lineterminator="\n")
        writer.writerow(["file", "label", "patient", "source", "view"])
        writer.writerows(rows)


def _visits(cohort: Cohort, ill: bool, rng: Generator) -> Iterator[tuple[str, bool]]:
    """The view of each of a patient's films, and whether it shows pneumonia."""
    for visit in range(rng.choice([1, 2, 3], p=[0.5, 0.33, 0.17])):
        recovered = visit == 2
        yield "AP" if rng.random() < cohort.ap_share else "PA", ill and not recovered
