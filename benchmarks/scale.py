"""`python -m benchmarks.scale [COUNT...]`: pages and jobs on 5,000 and on 50,000 films.

The films are noise and their features made up, and both are written straight into the workspace.
"""

import hashlib
import io
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image as Pillow

from benchmarks.browser import served
from benchmarks.command import peak_megabytes, wardlens
from db.database import insert_rows
from db.tables import Action, Base, Class, Edit, Image, Import, ImportedFile, Object, Picture
from db.words import Author, Kind, Layout, Origin, Outcome, Role
from db.workspace import Workspace
from engine.datasets.curation.datasets import ensure_dataset
from engine.datasets.curation.snapshots import current_examples
from engine.ml.masks.feature_specs import FILM
from engine.ml.masks.film_specs import ZONES
from engine.training.features import FeatureStore

# Each page's name, and the last thing that it shows.
PAGES = {
    "Gallery": ".tile img",
    "Annotate": "#end:visible >> text=Nothing is waiting",
    "Results": "table",
    "Review": "text=Train again with these fixes",
}
VISITS = 9


def noise_pictures(workspace: Workspace, count: int, rng: np.random.Generator) -> list[str]:
    """Store so many small pictures of noise, and give their digests."""
    pictures: list[dict[str, Any]] = []
    for _ in range(count):
        pixels, file = rng.integers(0, 255, (32, 32), dtype=np.uint8), io.BytesIO()
        Pillow.fromarray(pixels).save(file, "PNG")
        digest = hashlib.sha256(file.getvalue()).hexdigest()
        path = workspace.images.path(f"{digest}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.getvalue())
        pictures.append(
            dict(
                digest=digest, file=path.name, width=32, height=32, bits=8, sketch=pixels.tobytes()
            )
        )
    with workspace.db.write() as session:
        insert_rows(session, Picture, pictures)
    return [picture["digest"] for picture in pictures]


def fill(workspace: Workspace, count: int) -> None:
    rng, owner = np.random.default_rng(0), workspace.owner_id
    dataset = ensure_dataset(workspace, "films", Kind.RADIOGRAPH, owner)
    ill, numbers = rng.random(count) < 0.1, range(1, count + 1)
    pictures = noise_pictures(workspace, count, rng)
    with workspace.db.write() as session:
        session.add_all(
            Class(dataset_id=dataset.id, name=name, colour=n)
            for n, name in enumerate(("clear", "ill"))
        )
        session.add(Import(dataset_id=dataset.id, user_id=owner, options={}))
        session.add(
            Action(dataset_id=dataset.id, user_id=owner, author=Author.PERSON, verb="import")
        )
        film = dict(dataset_id=dataset.id, layout=Layout.FILM, role=Role.TEACH)
        tables: dict[type[Base], list[dict[str, Any]]] = {
            Image: [
                film
                | dict(
                    picture_digest=digest,
                    patient=f"{n // 2}",
                    source="ABC"[n // 2 % 3],
                    view="PA",
                )
                for n, digest in enumerate(pictures)
            ],
            Object: [
                dict(image_id=n, class_id=1 + int(ill[n - 1]), label_origin=Origin.IMPORTED)
                for n in numbers
            ],
            ImportedFile: [
                dict(import_id=1, name=f"{n}.png", outcome=Outcome.ADDED, image_id=n)
                for n in numbers
            ],
            Edit: [
                dict(action_id=1, subject=subject, subject_id=n, before={}, after={})
                for n in numbers
                for subject in ("images", "objects")
            ],
        }
        for table, rows in tables.items():
            insert_rows(session, table, rows)
        examples, _ = current_examples(session, dataset.id)
    store = FeatureStore(workspace)
    vectors = rng.standard_normal((count, store.network.zones_width), np.float32)
    vectors += 0.15 * ill[:, None]
    for spec, each in ((ZONES, vectors), (FILM, vectors[:, : store.network.width])):
        store.keep({e.region: v for e, v in zip(examples, each, strict=True)}, spec)


def jobs(folder: Path, count: int) -> None:
    for command in (("audit", "films"), ("train", "films", "--positive", "ill")):
        with peak_megabytes() as peak:
            _, seconds = wardlens(folder, *command)
        print(f"{count:,} films, {command[0]}: {seconds:.0f} s, {peak[0]:.0f} MB", flush=True)


def pages(folder: Path, count: int) -> None:
    with served(folder) as site:
        for name, last in PAGES.items():
            times = []
            for _ in range(1 + VISITS):
                site.page.get_by_role("link", name="Settings").click()
                site.page.get_by_text("You are signed in").wait_for()
                site.page.wait_for_timeout(700)
                started = time.perf_counter()
                site.page.get_by_role("link", name=name).click()
                while not site.page.locator(last).first.is_visible():
                    time.sleep(0.01)  # Playwright's own wait looks less and less often
                times.append(time.perf_counter() - started)
            print(
                f"{count:,} films, {name}: {median(times[1:]):.2f} s, and {times[0]:.1f} s the "
                "first time",
                flush=True,
            )


if __name__ == "__main__":
    for films in map(int, sys.argv[1:] or (5_000, 50_000)):
        with TemporaryDirectory() as temporary:
            fill(Workspace(Path(temporary)), films)
            jobs(Path(temporary), films)
            pages(Path(temporary), films)
