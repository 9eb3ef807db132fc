"""Which images the editor shows, and in what order."""

from enum import StrEnum

from sqlalchemy import and_, case, func, or_, select

from db.tables import Image, LabelSuggestion, Object
from db.words import Layout, Search, Status
from db.workspace import Workspace
from engine.datasets.curation.classes import finding_names
from engine.datasets.curation.findings import State, state_is
from engine.datasets.curation.local_films import films_to_read
from engine.datasets.curation.objects import HAS_LABEL, MASK_IS_SUGGESTED
from engine.ml.segmenters.contract import DOUBTFUL_BELOW


class Queue(StrEnum):
    TO_DO = "todo"
    LEAST_CERTAIN = "uncertain"
    UNSURE = "unsure"
    BURNED_IN = "text"
    CHOSEN = "chosen"  # to adapt a model on
    ALL = "all"


def queue_of(workspace: Workspace, dataset_id: int, queue: Queue) -> list[int]:
    with workspace.db.read() as session:
        findings = finding_names(session, dataset_id)
    lacks_label = or_(~HAS_LABEL, *(state_is(key, None) for key in findings))
    if queue is Queue.CHOSEN:
        return films_to_read(workspace, dataset_id)
    lacks_mask = and_(
        Image.layout != Layout.FILM, or_(Object.mask_digest.is_(None), MASK_IS_SUGGESTED)
    )
    needs_work = or_(
        Object.id.is_(None), and_(Object.status == Status.ACTIVE, or_(lacks_label, lacks_mask))
    )
    query = (
        select(Image.id)
        .outerjoin(Object, and_(Object.image_id == Image.id, ~Object.deleted))
        .where(Image.dataset_id == dataset_id, ~Image.deleted)
        .group_by(Image.id)
    )
    if queue is Queue.TO_DO:
        doubt = case(
            (Object.confidence < DOUBTFUL_BELOW, Object.confidence),
            (and_(Image.search == Search.FAILED, Object.mask_digest.is_(None)), DOUBTFUL_BELOW),
            else_=1.0,
        )
        query = query.where(needs_work).order_by(func.min(doubt))
    elif queue is Queue.LEAST_CERTAIN:
        certainty = func.coalesce(func.min(LabelSuggestion.certainty), 2)
        query = query.outerjoin(LabelSuggestion).where(needs_work, ~HAS_LABEL).order_by(certainty)
    elif queue is Queue.UNSURE:
        uncertain = (state_is(key, State.UNCERTAIN) for key in findings)
        query = query.where(or_(Object.status == Status.UNSURE, *uncertain))
    elif queue is Queue.BURNED_IN:
        query = query.where(Image.has_text)
    with workspace.db.read() as session:
        return list(session.scalars(query.order_by(Image.id)))
