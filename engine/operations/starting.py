"""Starts a page's runs. A large dataset is read in a process of its own, to spare the server."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias, TypeVar

from db.words import UserRole
from db.workspace import Workspace
from engine.datasets.curation.datasets import Dataset, count_contents, get_dataset
from engine.platform.jobs.processes import Child
from engine.training.recipes import RunRequest

MOST_IN_THE_SERVER = 10_000  # labelled objects

Started = TypeVar("Started")
Start: TypeAlias = Callable[[Workspace, Dataset, RunRequest, int], Started]


def is_large(workspace: Workspace, dataset: Dataset) -> bool:
    """Tell whether reading all its objects would hold a page up, and swell the server."""
    return count_contents(workspace, dataset).labelled > MOST_IN_THE_SERVER


def start_from_page(
    start: Start[Started], workspace: Workspace, dataset: Dataset, request: RunRequest, user_id: int
) -> Started:
    """Call `start_run` or `start_grid`, for a user who sees the dataset and may change it."""
    workspace.db.require(UserRole.ANNOTATOR)  # here, as a child may do anything
    with workspace.db.read() as session:
        get_dataset(session, dataset.id)
    if not is_large(workspace, dataset):
        return start(workspace, dataset, request, user_id)
    child = Child("start")
    try:
        return child.call(_start, start, workspace.root, dataset, request, user_id)
    finally:
        child.stop()


def _start(
    start: Start[Started], root: Path, dataset: Dataset, request: RunRequest, user_id: int
) -> Started:
    return start(Workspace(root), dataset, request, user_id)
