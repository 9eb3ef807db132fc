"""`python -m benchmarks.equipment DATA WORKSPACE [PART...]`: the equipment recipes.

The parts are the functions in PARTS. They share the workspace, which should start empty.
"""

import sys
import time
from pathlib import Path

from benchmarks.command import wardlens
from db.workspace import Workspace
from engine.basics.progress import silent
from engine.datasets.curation.datasets import find_dataset
from engine.ml.checkpoints.store import NO_CHECKPOINTS
from engine.platform.jobs import queue
from engine.training.job import prepare_training
from engine.training.launch import start_run
from engine.training.methods.paper import Paper
from engine.training.recipes import RunRequest

DENTAL_8 = (
    "dental_mirror,bone_rongeur,raspatory,scalpel_handle,root_elevator,retractor_a,scissors,"
    "towel_clamp"
)
TASKS = {"Dental-18": (), "Dental-8": ("--classes", DENTAL_8)}
BRIEF_PAPER = [f"--set={s}" for s in ("epochs=2", "episodes=15", "folds=3", "raw_photos=false")]


def imported(workspace: Path, data: Path, name: str) -> str:
    for listing, option in (("singles.json", "--kind=equipment"), ("tables.json", "--tables")):
        wardlens(workspace, "import", name, data / name / listing, option, "--no-suggest-masks")
    return name


def train(workspace: Path, title: str, *arguments: object) -> None:
    run, seconds = wardlens(workspace, "train", *arguments)
    report = wardlens(workspace, "report", run["run"])[0]
    tables, singles = report["splits"]["table"], report["splits"]["out_of_fold"]
    folds, trust = tables["over_folds"]["accuracy"], tables["verdicts"]
    print(
        f"{title}: singles {singles['accuracy']:.1%}; {tables['count']} on tables, median of "
        f"folds {folds['median']:.1%} (IQR {folds['lower_quartile']:.1%} to "
        f"{folds['upper_quartile']:.1%}), final {tables['accuracy']:.1%}; {trust['confident']} "
        f"confident, {trust['confidently_wrong']} of them wrong, {trust['unknown']} unknown; "
        f"{run['features_extracted']} extracted, {seconds:.0f} s"
    )
    if raw := report["raw_photos"]:
        print(
            f"  raw photos: folds {[round(raw[str(n)]['accuracy'], 3) for n in range(1, 6)]}, "
            f"final {raw['final']}"
        )


def frozen(workspace: Path, data: Path) -> None:
    """Dental-8 comes second, so its features are cached, as are `quick`'s for `thorough`."""
    dataset = imported(workspace, data, "dental")
    for recipe in ("quick", "thorough"):
        for task, options in TASKS.items():
            train(workspace, f"{task}, {recipe}", dataset, "--recipe", recipe, *options)


def paper(workspace: Path, data: Path) -> None:
    dataset = imported(workspace, data, "dental")
    train(workspace, "Dental-8, paper", dataset, "--recipe=paper", *BRIEF_PAPER, *TASKS["Dental-8"])


def full_fold(workspace: Path, data: Path) -> None:
    """Fold 1 of Dental-18 at the paper's whole length, in this process."""
    opened = Workspace(workspace)
    request = RunRequest("paper", settings={"raw_photos": False})
    run = start_run(
        opened, find_dataset(opened, imported(workspace, data, "dental")), request, opened.owner_id
    )
    queue.cancel(opened, run.job.id)
    training, _ = prepare_training(opened, run, silent, lambda model: NO_CHECKPOINTS)
    started, used = time.perf_counter(), time.process_time()
    predictions = Paper().prepare(training, silent).fit(1, lambda done: None).main
    rows = training.eval_rows(1)
    right, held_out = predictions.predicted == training.labels[rows], training.folds[rows] == 1
    print(
        f"Dental-18, paper, fold 1 at full length: {right[held_out].mean():.1%} of "
        f"{held_out.sum()} singles, {right[~held_out].mean():.1%} of {(~held_out).sum()} on "
        f"tables, {time.perf_counter() - started:.0f} s, {time.process_time() - used:.0f} s of "
        "processor time"
    )


def shapes(workspace: Path, data: Path) -> None:
    print(wardlens(workspace, "shapes", imported(workspace, data, "dental"), "--epochs", 0)[0])


def surgical(workspace: Path, data: Path) -> None:
    """Test data, with boxes only: score a finished recipe on it, and choose nothing by it."""
    dataset = imported(workspace, data, "surgical")
    train(workspace, "Surgical, quick", dataset)
    train(
        workspace,
        "Surgical, thorough",
        dataset,
        "--recipe",
        "thorough",
        "--set",
        "raw_photos=false",
    )


PARTS = {part.__name__: part for part in (frozen, paper, full_fold, shapes, surgical)}

if __name__ == "__main__":
    for name in sys.argv[3:] or PARTS:
        PARTS[name](Path(sys.argv[2]), Path(sys.argv[1]))
