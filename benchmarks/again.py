"""`python -m benchmarks.again DATA WORKSPACE`: ten label fixes to new results, on `covid.csv`.

Each time runs from the call behind the button to the figures, with the server's worker running.
The first run includes the features only if the workspace has none of them yet.
"""

import sys
import time
from pathlib import Path
from statistics import median

from benchmarks.command import wardlens
from db.workspace import Workspace
from engine.analysis.results.metrics import load_metrics
from engine.analysis.results.summary import summarise
from engine.basics.progress import silent
from engine.datasets.curation.datasets import Dataset, find_dataset
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.snapshots import current_examples
from engine.operations.jobs.supervisor import supervised_worker, wait_for
from engine.training.launch import start_run
from engine.training.recipes import RunRequest
from engine.training.records import get_run

FIXES, ROUNDS = 10, 4
SECONDS_A_FIX, POLL_SECONDS = 0.5, 0.02


def train(workspace: Workspace, dataset: Dataset, positive: str | None) -> tuple[int, float, float]:
    """Give the run's number, and the seconds to its results and to the end of its rivals."""
    started = time.perf_counter()
    run = start_run(workspace, dataset, RunRequest(positive=positive), workspace.owner_id)
    while run.job.active and not run.has_results:
        time.sleep(POLL_SECONDS)
        run = get_run(workspace, run.id)
    metrics = load_metrics(workspace, run)
    summarise(metrics, metrics.evaluations[0])
    shown = time.perf_counter() - started
    wait_for(workspace, run.job.id, silent)
    return run.id, shown, time.perf_counter() - started


def fix_labels(workspace: Workspace, dataset: Dataset, other: dict[int, str]) -> None:
    """Give ten films the other class. Doing it twice restores them."""
    with workspace.db.read() as session:
        films, _ = current_examples(session, dataset.id)
    for film in films[:: len(films) // FIXES][:FIXES]:
        set_label(workspace, dataset.id, [film.object_id], other[film.class_id], workspace.owner_id)
        time.sleep(SECONDS_A_FIX)


def main(data: Path, folder: Path) -> None:
    wardlens(folder, "import", "covid", data / "chest/covid.csv", "--kind", "radiograph")
    workspace, times = Workspace(folder), []
    dataset = find_dataset(workspace, "covid")
    with supervised_worker(workspace):
        run_id, first, whole = train(workspace, dataset, "covid")
        run = get_run(workspace, run_id)
        extracted = (run.job.result or {})["features_extracted"]
        print(f"The first run, with {extracted:,} films' features to extract: {first:.1f} s")
        print(f"  With the methods to compare with: {whole:.1f} s", flush=True)
        for _ in range(ROUNDS):
            fix_labels(workspace, dataset, dict(zip(run.class_ids, run.classes[::-1], strict=True)))
            times.append(train(workspace, dataset, "covid")[1:])
    again, whole = map(median, zip(*times, strict=True))
    each = ", ".join(f"{shown:.2f}" for shown, _ in times)
    print(f"After ten fixes: {again:.2f} s ({each})")
    print(f"  The first run took {first / again:.1f} times as long")
    print(f"  With the methods to compare with: {whole:.1f} s")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
