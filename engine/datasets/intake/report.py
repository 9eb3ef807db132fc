"""What an import did, read back from its rows."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.tables import Import, ImportedFile
from db.words import Outcome
from engine.basics.wording import counted
from engine.datasets.intake.entries import Remark

REPAIRED = "Its stored copy was missing or damaged, and has been repaired."
ALREADY_HERE = "It is already here"


@dataclass(frozen=True)
class ImportReport:
    added: int
    duplicates: int
    updated: int
    skipped: list[Remark]
    conflicts: list[Remark]
    flagged: list[Remark]
    missing: list[Remark]  # rows and masks without an image
    unlisted: list[str]  # images without a row
    action_id: int | None  # by which to undo it

    @property
    def did_nothing(self) -> bool:
        """Whether no image was added, updated or recognised."""
        is_known = any(remark.reason.startswith(ALREADY_HERE) for remark in self.skipped)
        return not (self.added or self.updated or self.duplicates or is_known)

    @property
    def sentence(self) -> str:
        parts = []
        if self.added or not self.updated:
            parts.append(f"Added {counted(self.added, 'image')}.")
        if self.updated:
            parts.append(f"Updated the labels or details of {counted(self.updated, 'image')}.")
        if self.duplicates:
            parts.append(f"Already here: {counted(self.duplicates, 'image')}.")
        if repaired := sum(remark.reason == REPAIRED for remark in self.flagged):
            parts.append(f"Repaired {counted(repaired, 'damaged image')}.")
        if self.conflicts:
            parts.append(f"Met {counted(len(self.conflicts), 'conflict')}.")
        if self.skipped:
            parts.append(f"Skipped {counted(len(self.skipped), 'file')}.")
        if self.missing:
            parts.append(
                f"Found no image for {counted(len(self.missing), 'row or mask', 'rows or masks')}."
            )
        return " ".join(parts)


def read_report(
    session: Session, import_id: int, *, added: int, duplicates: int, updated: int
) -> ImportReport:
    """Read an import's report. The caller gives the counts, since an erasure removes rows."""
    query = select(ImportedFile.outcome, ImportedFile.name, ImportedFile.reason).where(
        ImportedFile.import_id == import_id, ImportedFile.image_id.is_(None)
    )
    remarks = defaultdict(list)
    # A job that resumes may say the same again.
    for outcome, name, reason in dict.fromkeys(session.execute(query.order_by(ImportedFile.id))):
        remarks[outcome].append(Remark(name, reason or ""))
    return ImportReport(
        added,
        duplicates,
        updated,
        remarks[Outcome.SKIPPED],
        remarks[Outcome.CONFLICT],
        remarks[Outcome.FLAGGED],
        remarks[Outcome.MISSING],
        [remark.file for remark in remarks[Outcome.UNLISTED]],
        session.get_one(Import, import_id).action_id,
    )
