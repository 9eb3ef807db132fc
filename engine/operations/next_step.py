"""What to do next with a dataset."""

from enum import Enum, auto

from db.words import JobKind, JobState
from db.workspace import Workspace
from engine.basics.wording import counted
from engine.datasets.curation.datasets import Contents, Dataset
from engine.platform.jobs import queue
from engine.training.records import list_runs


class Step(Enum):
    IMPORT = auto()
    LABEL = auto()
    CHECK = auto()
    TRAIN = auto()
    WAIT = auto()
    READ = auto()
    USE = auto()


def next_step(workspace: Workspace, dataset: Dataset, contents: Contents) -> tuple[Step, str]:
    """Suggest what to do next with a dataset, and say why."""
    runs = list_runs(workspace, dataset)
    if not contents.images:
        if any(run.provenance for run in runs):
            return Step.USE, "It has a model from another workspace. Next: try it."
        return Step.IMPORT, f"Next: import some {dataset.image_noun}s."
    kept = (run for run in runs if run.is_finished or run.job.state is not JobState.CANCELLED)
    latest = next((run for run in kept if not run.provenance), None)
    if latest is None:
        if waiting := contents.objects - contents.labelled:
            return Step.LABEL, f"Next: label {counted(waiting, dataset.object_noun)}."
        if not contents.objects:
            return Step.LABEL, "Next: mark the items on the photos."
        if queue.latest(workspace, JobKind.AUDIT, dataset.id) is None:
            return Step.CHECK, "Next: check the dataset for what could make a score untrue."
        return Step.TRAIN, "Next: train a model."
    if latest.is_finished:
        done = "Outside scores are in" if latest.is_outside else "A model is trained"
        return Step.READ, f"{done}. Next: see where it is right and where it is wrong."
    if latest.job.active:
        return Step.WAIT, "A model is training in the background."
    return Step.TRAIN, "The last training failed. The Train page says why."
