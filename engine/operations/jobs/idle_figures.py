"""Works ahead of the pages on large datasets, whenever a worker has nothing else to do.

A run's own job stores its figures. This is for all else: outside scores, a large import, and what
is missing after an update, a restore or an erasure.
"""

from pathlib import Path

from sqlalchemy import func, select

from db.tables import Edit, Image, Run
from db.workspace import ERASURES, Workspace
from engine.basics.progress import silent
from engine.operations.jobs.idle_search import idle_child, is_idle
from engine.platform.derived import FEW

RUNS_A_DATASET = 2  # the newest, with which the pages open


class IdleFigures:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._done_for: object = None

    def catch_up(self) -> None:
        """Start a child of the lowest priority, if much has changed since the last."""
        with self._workspace.db.read() as session:
            images, edits, runs = (
                session.scalar(select(func.max(table.id))) or 0 for table in (Image, Edit, Run)
            )
        state = self._workspace.setting(ERASURES), edits // FEW, runs
        if images > FEW and state != self._done_for and is_idle(self._workspace):
            self._done_for = state  # even if it fails: a page then does it, and says why it cannot
            with idle_child("figures") as child:
                child.call(work_ahead_everywhere, self._workspace.root)


def work_ahead_everywhere(root: Path) -> None:
    from engine.analysis.ahead import work_ahead  # only in the child, as these are slow to load
    from engine.datasets.curation.catalogue import Flag, catalogue_of
    from engine.datasets.curation.datasets import list_datasets
    from engine.training.records import each_finding, list_runs

    workspace = Workspace(root)
    for dataset in list_datasets(workspace):
        if catalogue_of(workspace, dataset.id).count(Flag.LABELLED) > FEW:
            runs = [run for run in list_runs(workspace, dataset) if run.has_results]
            for run in runs[:RUNS_A_DATASET]:
                for part in each_finding(workspace, run):
                    work_ahead(workspace, part, silent)
