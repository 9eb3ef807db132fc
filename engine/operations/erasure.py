"""Erasure: the one thing that cannot be undone, and that reaches into finished runs.

It walks the list in `traces/places.py`: the tables in one transaction, and then the files. A blank
row stays for each image and object, so that the figures of finished runs still add up.
"""

import time
from collections.abc import Callable, Collection, Iterator

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from db.compacting import compact
from db.errors import UserError
from db.tables import Action, Job, Setting
from db.words import ERASE, Author, JobKind, JobState, UserRole
from db.workspace import ERASURES, Workspace
from engine.basics.wording import counted
from engine.datasets import uploads
from engine.datasets.curation.bin import Bin, read_bin
from engine.datasets.curation.patients import Patient, find_patient, read_patient
from engine.datasets.pictures.orphan_files import makers_at_work, marking
from engine.datasets.pictures.storing import forget_derived
from engine.operations.backups import erasing_lock
from engine.operations.traces.files import clear_unlisted
from engine.operations.traces.places import FILES, TABLES
from engine.operations.traces.rows import STOPPED
from engine.operations.traces.target import Target, find_target
from engine.platform.jobs import queue

FINISHED_ERASURES = "finished_erasures"  # the name of a setting
IMPORT_ENDS_SECONDS = 10  # how long a stopped import's process is waited for
IN_USE = "The database was in use, and holds traces until `wardlens check --repair` is run."


def empty_bin(workspace: Workspace, dataset_id: int, expected: Bin, user_id: int) -> list[str]:
    """Erase what the user was shown, and say where it may still be."""

    def find(session: Session) -> tuple[Collection[int], Bin]:
        if read_bin(session, dataset_id) != expected:
            raise UserError("The bin has changed since you looked: look again, and then empty it.")
        return [dataset_id], expected

    return _erase(workspace, find, user_id, lambda job: job.dataset_id == dataset_id)


def erase_patient(workspace: Workspace, expected: Patient, user_id: int) -> list[str]:
    """Erase a patient's images in every dataset, and nothing else that waits in a bin."""

    def find(session: Session) -> tuple[Collection[int], Bin]:
        patient = read_patient(session, expected.code)  # with what a stopped import still added
        return patient.datasets, Bin(patient.image_ids, [], {})

    if workspace.hides_any():
        raise UserError(
            "A patient is erased from every dataset, and one is hidden from you while you read "
            "its films: finish reading, or ask another administrator."
        )
    if find_patient(workspace, expected.code) != expected:
        raise UserError("The patient's images have changed since you looked: look again.")
    return _erase(workspace, find, user_id, lambda job: True) + unended_imports(workspace)


def unended_imports(workspace: Workspace) -> list[str]:
    """Warn of uploads, and of imports that wait or run. Their files cannot be searched."""
    waiting = any(job.kind is JobKind.IMPORT for job in queue.active(workspace))
    unended = waiting or makers_at_work(workspace)
    notes = ["An import has not ended: look again when it has."] if unended else []
    if uploads.all_uploads(workspace):
        notes.append("Uploaded files are waiting, for a day at most, and cannot be searched.")
    return notes


def count_erasures(workspace: Workspace) -> int:
    """Count erasures and black-outs, so that a cache can tell when to forget what it holds."""
    return int(workspace.setting(ERASURES) or 0)


def is_unfinished(workspace: Workspace) -> bool:
    """Whether an erasure has changed the tables, and not yet cleared the files."""
    return workspace.setting(ERASURES) != workspace.setting(FINISHED_ERASURES)


def finish_erasure(workspace: Workspace) -> list[str]:
    """Clear the files, after the commit or after a crash, and say what is worth knowing."""
    workspace = workspace.unrestricted()
    with erasing_lock(workspace):
        if not is_unfinished(workspace):
            return []
        begun = count_erasures(workspace)
        for step in filter(callable, FILES.values()):
            step(workspace)
        notes = list(clear_unlisted(workspace, FILES))
        if not compact(workspace.db):
            return [*notes, IN_USE]
        with workspace.db.write() as session:
            session.merge(Setting(name=FINISHED_ERASURES, value=str(begun)))
    return notes


