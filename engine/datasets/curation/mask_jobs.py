"""Which photos await a search for masks, and queueing that search."""

from pydantic import BaseModel
from sqlalchemy import ColumnElement, and_, exists, or_, select, update

from db.errors import UserError
from db.tables import Image, Job, Object
from db.words import JobKind, JobState, Layout
from db.workspace import Workspace
from engine.datasets.curation.datasets import Dataset
from engine.ml.segmenters.registry import DEFAULT_SEGMENTER, check_segmenter
from engine.platform.jobs import queue


class SearchOptions(BaseModel):
    user_id: int
    segmenter: str = DEFAULT_SEGMENTER
    accept: bool = False
    asked_for: bool = False  # by a person, and not queued by an import


class SearchResult(BaseModel):
    suggested: int
    doubtful: int
    accepted: int
    not_found: int


def lacking_masks(dataset_id: int) -> ColumnElement[bool]:
    """Equipment photos with no object, or with one that has no mask."""
    has_object = exists().where(Object.image_id == Image.id, ~Object.deleted)
    return and_(
        Image.dataset_id == dataset_id,
        ~Image.deleted,
        Image.layout != Layout.FILM,
        or_(~has_object, has_object.where(Object.mask_digest.is_(None))),
    )


def awaiting_search(dataset_id: int) -> ColumnElement[bool]:
    """Select unsearched photos. Each is searched once, so a rejected mask stays away."""
    return and_(lacking_masks(dataset_id), Image.search.is_(None))


def queue_search_if_needed(workspace: Workspace, dataset: Dataset, user_id: int) -> None:
    waiting = (
        Job.dataset_id == dataset.id,
        Job.kind == JobKind.SEGMENT,
        Job.state == JobState.QUEUED,
    )
    with workspace.db.write() as session:
        if session.scalar(
            select(exists().where(awaiting_search(dataset.id)) & ~exists().where(*waiting))
        ):
            queue.add(session, JobKind.SEGMENT, dataset.id, options=SearchOptions(user_id=user_id))


def queue_search(
    workspace: Workspace, dataset: Dataset, segmenter: str, user_id: int, *, accept: bool = False
) -> int:
    """Search all photos that lack a mask, even those searched before. Ends any earlier search."""
    if not dataset.traits.has_masks:
        raise UserError("Masks are suggested for equipment photos only.")
    check_segmenter(segmenter)
    for job in queue.active(workspace):
        if (job.kind, job.dataset_id) == (JobKind.SEGMENT, dataset.id):
            queue.cancel(workspace, job.id)
    options = SearchOptions(user_id=user_id, segmenter=segmenter, accept=accept, asked_for=True)
    with workspace.db.write() as session:
        session.execute(update(Image).where(lacking_masks(dataset.id)).values(search=None))
        return queue.add(session, JobKind.SEGMENT, dataset.id, options=options)
