"""`python -m benchmarks.tables DATA WORKSPACE [PART...]`: the default recipe on raw table photos.

A part is one of the sets, `dental-8`, `kit`, `teaching` or `time`. They share the workspace.
"""

import shutil
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page
from pycocotools import mask as coco

from benchmarks.browser import served
from benchmarks.command import timed, wardlens
from benchmarks.equipment import DENTAL_8
from benchmarks.table_sets import SETS, TableSet, instrument
from db.words import FINAL, Verdict
from db.workspace import Workspace
from engine.analysis.results.metrics import load_metrics
from engine.datasets.curation.datasets import list_datasets
from engine.datasets.curation.file_names import file_names
from engine.inference.recognition.checklists import ChecklistItem, list_checklists, save_checklist
from engine.training.records import get_run

# The five classes of `medbin/extra` that have five photos or more and are commonest on its tables.
KIT = ("reagent_tube", "syringe", "paperbox", "tweezer_plastic", "unguent")
MOST_OF_A_CLASS, PHOTOS_TIMED = 10, 5


def measure(data: Path, root: Path, table_set: TableSet, title: str, *training: object) -> None:
    """Train, and count the final model's answers on the raw test tables."""
    started, seconds = wardlens(root, "train", *training)
    workspace = Workspace(root)
    run = get_run(workspace, started["run"])
    metrics = load_metrics(workspace, run)
    answers = [answer for answer in metrics.raw_answers if answer.fold == FINAL]
    names = file_names(workspace, {answer.image_id for answer in answers})
    labelled, counts = table_set.objects(data, table_set.everything), Counter[str]()
    for answer in answers:
        said = None if answer.predicted is None else run.classes[answer.predicted]
        there = labelled[Path(names[answer.image_id]).name]
        ticked = answer.verdict is Verdict.CONFIDENT
        counts["ticks"] += ticked
        counts["wrong"] += ticked and not answer.right
        counts["absent"] += ticked and said not in {label for label, _ in there}
        if answer.truth:
            counts["found"] += said is not None
            counts["right"] += instrument(said or "") == instrument(run.classes[answer.truth.label])
            counts["ticked"] += ticked and answer.right
        elif answer.box:
            boxes = np.array([box for _, box in there], float)
            if coco.iou(np.array([answer.box], float), boxes, [0] * len(boxes)).max() < 0.5:
                counts["strays"] += 1
                counts["named strays"] += answer.verdict is not Verdict.UNKNOWN
    raw = metrics.raw[FINAL]
    print(
        f"{title}: {raw.count} objects on {len(names)} tables; "
        + ", ".join(
            f"{name} {counts[name] / raw.count:.0%}" for name in ("found", "right", "ticked")
        )
        + f"; {counts['wrong']} of {counts['ticks']} ticks wrong, {counts['absent']} of an absent "
        f"class; {counts['strays'] / len(names):.1f} strays a photo, "
        f"{counts['named strays'] / len(names):.1f} not unknown; with outlines given "
        f"{raw.accuracy_with_given_masks:.0%}; {seconds:.0f} s; {run.thresholds}"
    )


def one_set(data: Path, root: Path, table_set: TableSet) -> None:
    table_set.bring_in(data, root)
    classes = ",".join(table_set.classes(data))
    measure(data, root, table_set, table_set.name, table_set.name, "--classes", classes)


def dental_8(data: Path, root: Path) -> None:
    """The other ten instruments, some of them look-alikes, are there and were never taught."""
    SETS["dental"].bring_in(data, root)
    measure(data, root, SETS["dental"], "dental-8", "dental", "--classes", DENTAL_8)


def kit(data: Path, root: Path) -> None:
    medbin = SETS["medbin"]
    with TemporaryDirectory() as folder:
        for name in KIT:
            Path(folder, name).mkdir()
            for photo in sorted((data / "medbin" / "extra" / name).iterdir())[:MOST_OF_A_CLASS]:
                shutil.copy(photo, Path(folder, name))
        wardlens(root, "import", "kit", folder, "--kind=equipment", "--no-suggest-masks")
    medbin.bring_in_tables(data, root, "kit", medbin.tables(data), "--tables")
    measure(data, root, medbin, "kit", "kit", "--classes", ",".join(KIT))


def teaching(data: Path, root: Path) -> None:
    """Every third table may teach, and the others test. Arrangements repeat among them."""
    surgical = SETS["surgical"]
    tables = surgical.tables(data)
    lessons, tests = tables[::3], [t for place, t in enumerate(tables) if place % 3]
    singles = data / "surgical" / "singles.json"
    wardlens(root, "import", "taught", singles, "--kind=equipment", "--no-suggest-masks")
    surgical.bring_in_tables(data, root, "taught", tests, "--tables")
    for some in ([], lessons[1::3], lessons):
        if some:
            surgical.bring_in_tables(data, root, "taught", some, "--tables", "--teach")
        measure(data, root, surgical, f"surgical, {len(some)} tables teaching", "taught")


def time(data: Path, root: Path) -> None:
    """From choosing a photo on Use the model to its checklist, in a running server.

    The baseline is SAM's encoder alone in torch, in float32 at 1,024 px.
    """
    import torch
    from transformers import Sam2Config, Sam2Model

    workspace, plain = Workspace(root), Sam2Model(Sam2Config()).eval().requires_grad_(False)
    encode = partial(plain.get_image_features, torch.rand(1, 3, 1024, 1024))
    encode()
    with served(root) as site:
        for dataset in (each for each in list_datasets(workspace) if each.name in SETS):
            table_set, address = SETS[dataset.name], f"{site.url}/use?dataset={dataset.id}"
            if not list_checklists(workspace, dataset):
                items = [ChecklistItem(name) for name in table_set.classes(data)]
                save_checklist(workspace, dataset, "Everything", items, workspace.owner_id)
            tables = table_set.tables(data)[::2][: 1 + PHOTOS_TIMED]
            first, *photos = (data / dataset.name / table["file_name"] for table in tables)
            _seconds_to_checklist(site.page, address, first)  # which loads the model
            times = [(_seconds_to_checklist(site.page, address, p), timed(encode)) for p in photos]
            ratios = [own / encoder for own, encoder in times]
            print(
                f"{dataset.name}: {median(own for own, _ in times):.1f} s a photo, "
                f"{median(ratios):.2f} times SAM's encoder, and at most {max(ratios):.2f}"
            )


def _seconds_to_checklist(page: Page, address: str, photo: Path) -> float:
    page.goto(address)
    page.get_by_text("no diagnostic device").wait_for()

    def choose() -> None:
        page.locator("input[type=file]").set_input_files(photo)
        page.wait_for_function("() => document.querySelector('table')", polling=20)

    return timed(choose)


if __name__ == "__main__":
    folder, workspace_folder, *wanted = sys.argv[1:]
    parts = {"dental-8": dental_8, "kit": kit, "teaching": teaching, "time": time}
    for part in wanted or [*SETS, *parts]:
        if part in SETS:
            one_set(Path(folder), Path(workspace_folder), SETS[part])
        else:
            parts[part](Path(folder), Path(workspace_folder))
