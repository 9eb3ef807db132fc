"""`python -m benchmarks.speed DATA WORKSPACE [PART...]`: each time beside its baseline."""

import hashlib
import io
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.browser import served
from benchmarks.command import WARDLENS, peak_megabytes, wardlens
from db.workspace import Workspace
from engine.curation.datasets import find_dataset
from engine.curation.labels import set_label
from engine.curation.snapshots import current_examples
from engine.evaluation.confounding import giveaway
from engine.features import FeatureStore
from engine.jobs.processes import KEEP_MEMORY, SHARE_THE_PROCESSOR
from engine.jobs.supervisor import supervised_worker, wait_for
from engine.masks.crops import film_views
from engine.networks.weights import CONVOLUTIONAL, DINOV2, fetch
from engine.pictures.stored import load_pixels
from engine.progress import silent
from engine.results.figures import Figures, load_figures
from engine.runs.launch import start_run
from engine.runs.recipes import RunRequest
from engine.runs.records import get_run

FILMS_LOOKED_AT, STEPS, PHOTOS, LARGE_FILMS = 400, 12, 20, 200
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
WITHOUT_BFLOAT16 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def features(data: Path, folder: Path) -> None:
    import timm
    import torch

    from engine.audit.confounds import logistic_scores

    with TemporaryDirectory() as temporary:
        wardlens(Path(temporary), "import", "nih", data / "chest/nih.csv", "--kind", "radiograph")
        workspace = Workspace(Path(temporary))
        with workspace.db.read() as session:
            examples = current_examples(session, 1)[0][::3][:FILMS_LOOKED_AT]
        store, ours, plain = FeatureStore(workspace), [], []
        store.load_network(silent)
        source = {"file": str(fetch(DINOV2, folder, silent))}
        network = timm.create_model(
            DINOV2.name, True, pretrained_cfg_overlay=source, img_size=224
        ).eval()

        def plain_loop() -> None:
            for start in range(0, len(examples), 16):
                films = [
                    load_pixels(workspace, e.picture_file) for e in examples[start : start + 16]
                ]
                batch = torch.tensor(np.stack([film_views(film, 224)[0] for film in films])) / 255
                with torch.inference_mode():
                    plain.append(
                        network(
                            ((batch - torch.tensor(MEAN)) / torch.tensor(SPREAD)).permute(
                                0, 3, 1, 2
                            )
                        )
                    )

        baseline = timed(plain_loop)
        seconds = timed(lambda: ours.append(store.of([e.region for e in examples], silent).vectors))
    labels = np.unique([example.class_id for example in examples], return_inverse=True)[1]
    groups = np.array([example.group_id for example in examples])
    aurocs = [
        giveaway(logistic_scores(each, labels, groups), labels, groups).auroc.value
        for each in (ours[0], torch.cat(plain).numpy())
    ]
    print(
        f"Features of {len(examples)} films: {seconds:.1f} s against {baseline:.1f} s, "
        f"{baseline / seconds:.2f} times as fast. AUROC {aurocs[0]:.3f} against {aurocs[1]:.3f}"
    )


def step(data: Path, folder: Path) -> None:
    import torch

    from engine.imbalance.base import BATCH, Base, fine_tune
    from engine.networks.backbone import timm_network
    from engine.networks.hardware import Accelerated

    weights, rng = CONVOLUTIONAL["resnet18"], np.random.default_rng(0)
    file, loss = fetch(weights, folder, silent), torch.nn.functional.cross_entropy
    films = rng.integers(0, 255, (STEPS * BATCH, 224, 224), dtype=np.uint8)
    labels, moments = np.arange(len(films)) % 2, []
    plain = torch.nn.Sequential(timm_network(weights, file), torch.nn.Linear(512, 2))
    optimiser = torch.optim.Adam(plain.parameters())

    def plain_step() -> None:
        inputs = (torch.tensor(films[:BATCH])[:, None] / 255).repeat(1, 3, 1, 1)
        optimiser.zero_grad()
        loss(plain(inputs), torch.tensor(labels[:BATCH])).backward()
        optimiser.step()

    baseline = median(timed(plain_step) for _ in range(STEPS))
    fine_tune(
        Base(Accelerated(timm_network(weights, file)), 512, 2),
        (films, labels),
        (films[:2], labels[:2]),
        loss,
        epochs=1,
        patience=1,
        seed=0,
        on_batch=lambda done: moments.append(time.perf_counter()),
        on_epoch=lambda epoch: None,
    )
    seconds = float(np.median(np.diff(moments)))
    print(
        f"A ResNet-18 step: {seconds:.2f} s against {baseline:.2f} s, {baseline / seconds:.2f} "
        "times as fast"
    )


