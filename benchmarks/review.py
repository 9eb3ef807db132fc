"""`python -m benchmarks.review DATA WORKSPACE`: the doubt queue, and false differences."""

import sys
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.command import wardlens
from db.words import Role
from db.workspace import Workspace
from engine.analysis.comparing.runs import compare_runs
from engine.analysis.results.metrics import RunMetrics, load_metrics
from engine.analysis.review.queues import doubt_queue
from engine.datasets.curation.labels import set_label
from engine.training.records import get_run

FLIPPED, LOOKED_AT, TRIALS, SEEDS = 0.05, 0.1, 5, 10


def trained(workspace: Workspace, *arguments: object) -> RunMetrics:
    run, _ = wardlens(workspace.root, "train", *arguments)
    return load_metrics(workspace, get_run(workspace, run["run"]))


def flips(workspace: Workspace) -> None:
    clean = trained(workspace, "dental")
    run, singles = clean.run, clean.evaluations[-1].predictions

    def label(object_id: int, place: int) -> None:
        name = run.classes[place % len(run.classes)]
        set_label(workspace, run.dataset.id, [object_id], name, workspace.owner_id)

    for trial in range(TRIALS):
        rng = np.random.default_rng(trial)
        chosen = rng.choice(len(singles), round(FLIPPED * len(singles)), replace=False)
        flipped = {each.example.object_id: each.label for each in singles[chosen]}
        for object_id, place in flipped.items():
            label(object_id, place + int(rng.integers(1, len(run.classes))))
        first = doubt_queue(trained(workspace, "dental"))[: int(LOOKED_AT * len(singles))]
        found = sum(prediction.example.object_id in flipped for prediction in first)
        print(f"Trial {trial}: {found} of {len(flipped)} flips among the first {len(first)} doubts")
        for object_id, place in flipped.items():
            label(object_id, place)


def false_differences(workspace: Workspace, *arguments: str) -> None:
    runs = [trained(workspace, *arguments, "--seed", seed) for seed in range(SEEDS)]
    comparisons = [compare_runs(pair, Role.TEACH) for pair in combinations(runs, 2)]
    called = sum(c.pairs[0].differences[c.deciding_figure].beyond_noise for c in comparisons)
    print(f"{arguments[0]}: {called} of {len(comparisons)} pairs of seeds are called different")


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    wardlens(folder, "import", "dental", data / "dental/singles.json", "--kind", "equipment")
    wardlens(folder, "import", "covid", data / "chest/covid.csv", "--kind", "radiograph")
    flips(Workspace(folder))
    false_differences(Workspace(folder), "dental")
    false_differences(Workspace(folder), "covid", "--positive", "covid")
