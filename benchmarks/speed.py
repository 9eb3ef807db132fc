"""`python -m benchmarks.speed DATA WORKSPACE [PART...]`: each time beside its baseline."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import TypeVar
from unittest.mock import patch

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.browser import served
from benchmarks.command import WARDLENS, timed, wardlens
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.progress import silent
from engine.datasets.curation.snapshots import current_examples
from engine.datasets.pictures.stored import load_pixels
from engine.ml.arrays import Floats, Ints, Pixels
from engine.ml.evaluation.confounding import giveaway
from engine.ml.masks.crops import film_views
from engine.ml.masks.film_specs import ZONES
from engine.ml.networks.registry import FINE_TUNED, FROZEN
from engine.ml.networks.weights import fetch
from engine.platform.jobs.processes import KEEP_MEMORY, SHARE_THE_PROCESSOR
from engine.training.features import FeatureStore

FILMS_LOOKED_AT, STEPS = 400, 25
LARGE_SIDE = 2048
DINOV2, RESNET = FROZEN["dinov2-small"], FINE_TUNED["resnet18"]
AS_A_JOB = SHARE_THE_PROCESSOR | KEEP_MEMORY
Result = TypeVar("Result")
WITHOUT_BFLOAT16 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def in_plain_process(work: Callable[..., Result], *arguments: object) -> Result:
    """A baseline gets none of the settings with which Wardlens starts its jobs."""
    plain = {name: value for name, value in os.environ.items() if name not in AS_A_JOB}
    with patch.dict(os.environ, plain, clear=True), get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def plain_features(root: Path, files: list[str], weights: Path) -> tuple[float, Floats]:
    import timm
    import torch

    from engine.ml.networks.inputs import as_inputs

    workspace, source, vectors = Workspace(root), {"file": str(weights)}, []
    network = timm.create_model(DINOV2.name, True, pretrained_cfg_overlay=source, img_size=224)
    network.eval()
    started = time.perf_counter()
    for batch in in_batches(files, 16):
        films = [film_views(load_pixels(workspace, file), 224)[0] for file in batch]
        with torch.inference_mode():
            vectors.append(network(as_inputs(np.stack(films), DINOV2)))
    return time.perf_counter() - started, torch.cat(vectors).numpy()


def features(data: Path, folder: Path) -> None:
    films = pd.read_csv(data / "chest/nih.csv")[::3]
    compare_features(data, folder, films[:FILMS_LOOKED_AT], None)
    compare_features(data, folder, films[::3], LARGE_SIDE)


def compare_features(data: Path, folder: Path, films: pd.DataFrame, side: int | None) -> None:
    from engine.analysis.audit.confounds import logistic_scores

    with TemporaryDirectory() as temporary:
        sheet, root = Path(temporary) / "films.csv", Path(temporary) / "workspace"
        for name in films.file:
            (copy := sheet.parent / name).parent.mkdir(parents=True, exist_ok=True)
            if side:
                Image.open(data / "chest" / name).resize((side, side)).save(copy, quality=90)
            else:
                shutil.copyfile(data / "chest" / name, copy)
        films.to_csv(sheet, index=False)
        wardlens(root, "import", "nih", sheet, "--kind", "radiograph")
        store = FeatureStore(Workspace(root))
        with store.workspace.db.read() as session:
            examples, _ = current_examples(session, 1)
        files, weights = [e.picture_file for e in examples], fetch(DINOV2, folder, silent)
        baseline, plain = in_plain_process(plain_features, root, files, weights)
        store.prepare([ZONES], silent)
        started = time.perf_counter()
        ours = store.of([example.region for example in examples], silent).vectors
        seconds = time.perf_counter() - started
    labels = np.unique([example.class_id for example in examples], return_inverse=True)[1]
    groups = np.array([example.group_id for example in examples])
    aurocs = [
        giveaway(logistic_scores(each, labels, groups), labels, groups).auroc.value
        for each in (ours, plain)
    ]
    print(
        f"Features of {len(examples)} films of {side or 320} px: {seconds:.1f} s against "
        f"{baseline:.1f} s, {baseline / seconds:.2f} times as fast. AUROC {aurocs[0]:.3f} against "
        f"{aurocs[1]:.3f}"
    )


def plain_step(file: Path, films: Pixels, labels: Ints) -> float:
    import torch

    from engine.ml.networks.backbone import timm_network

    network = torch.nn.Sequential(timm_network(RESNET, file), torch.nn.Linear(512, 2))
    optimiser = torch.optim.Adam(network.parameters())

    def once() -> None:
        inputs = (torch.tensor(films)[:, None] / 255).repeat(1, 3, 1, 1)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(inputs), torch.tensor(labels)).backward()
        optimiser.step()

    return median(timed(once) for _ in range(STEPS))


def step(data: Path, folder: Path) -> None:
    import torch

    from engine.ml.imbalance.base import BATCH, Base, fine_tune
    from engine.ml.networks.backbone import Encoder, timm_network

    file, moments = fetch(RESNET, folder, silent), []
    films = np.random.default_rng(0).integers(0, 255, (STEPS * BATCH, 224, 224), dtype=np.uint8)
    labels = np.arange(len(films)) % 2
    baseline = in_plain_process(plain_step, file, films[:BATCH], labels[:BATCH])
    tuned = plain_step(file, films[:BATCH], labels[:BATCH])
    fine_tune(
        Base(Encoder(RESNET, timm_network(RESNET, file)), 2),
        (films, labels),
        (films[:2], labels[:2]),
        torch.nn.functional.cross_entropy,
        epochs=1,
        patience=1,
        seed=0,
        on_batch=lambda done: moments.append(time.perf_counter()),
        on_epoch=lambda epoch: None,
    )
    seconds = float(np.median(np.diff(moments)))
    print(
        f"A ResNet-18 step: {seconds:.2f} s against {baseline:.2f} s, {baseline / seconds:.2f} "
        f"times as fast. With a job's settings the plain loop takes {tuned:.2f} s"
    )


def avx2(data: Path, folder: Path) -> None:
    print("With the instruction set limited to AVX2:", flush=True)
    command = [sys.executable, "-m", "benchmarks.speed", str(data), str(folder), "features", "step"]
    subprocess.run(command, env=os.environ | WITHOUT_BFLOAT16, check=True)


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


PARTS = (features, step, avx2, start)

if __name__ == "__main__":
    if not os.environ.items() >= AS_A_JOB.items():
        sys.exit(subprocess.run(sys.orig_argv, env=os.environ | AS_A_JOB).returncode)
    data_folder, workspace_folder, *wanted = sys.argv[1:]
    for part in PARTS:
        if part.__name__ in wanted or not wanted:
            part(Path(data_folder), Path(workspace_folder))
