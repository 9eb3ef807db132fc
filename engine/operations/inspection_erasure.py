"""Erasing an inspection or its photos, as when a patient was caught in the picture."""

from db.words import ERASE, EventKind, UserRole
from db.workspace import Workspace
from engine.basics.wording import counted
from engine.datasets.pictures.orphan_files import marking
from engine.inference.inspections.deleting import blank_photos, changing_photos, release_pictures
from engine.operations.erasure import finish_erasure, note_erasure
from engine.platform.people.events import note


def erase_inspection(
    workspace: Workspace, key: str, user_id: int, *, photos_only: bool = False
) -> list[str]:
    """Erase an inspection with its notes, or only its photos, and say where they may still be."""
    workspace.db.require(UserRole.ADMINISTRATOR)
    changing = changing_photos(workspace, key, UserRole.ADMINISTRATOR)
    with marking(workspace) as mark, changing as (session, row):
        digests = blank_photos(row.photos)
        if not photos_only:
            session.delete(row)
        copies = release_pictures(workspace, session, digests, mark)
        what = f"Erased {'the photos of ' if photos_only else ''}inspection {row.id}"
        note(session, EventKind.INSPECTION, user_id, what, row.dataset_id)
        note_erasure(session, [row.dataset_id], user_id, ERASE)
    said = [f"{what}. Backups and downloads that were made before now may still hold it."]
    if copies:
        said.append(
            f"The pixels of {counted(copies, 'photo')} stay, because a dataset or another "
            "inspection has a copy: erase that too."
        )
    return [*said, *finish_erasure(workspace)]
