"""Tiny images and datasets, built in code."""

import io
import json
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image, ImageDraw

from db.words import Kind
from engine.analysis.results.predictions import load_methods
from engine.datasets.curation.datasets import ensure_dataset
from engine.datasets.curation.editing import EditorAction, apply_action
from engine.datasets.curation.gallery import ImageFilter, find_images, image_cards
from engine.datasets.curation.states import image_states
from engine.datasets.intake.importer import import_now
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.planner import plan_import
from engine.datasets.intake.sources.files import gather, on_disk
from engine.ml.checkpoints.store import CheckpointStore
from engine.ml.masks.rle import Rle
from engine.operations.jobs.tasks import Tasks
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import get_run
from tests.forking import run_command

WARDLENS = Path(sys.executable).with_name("wardlens")
REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


def noise(seed, size=(40, 30), mode="RGB"):
    values = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), dtype=np.uint8)
    return Image.fromarray(values).convert(mode)


def encoded(image, form="PNG", **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return file.getvalue()


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def shape_photo(shape, seed, size=(160, 120)):
    """A red bar or a blue ring on a drape, and its mask."""
    rng = np.random.default_rng(seed)
    x, y = size[0] // 2 + rng.integers(-15, 15), size[1] // 2 + rng.integers(-10, 10)
    mask = Image.new("1", size)
    if shape == "bar":
        ImageDraw.Draw(mask).line([x - 40, y - rng.integers(-25, 25), x + 40, y], fill=1, width=10)
    else:
        ImageDraw.Draw(mask).ellipse([x - 30, y - 30, x + 30, y + 30], outline=1, width=10)
    pixels = rng.normal((90, 140, 120), 3, (size[1], size[0], 3))
    pixels[np.asarray(mask)] = (200, 40, 40) if shape == "bar" else (30, 40, 190)
    top, left = rng.integers(12, size[1] - 12), rng.integers(12, 24)
    pixels[top : top + 2, left : left + 2] = 40  # a speck, or two rings would be one photo, moved
    return Image.fromarray(pixels.astype(np.uint8)), np.asarray(mask)


def write_shapes(folder, count=6, first_seed=0):
    """Bars and rings, as class folders under `photos` and as a COCO file, which is returned."""
    coco = {
        "images": [],
        "annotations": [],
        "categories": [{"id": 0, "name": "bar"}, {"id": 1, "name": "ring"}],
    }
    for number in range(2 * count):
        shape = ("bar", "ring")[number % 2]
        photo, mask = shape_photo(shape, first_seed + number)
        name = f"photos/{shape}/{first_seed + number}.png"
        save(photo, folder / name)
        coco["images"].append({"id": number, "file_name": name})
        coco["annotations"].append(
            {
                "image_id": number,
                "category_id": number % 2,
                "segmentation": Rle.encode(mask).as_coco(),
            }
        )
    path = folder / "shapes.json"
    path.write_text(json.dumps(coco))
    return path


def write_films(folder, rows, first_seed=0):
    """A sheet of (label, patient, source) rows, with a film of noise for each."""
    lines = ["file,label,patient,source"]
    for number, row in enumerate(rows, start=first_seed):
        save(noise(number, mode="L"), folder / f"{number}.png")
        lines.append(",".join([f"{number}.png", *row]))
    path = folder / "films.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def bring_in(workspace, *paths, kind="equipment", name="kit", labels=None, **options):
    dataset = ensure_dataset(workspace, name, Kind(kind), workspace.owner_id)
    options = ImportOptions(**{"kind": kind, "suggest_masks": False} | options)
    plan = plan_import(gather(paths), options, on_disk(labels) if labels else None)
    return dataset, import_now(workspace, dataset, plan, options, workspace.owner_id)


def run_here(workspace, job_id):
    """A queued job, in this process and without a worker."""
    tasks = Tasks(workspace, job_id)
    while models := tasks.perform(None):
        for model in models:
            tasks.perform(model)


def train_here(workspace, dataset, **request):
    """A whole run, in this process and without a worker. It searches photos only if asked to."""
    if dataset.kind is Kind.EQUIPMENT:
        request["settings"] = {"raw_photos": False} | request.get("settings", {})
    run = start_run(workspace, dataset, RunRequest(**request), workspace.owner_id)
    run_here(workspace, run.job.id)
    return get_run(workspace, run.id)


def load_predictions(workspace, run):
    """Those of the run's main method."""
    return list(next(iter(load_methods(workspace, run).values())))


def images_of(workspace, dataset):
    return image_cards(workspace, find_images(workspace, dataset.id, ImageFilter()))


def labels_of(workspace, dataset):
    return {i.name: [o.label for o in i.objects] for i in images_of(workspace, dataset)}


def state_of(workspace, dataset, image_id=1):
    """The image as the editor gets it."""
    return image_states(workspace, dataset.id, [image_id])[0]


def masks_of(workspace, dataset, image_id=1):
    image = state_of(workspace, dataset, image_id)
    return [o.mask and Rle(image.width, image.height, o.mask).decode() for o in image.objects]


def edit(workspace, image_id, *changes, verb="label", tab="one", seen=10**9, key=None, **more):
    """Send one action, as the editor does."""
    action = EditorAction(
        key=key or uuid.uuid4().hex,
        tab=tab,
        image=image_id,
        seen=seen,
        verb=verb,
        changes=changes,
        **more,
    )
    return apply_action(workspace, action, workspace.owner_id)


def wardlens(folder, *arguments, input="", check=False):
    """Run the command in a process of its own, which has done its imports already."""
    done = run_command(["--workspace", *map(str, (folder, *arguments))], input)
    assert not (check and done.returncode), done.stderr
    return done


def installed_wardlens(folder, *arguments, **options):
    """Run the installed command, where its start or its environment matters."""
    command = [WARDLENS, "--workspace", folder, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def children(role, pid=None):
    """The processes with a role (worker, job or inference) below this one, or below another."""
    found = []
    for process in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            if f"wardlens-{role}" in process.cmdline():
                found.append(process)
    return found


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


class Interrupted(BaseException):
    """In a kill's place: nothing catches it."""


def interrupt_beyond(share):
    def report(*stage_and_done):
        if stage_and_done[-1] > share:
            raise Interrupted

    return report


def memory_checkpoints():
    kept = [None]
    return CheckpointStore(lambda: kept[-1], kept.append)
