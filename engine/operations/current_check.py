"""Gives a dataset check that is up to date, running one if need be."""

from db.workspace import Workspace
from engine.analysis.audit.checks import latest_check, start_check
from engine.analysis.audit.concerns import Check
from engine.basics.progress import Progress
from engine.datasets.curation.datasets import Dataset
from engine.operations.jobs.supervisor import wait_for


def current_check(workspace: Workspace, dataset: Dataset, progress: Progress) -> Check:
    """Return the latest check if nothing has changed since, or else wait for a new one."""
    if (latest := latest_check(workspace, dataset)) and not latest.outdated:
        return latest.check
    return wait_for(workspace, start_check(workspace, dataset), progress).result_as(Check)
