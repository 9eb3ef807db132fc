"""Searches new images for burned-in text whenever a worker has nothing else to do."""

from collections.abc import Iterator
from contextlib import contextmanager

from db.errors import UserError
from db.tables import Image
from db.workspace import Workspace
from engine.datasets.burned_in.search import find_text_in_file, keep_found, unsearched
from engine.datasets.pictures.orphan_files import makers_at_work
from engine.datasets.pictures.stored import stored_bytes
from engine.platform.jobs import queue
from engine.platform.jobs.priority import run_only_when_idle
from engine.platform.jobs.processes import Child, Crashed, told_to_stop


def search_while_idle(workspace: Workspace, failed: set[str]) -> None:
    """Search one picture after another, until a job or an import wants the processor.

    The networks run in a child of the lowest priority, which never holds the database's lock. A
    picture that cannot be searched joins `failed`, and is left for an export to report.
    """
    if not is_idle(workspace):
        return
    waiting = [each for each in unsearched(workspace, ~Image.deleted) if each.digest not in failed]
    if not waiting:
        return
    with idle_child("text-search") as child:
        for picture in waiting:
            if not is_idle(workspace):
                break
            try:
                data = stored_bytes(workspace, picture.file)
                keep_found(
                    workspace, {picture: child.call(find_text_in_file, data, picture.is_film)}
                )
            except UserError:
                failed.add(picture.digest)
            except Crashed:
                failed.add(picture.digest)
                raise


@contextmanager
def idle_child(role: str) -> Iterator[Child]:
    """Start a child of the lowest priority, which must never take the database's lock."""
    child = Child(role)
    try:
        child.begin(run_only_when_idle)
        yield child
    finally:
        child.stop()


def is_idle(workspace: Workspace) -> bool:
    return not (told_to_stop.is_set() or queue.active(workspace) or makers_at_work(workspace))
