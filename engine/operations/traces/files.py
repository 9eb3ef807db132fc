"""The steps that clear the workspace's folders. Each can be done again without harm."""

import os
import shutil
from collections.abc import Collection, Iterator
from fnmatch import fnmatch

from db.store import DRAFT
from db.workspace import BEFORE_MIGRATIONS, Workspace
from engine.basics.wording import listed
from engine.datasets.pictures.orphan_files import makers_at_work
from engine.operations.backups import clear_unfinished, is_backup
from engine.platform.jobs import queue


def clear_scratch(workspace: Workspace) -> None:
    """Remove the uploads and checkpoints that belong to no waiting or running job."""
    folders = list(queue.scratch_folder(workspace, "").glob("*"))
    in_use = {job.key for job in queue.active(workspace)}
    for folder in folders:
        if folder.name not in in_use:
            shutil.rmtree(folder, ignore_errors=True)


def clear_drafts(workspace: Workspace) -> None:
    """Remove the pictures and thumbnails that a killed process had begun to write."""
    for folder in () if makers_at_work(workspace) else ("images", "thumbnails"):
        for draft in workspace.root.glob(f"{folder}/*/*{DRAFT}"):
            draft.unlink(missing_ok=True)


def clear_copies(workspace: Workspace) -> None:
    """Remove the database as it was before a migration, and what a killed backup left."""
    clear_unfinished(workspace)
    for path in (workspace.root / BEFORE_MIGRATIONS).glob("format-*"):
        path.unlink()


def clear_logs(workspace: Workspace) -> None:
    """Empty the logs. No name is logged on purpose, but a fault's message can quote one."""
    for path in workspace.root.glob("logs/*.log"):
        os.truncate(path, 0)  # other processes have it open


def clear_unlisted(workspace: Workspace, patterns: Collection[str]) -> Iterator[str]:
    """Remove the backups that were put into the workspace, and name any other foreign file."""
    removed, foreign = [], []
    for entry in workspace.root.iterdir():
        if entry.name != BEFORE_MIGRATIONS and any(fnmatch(entry.name, p) for p in patterns):
            continue
        for path in filter(os.path.isfile, [entry, *entry.rglob("*")]):
            name = path.relative_to(workspace.root).as_posix()
            if path.suffix == DRAFT or is_backup(path):
                path.unlink()
                removed.append(name)
            else:
                foreign.append(name)
    if removed:
        yield f"Backups inside the workspace were removed: {listed(removed)}. Make a new one."
    if foreign:
        yield f"The workspace holds files that are not Wardlens's: {listed(foreign)}. Look at them."
