"""Adds a photo that was just recognised to the dataset, to be corrected and to teach."""

from collections.abc import Sequence

from sqlalchemy import select

from db.errors import UserError
from db.tables import Image, ImportedFile, Object
from db.words import Author, Role, Search
from db.workspace import Workspace
from engine.basics.progress import silent
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.objects import suggested_columns
from engine.datasets.intake.entries import Entry
from engine.datasets.intake.importer import begin_import, carry_out
from engine.datasets.intake.plan import ImportOptions, Plan
from engine.datasets.intake.sources.files import InputFile
from engine.ml.segmenters.contract import Proposal


def keep_photo(
    workspace: Workspace, dataset: Dataset, file: InputFile, found: Sequence[Proposal], user_id: int
) -> int:
    """Import a photo with the outlines `found` as suggestions, unlabelled. Returns its id."""
    is_table = dataset.traits.has_tables
    with workspace.db.write() as session:
        options = ImportOptions(tables=is_table, role=Role.TEACH, suggest_masks=False)
        import_id = begin_import(session, dataset, options, user_id).id
    report = carry_out(workspace, import_id, Plan([Entry(file, is_table=is_table)]), silent)
    if not report.added:
        raise UserError(
            report.skipped[0].reason if report.skipped else "It is in the dataset already."
        )
    with workspace.db.write() as session:
        image = session.scalars(
            select(Image).join(ImportedFile).where(ImportedFile.import_id == import_id)
        ).one()
        if is_table:
            image.search = Search.FOUND if found else Search.FAILED
        recorder = Recorder(session, dataset.id, user_id, "suggest mask", Author.MODEL)
        for proposal in found:
            recorder.create(
                Object(
                    image_id=image.id,
                    **suggested_columns(session, proposal.mask, proposal.confidence),
                )
            )
        return image.id