def note_erasure(session: Session, dataset_ids: Collection[int], user_id: int, verb: str) -> None:
    """Log an erasure or a black-out, which counts as unfinished until `finish_erasure`."""
    session.add_all(
        Action(dataset_id=key, user_id=user_id, author=Author.PERSON, verb=verb)
        for key in dataset_ids
    )
    before = session.get(Setting, ERASURES)
    session.merge(Setting(name=ERASURES, value=str(int(before.value) + 1 if before else 1)))


def require_no_run(session: Session, dataset_ids: Collection[int]) -> None:
    busy = (Job.dataset_id.in_(dataset_ids), Job.kind == JobKind.TRAIN, queue.IS_ACTIVE)
    if session.scalar(select(exists().where(*busy))):
        raise UserError(
            "A run of this dataset still needs its images: let it finish, or cancel it."
        )


def _erase(
    workspace: Workspace,
    find: Callable[[Session], tuple[Collection[int], Bin]],
    user_id: int,
    could_bring_back: Callable[[queue.JobInfo], bool],
) -> list[str]:
    """Erase what `find` returns in its datasets, and stop the imports that could bring it back."""
    workspace.db.require(UserRole.ADMINISTRATOR)
    workspace = workspace.unrestricted()  # pictures and patients are shared between datasets
    with workspace.db.read() as session:  # so that no import is stopped for a refused erasure
        dataset_ids, what = find(session)
        require_no_run(session, dataset_ids)
    # First, so that none becomes an import meanwhile. They belong to no dataset yet.
    removed = uploads.remove_all(workspace) if what.image_ids else 0
    imports = [job for job in queue.active(workspace) if job.kind is JobKind.IMPORT]
    _stop(workspace, stopped := [j for j in imports if what.image_ids and could_bring_back(j)])
    with marking(workspace) as mark, workspace.db.write(UserRole.ADMINISTRATOR) as session:
        dataset_ids, what = find(session)
        require_no_run(session, dataset_ids)
        target = find_target(session, dataset_ids, what)
        for digest, file in target.files.items():
            mark(digest, file)
        forget_derived(workspace, session, target.pictures)
        for steps in TABLES.values():
            for step in () if isinstance(steps, str) else steps:
                step(session, target)
        note_erasure(session, dataset_ids, user_id, ERASE)
    return [*_report(what, target, len(stopped), removed), *finish_erasure(workspace)]


def _stop(workspace: Workspace, imports: list[queue.JobInfo]) -> None:
    for job in imports:
        queue.fail(workspace, job, STOPPED)
    if any(job.state is JobState.RUNNING for job in imports):
        for _ in range(IMPORT_ENDS_SECONDS):
            time.sleep(1)  # its worker notices within a fraction of that
            if not makers_at_work(workspace):
                break


def _report(what: Bin, target: Target, stopped: int, removed: int) -> Iterator[str]:
    yield f"Erased {what.description}. Finished runs keep their figures, with no image or name."
    if target.copies:
        yield (
            f"The pixels of {counted(target.copies, 'image')} stay, because a copy is still in a "
            "dataset: delete that too."
        )
    for names in target.names.values():
        for name in names.renamed:
            yield f'A class that was named after them labels other images too, and is now "{name}".'
        for name in names.kept:
            yield f'The class "{name}" came with them, and stays because it mostly labels others.'
    if stopped:
        yield (
            f"Stopped {counted(stopped, 'import')} that could have brought them back: those "
            "files must be chosen again."
        )
    if removed:
        yield (
            f"Removed {counted(removed, 'upload')} that could have held them: those files must be "
            "chosen again."
        )
    if target.since:
        yield (
            "Wardlens cannot reach the original files, or any backup, export or copy of the "
            f"workspace made since {target.since.astimezone():%d %B %Y}. Those may still hold them."
        )
