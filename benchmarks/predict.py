"""`python -m benchmarks.predict DATA WORKSPACE [ROUNDS]`: 300 films, beside a plain script.

Each time is that of a whole process, from its start to its end. A later run reuses the models.
"""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd

import wardlens
from benchmarks.command import WARDLENS, timed
from engine.basics.progress import silent
from engine.ml.networks.registry import DEFAULT_BACKBONE, FROZEN
from engine.ml.networks.weights import fetch

FILMS = 300
PLAIN = "The plain script"
FROM_PYTHON = "import sys, wardlens; wardlens.open(sys.argv[1]).run('covid').predict(sys.argv[2])"


def train(data: Path, folder: Path) -> None:
    with wardlens.open(folder) as workspace:
        present = set(workspace.datasets().name)
        for name, sheet in (("covid", "chest/covid.csv"), ("findings", "findings/labels.csv")):
            if name not in present:
                (dataset := workspace.dataset(name, "radiograph")).add(data / sheet)
                dataset.train(positive="covid" if name == "covid" else None)


def commands(folder: Path, scratch: Path, films: Path) -> dict[str, Sequence[str | Path]]:
    """Name each way to classify the films, the baseline first."""
    model, elsewhere = scratch / "model.wardlens", scratch / "elsewhere"
    with wardlens.open(folder) as home, wardlens.open(elsewhere) as other:
        home.run("covid").export(model)
        other.load_model(model)
        weights = fetch(FROZEN[DEFAULT_BACKBONE], home.store.models_folder, silent)
    return {
        PLAIN: [sys.executable, "-P", Path(__file__).with_name("plain_predict.py"), weights, films],
        "The command": [WARDLENS, "--workspace", folder, "predict", "covid", films],
        "From Python": [sys.executable, "-c", FROM_PYTHON, folder, films],
        "A model of findings": [WARDLENS, "--workspace", folder, "predict", "findings", films],
        "An exported model": [WARDLENS, "--workspace", elsewhere, "predict", "covid", films],
    }


def main(data: Path, folder: Path, rounds: int) -> None:
    train(data, folder)
    with TemporaryDirectory() as scratch:
        (films := Path(scratch, "films")).mkdir()
        for name in pd.read_csv(data / "chest/nih.csv").file[:FILMS]:
            shutil.copy(data / "chest" / name, films)
        ways = commands(folder, Path(scratch), films)
        seconds: dict[str, list[float]] = {way: [] for way in ways}
        for _ in range(rounds):  # in turn, so that a slow minute weighs on all alike
            for way, command in ways.items():
                run = partial(subprocess.run, command, capture_output=True, check=True)
                seconds[way].append(timed(run))
    for way, times in seconds.items():
        ratio = median(seconds[PLAIN]) / median(times)
        print(f"{way}: {median(times):.1f} s for {FILMS} films, {ratio:.2f} times as fast")


if __name__ == "__main__":
    data_folder, workspace_folder, *more = sys.argv[1:]
    main(Path(data_folder), Path(workspace_folder), int(more[0]) if more else 3)
