"""`python -m benchmarks.classes`: Results and Compare with 18 classes and with 300.

Both datasets have the same number of objects. Their photos are noise, and two runs' answers are
made up, one in five of them wrong. All is written straight into the workspace.
"""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page

from benchmarks.browser import served
from benchmarks.made_up import noise_pictures
from db.database import insert_rows
from db.tables import Class, Image, Object, Prediction, Run
from db.words import FINAL, JobState, Kind, Layout, Origin, Role, Split, Verdict
from db.workspace import Workspace
from engine.analysis.ahead import work_ahead_of_job
from engine.analysis.results.predictions import load_examples
from engine.basics.progress import silent
from engine.datasets.curation.datasets import Dataset, ensure_dataset
from engine.platform.jobs import queue
from engine.training.launch import start_run
from engine.training.recipes import RunRequest

SINGLES, TABLES, ON_A_TABLE, FOLDS = 1800, 60, 10, 5
VISITS, METHOD = 3, "prototypes"
# Each view's address, and the last thing that it shows.
VIEWS = {
    "Results": ("results?", "text=It is no diagnostic device"),
    "Compare, matrices": ("compare?", ".tile img"),
    "Compare, each class": ("compare?part=classes&", ".scatterlayer .point"),
    "Compare, runs": ("compare?view=runs&", "text=Settings that differ"),
}


def fill(workspace: Workspace, n_classes: int) -> Dataset:
    rng = np.random.default_rng(n_classes)
    dataset = ensure_dataset(workspace, f"{n_classes} classes", Kind.EQUIPMENT, workspace.owner_id)
    pictures = noise_pictures(workspace, SINGLES + TABLES, rng)
    with workspace.db.write() as session:
        classes = [
            Class(dataset_id=dataset.id, name=f"item {n}", colour=n) for n in range(n_classes)
        ]
        images = [
            Image(dataset_id=dataset.id, picture_digest=digest, layout=layout, role=role)
            for place, digest in enumerate(pictures)
            for layout, role in [
                (Layout.SINGLE, Role.TEACH) if place < SINGLES else (Layout.TABLE, Role.TEST)
            ]
        ]
        session.add_all([*classes, *images])
        session.flush()
        holders = images[:SINGLES] + images[SINGLES:] * ON_A_TABLE
        objects = [
            dict(
                image_id=image.id,
                class_id=classes[place % n_classes].id,
                label_origin=Origin.IMPORTED,
                box=[*rng.integers(20, size=2).tolist(), 10, 10],
            )
            for place, image in enumerate(holders)
        ]
        insert_rows(session, Object, objects)
    for _ in range(2):
        make_up_run(workspace, dataset, rng)
    return dataset


def make_up_run(workspace: Workspace, dataset: Dataset, rng: np.random.Generator) -> None:
    request = RunRequest(settings={"raw_photos": False})
    run, rows = start_run(workspace, dataset, request, workspace.owner_id), []
    for place, example in enumerate(load_examples(workspace, run)):
        on_table = example.role is Role.TEST
        for fold in [*range(1, FOLDS + 1), FINAL] if on_table else [place // 7 % FOLDS + 1]:
            scores = rng.random(len(run.classes))
            scores[run.class_ids.index(example.class_id)] += rng.random() < 0.8
            rows.append(
                dict(
                    run_id=run.id,
                    method=METHOD,
                    fold=fold,
                    object_id=example.object_id,
                    image_id=example.image_id,
                    split=Split.TABLE if on_table else Split.OUT_OF_FOLD,
                    predicted=int(scores.argmax()),
                    scores=(scores / scores.sum()).tolist(),
                    reliability=rng.random(),
                    verdict=Verdict.CHECK,
                )
            )
    with workspace.db.write() as session:
        insert_rows(session, Prediction, rows)
        session.get_one(Run, run.id).main_method = METHOD
    work_ahead_of_job(workspace, run.job.id, silent)
    queue.change(workspace, run.job, state=JobState.DONE)


def visit(page: Page, address: str, last: str, received: list[int]) -> tuple[float, float]:
    """Open a page, and give its seconds and the megabytes that its websocket brought."""
    page.goto("about:blank")
    received.clear()
    started = time.perf_counter()
    page.goto(address)
    while not page.locator(last).count():
        time.sleep(0.02)  # Playwright's own wait looks less and less often
    return time.perf_counter() - started, sum(received) / 1e6


def measure(folder: Path, datasets: list[Dataset]) -> None:
    with served(folder) as site:
        received: list[int] = []
        site.page.on(
            "websocket",
            lambda socket: socket.on("framereceived", lambda frame: received.append(len(frame))),
        )
        site.page.goto(f"{site.url}/train")  # so that the first view does not wait for imports
        site.page.get_by_text("Earlier runs").wait_for()
        for name, (path, last) in VIEWS.items():
            for dataset in datasets:
                address = f"{site.url}/{path}dataset={dataset.id}"
                (first, sent), *later = (
                    visit(site.page, address, last, received) for _ in range(1 + VISITS)
                )
                print(
                    f"{name}, {dataset.name}: {median(seconds for seconds, _ in later):.1f} s, "
                    f"{first:.1f} s the first time, {sent:.2f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        made = Workspace(Path(temporary))
        measure(Path(temporary), [fill(made, count) for count in (18, 300)])
