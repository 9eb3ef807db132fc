"""The names that images had at import."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.tables import ImportedFile
from db.words import Outcome
from db.workspace import Workspace
from engine.basics.batches import in_batches


def file_names(workspace: Workspace, image_ids: Collection[int]) -> dict[int, str]:
    with workspace.db.read() as session:
        return names_of(session, image_ids)


def names_of(session: Session, image_ids: Collection[int]) -> dict[int, str]:
    """Look up names at import. They may identify patients: keep them from logs and downloads."""
    query = select(ImportedFile.image_id, ImportedFile.name).filter_by(outcome=Outcome.ADDED)
    return {
        image_id: name
        for some in in_batches(image_ids)
        for image_id, name in session.execute(query.where(ImportedFile.image_id.in_(some)))
        if image_id is not None
    }