def avx2(data: Path, folder: Path) -> None:
    print("With the instruction set limited to AVX2:", flush=True)
    command = [sys.executable, "-m", "benchmarks.speed", data, folder, "features", "step"]
    subprocess.run(command, env=os.environ | WITHOUT_BFLOAT16, check=True)


def again(data: Path, folder: Path) -> None:
    """From the call behind the button to the figures, with the server's worker running."""
    wardlens(folder, "import", "dental", data / "dental/singles.json", "--kind", "equipment")
    wardlens(folder, "import", "dental", data / "dental/tables.json", "--tables")
    wardlens(folder, "import", "covid", data / "chest/covid.csv", "--kind", "radiograph")
    workspace = Workspace(folder)
    owner = workspace.owner_id

    def train(name: str, request: RunRequest) -> tuple[float, Figures]:
        started = time.perf_counter()
        run = start_run(workspace, find_dataset(workspace, name), request, owner)
        wait_for(workspace, run.job.id, silent)
        figures = load_figures(workspace, get_run(workspace, run.id))
        return time.perf_counter() - started, figures

    with supervised_worker(workspace):
        for name, request in (("dental", RunRequest()), ("covid", RunRequest(positive="covid"))):
            (_, first), times = train(name, request), []
            run, taught = first.run, first.evaluations[-1].judgements
            for shift in (1, 0, 1, 0):
                for judged in taught[:: len(taught) // 10][:10]:
                    label = run.classes[(judged.label + shift) % len(run.classes)]
                    set_label(workspace, run.dataset.id, [judged.example.object_id], label, owner)
                    time.sleep(1)
                times.append(train(name, request)[0])
            print(f"Training {name} again after ten label fixes: {median(times):.1f} s")


def imports(data: Path, folder: Path) -> None:
    films = [data / "chest" / name for name in pd.read_csv(data / "chest/covid.csv").file[:1000]]
    with TemporaryDirectory() as temporary:
        scratch, photo = Path(temporary), Image.open(data / "files/phone/HMD_Nokia_8.3_5G.jpg")
        pixels, photos = (
            np.asarray(photo.resize((4624, 3468))),
            [scratch / f"{n}.jpg" for n in range(3 * PHOTOS)],
        )
        for number, path in enumerate(photos):
            Image.fromarray(np.roll(pixels, 16 * number, axis=1)).save(path, quality=90)
        large = [scratch / f"film {n}.jpg" for n in range(LARGE_FILMS)]
        for film, path in zip(films, large, strict=False):
            Image.open(film).resize((2048, 2048)).save(path, quality=90)
        for number, (what, kind, paths) in enumerate(
            [
                ("films of 320 px", "radiograph", films),
                ("films of 2,048 px", "radiograph", large),
                (f"photos of {pixels.size / 3e6:.0f} MP", "equipment", photos[:PHOTOS]),
                (f"photos of {pixels.size / 3e6:.0f} MP", "equipment", photos),
            ]
        ):
            baseline = median(timed(partial(bare_import, paths)) for _ in range(3))
            arguments = (
                "import",
                "set",
                "--kind",
                kind,
                "--no-suggest-masks",
                "--no-folder-classes",
            )
            _, start_up = wardlens(scratch / f"one {number}", *arguments, paths[0])
            with peak_megabytes() as peak:
                _, seconds = wardlens(scratch / f"all {number}", *arguments, *paths)
            print(
                f"Importing {len(paths):,} {what}: {seconds - start_up:.1f} s against "
                f"{baseline:.1f} s, {(seconds - start_up) / baseline:.2f} times as long, after "
                f"{start_up:.1f} s to start. {peak[0]:.0f} MB"
            )


def bare_import(paths: Sequence[Path]) -> None:
    for path in paths:
        image = Image.open(io.BytesIO(path.read_bytes()))
        hashlib.sha256(image.tobytes())
        image.thumbnail((320, 320))
        image.save(io.BytesIO(), "JPEG", quality=88)


def start(data: Path, folder: Path) -> None:
    helps = [
        timed(lambda: subprocess.run([WARDLENS, "--help"], capture_output=True)) for _ in range(5)
    ]
    starts = []
    for _ in range(3):
        with served(folder) as site:
            starts.append(site.seconds_to_start)
    print(
        f"wardlens --help: {median(helps):.2f} s. From serve to a usable page: "
        f"{median(starts):.1f} s"
    )


PARTS = (features, step, avx2, again, imports, start)

if __name__ == "__main__":
    if not os.environ.items() >= (AS_A_JOB := SHARE_THE_PROCESSOR | KEEP_MEMORY).items():
        sys.exit(subprocess.run(sys.orig_argv, env=os.environ | AS_A_JOB).returncode)
    data_folder, workspace_folder, *wanted = sys.argv[1:]
    for part in PARTS:
        if part.__name__ in wanted or not wanted:
            part(Path(data_folder), Path(workspace_folder))
