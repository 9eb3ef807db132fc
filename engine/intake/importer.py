"""Carries out an import. Stopped at any moment, it leaves whole images only."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Import, ImportedFile
from db.words import Kind, Outcome
from db.workspace import Workspace
from engine.assist.mask_jobs import queue_search_if_needed
from engine.batches import in_batches
from engine.curation.datasets import Dataset, get_dataset
from engine.curation.history import Recorder
from engine.intake.entries import Entry, Skipped
from engine.intake.plan import ImportOptions, Plan
from engine.intake.prepare import Prepared, prepare
from engine.intake.record import Registrar
from engine.progress import Progress, silent
from engine.wording import counted

# Small enough that someone labelling meanwhile waits a few hundredths of a second at most.
FILES_A_TRANSACTION = 16
DECODERS = min(4, os.cpu_count() or 1)  # each holds one whole picture in memory


@dataclass(frozen=True)
class ImportReport:
    added: int
    duplicates: int
    updated: int
    skipped: list[Skipped]

    @property
    def sentence(self) -> str:
        parts = [f"Added {counted(self.added, 'image')}."]
        if self.updated:
            parts.append(f"Filled in labels or details for {counted(self.updated, 'image')}.")
        if self.duplicates:
            parts.append(f"Already here: {counted(self.duplicates, 'image')}.")
        if self.skipped:
            parts.append(f"Skipped {counted(len(self.skipped), 'file')}.")
        return " ".join(parts)


def import_now(
    workspace: Workspace,
    dataset: Dataset,
    plan: Plan,
    options: ImportOptions,
    user_id: int,
    progress: Progress = silent,
) -> ImportReport:
    """Import in this process, for a caller that waits."""
    with workspace.db.write() as session:
        import_id = begin_import(session, dataset, options, user_id).id
    return carry_out(workspace, import_id, plan, progress)


def begin_import(
    session: Session, dataset: Dataset, options: ImportOptions, user_id: int
) -> Import:
    if options.tables and dataset.kind is Kind.RADIOGRAPH:
        raise UserError(f'"{dataset.name}" holds radiographs, so it cannot take table photos.')
    row = Import(dataset_id=dataset.id, user_id=user_id, options=options.model_dump(mode="json"))
    session.add(row)
    session.flush()
    return row


def carry_out(workspace: Workspace, import_id: int, plan: Plan, progress: Progress) -> ImportReport:
    with workspace.db.read() as session:
        row = session.get_one(Import, import_id)
        dataset = get_dataset(session, row.dataset_id)
    options = ImportOptions.model_validate(row.options)
    role = options.role

    def attempt(entry: Entry) -> Prepared | Skipped:
        try:
            return prepare(workspace, entry, dataset.kind, role)
        except UserError as error:
            return Skipped(entry.file.name, str(error))

    outcomes: Counter[Outcome] = Counter()
    skipped = list(plan.skipped)
    action = None
    with ThreadPoolExecutor(DECODERS) as decoders:
        for number, batch in enumerate(in_batches(plan.entries, FILES_A_TRANSACTION)):
            progress("Importing images", number * FILES_A_TRANSACTION / len(plan.entries))
            files = list(decoders.map(attempt, batch))
            skipped += [file for file in files if isinstance(file, Skipped)]
            with workspace.db.write() as session:
                recorder = Recorder(session, dataset.id, row.user_id, "import")
                # All batches are one action in the history.
                action = recorder.action = action or recorder.action
                registrar = Registrar(recorder, import_id, workspace.images)
                for file in (file for file in files if isinstance(file, Prepared)):
                    try:
                        outcomes[registrar.enter(file, role_was_asked=role is not None)] += 1
                    except UserError as error:
                        skipped.append(Skipped(file.name, str(error)))
    with workspace.db.write() as session:
        session.add_all(
            ImportedFile(import_id=import_id, name=s.file, outcome=Outcome.SKIPPED, reason=s.reason)
            for s in skipped
        )
    if options.suggest_masks:
        queue_search_if_needed(workspace, dataset, row.user_id)
    progress("Importing images", 1)
    return ImportReport(
        outcomes[Outcome.ADDED], outcomes[Outcome.DUPLICATE], outcomes[Outcome.UPDATED], skipped
    )
