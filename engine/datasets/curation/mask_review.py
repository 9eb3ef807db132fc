"""Suggested masks, a screenful at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.tables import Image, Object
from db.words import Origin, Search
from db.workspace import Workspace
from engine.basics.wording import counted, listed
from engine.datasets.curation.history import Done, Recorder
from engine.datasets.curation.mask_jobs import lacking_masks
from engine.datasets.curation.objects import MASK_IS_SUGGESTED, accepted_columns, live_objects
from engine.ml.segmenters.contract import DOUBTFUL_BELOW

IS_DOUBTFUL = Object.confidence < DOUBTFUL_BELOW


@dataclass(frozen=True)
class SuggestedMask:
    object_id: int
    picture_digest: str
    mask_digest: str
    doubtful: bool


@dataclass(frozen=True)
class MaskCounts:
    good: int
    doubtful: int
    not_found: int  # photos on which the search failed
    lacking: int  # photos without all their masks, for whatever reason

    @property
    def needing_work(self) -> str:
        parts = {
            counted(self.doubtful, "doubtful mask"): self.doubtful,
            f"{counted(self.not_found, 'photo')} on which nothing was found": self.not_found,
        }
        return listed([words for words, count in parts.items() if count] or ["nothing"])


def count_masks(workspace: Workspace, dataset_id: int) -> MaskCounts:
    masks = live_objects(
        dataset_id, func.count().filter(~IS_DOUBTFUL), func.count().filter(IS_DOUBTFUL)
    )
    photos = select(func.count().filter(Image.search == Search.FAILED), func.count(Image.id))
    with workspace.db.read() as session:
        good, doubtful = session.execute(masks.where(MASK_IS_SUGGESTED)).one()
        not_found, lacking = session.execute(photos.where(lacking_masks(dataset_id))).one()
    return MaskCounts(good, doubtful, not_found, lacking)


def suggested_masks(
    workspace: Workspace,
    dataset_id: int,
    limit: int | None = None,
    *,
    doubtful_too: bool = False,
    also: Collection[int] = (),
) -> list[SuggestedMask]:
    """List the likely masks, and those of the objects in `also` however doubtful."""
    columns = (Object.id, Image.picture_digest, Object.mask_digest, IS_DOUBTFUL)
    query = live_objects(dataset_id, *columns).where(MASK_IS_SUGGESTED)
    if not doubtful_too:
        query = query.where(~IS_DOUBTFUL | Object.id.in_(also))
    with workspace.db.read() as session:
        return [
            SuggestedMask(*row)
            for row in session.execute(query.order_by(Image.id, Object.id).limit(limit))
        ]


def accept_masks(
    workspace: Workspace,
    dataset_id: int,
    good: Sequence[SuggestedMask],
    bad: Sequence[SuggestedMask],
    user_id: int,
) -> Done:
    """Accept the good ones, and send the bad ones to the front of the editor's queue."""
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "accept masks")
        known_doubts = {mask.object_id for mask in good if mask.doubtful}
        accepted = sum(
            recorder.change(row, **accepted_columns(session, row))
            for row in _still_suggested(session, good)
            if row.id in known_doubts or (row.confidence or 0) >= DOUBTFUL_BELOW
        )
        for row in (doubted := _still_suggested(session, bad)):
            recorder.change(row, confidence=0.0)
        said = f"Accepted {counted(accepted, 'mask')}."
        if doubted:
            said += f" Sent {len(doubted):,} to the front of the queue, to be corrected."
        if left := len(good) - accepted:
            said += f" Passed over {left:,} that had been rejected or changed meanwhile."
        return recorder.done(said)


def judge_mask(
    workspace: Workspace, dataset_id: int, mask: SuggestedMask, user_id: int, *, likely: bool
) -> None:
    """Keep a mask out of everyone's screenfuls, or let it back in. It stays a suggestion."""
    with workspace.db.write() as session:
        recorder = Recorder(session, dataset_id, user_id, "keep mask" if likely else "reject mask")
        for row in _still_suggested(session, [mask]):
            recorder.change(row, confidence=DOUBTFUL_BELOW if likely else 0.0)


def _still_suggested(session: Session, masks: Sequence[SuggestedMask]) -> list[Object]:
    """Find the objects that still have these very suggestions."""
    return [
        row
        for mask in masks
        if (row := session.get_one(Object, mask.object_id)).mask_digest == mask.mask_digest
        and row.mask_origin is Origin.SUGGESTED
        and not (row.deleted or row.image.deleted)
    ]
