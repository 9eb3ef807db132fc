"""Which images the editor shows, and in what order."""

from enum import StrEnum

import numpy as np
from sqlalchemy import Select, case, func, select

from db.tables import Image, LabelSuggestion, Object
from db.words import Search, Status
from db.workspace import Workspace
from engine.datasets.curation import gallery
from engine.datasets.curation.catalogue import Flag, catalogue_of
from engine.datasets.curation.classes import finding_names
from engine.datasets.curation.findings import State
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
    if queue is Queue.CHOSEN:
        return films_to_read(workspace, dataset_id)
    if queue in (Queue.ALL, Queue.BURNED_IN):
        state = gallery.State.BURNED_IN if queue is Queue.BURNED_IN else None
        return gallery.find_images(workspace, dataset_id, gallery.ImageFilter(state=state))
    catalogue = catalogue_of(workspace, dataset_id)
    if queue is Queue.UNSURE:
        uncertain = catalogue.has_findings(lambda states: State.UNCERTAIN in states.values())
        unsure: list[int] = catalogue.images(catalogue.has(Flag.UNSURE) | uncertain).tolist()
        return unsure
    with workspace.db.read() as session:
        findings = finding_names(session, dataset_id).keys()
        unlabelled, is_active = (
            ~catalogue.has(Flag.LABELLED),
            ~catalogue.has(Flag.UNSURE | Flag.EXCLUDED),
        )
        unread = catalogue.has_findings(lambda states: not findings <= states.keys())
        unmasked = ~catalogue.has(Flag.FILM) & catalogue.has(Flag.NO_MASK | Flag.SUGGESTED_MASK)
        if queue is Queue.TO_DO:
            to_do, is_table = (
                is_active & (unlabelled | unread | unmasked),
                catalogue.has(Flag.TABLE),
            )
            # Singles teach without masks, so the tables must not wait behind them.
            ids = np.append(catalogue.images(to_do & is_table), catalogue.images(to_do & ~is_table))
            first = session.scalars(_doubtful_masks(dataset_id)).all() if unmasked.any() else []
        else:
            ids = catalogue.images(is_active & unlabelled)
            first = session.scalars(_least_certain()).all()
    ahead = np.array(first, int)
    order: list[int] = np.append(ahead[np.isin(ahead, ids)], ids[~np.isin(ids, ahead)]).tolist()
    return order


def _doubtful_masks(dataset_id: int) -> Select[int]:
    """Select the images whose search failed or is in doubt, the most doubtful first."""
    doubt = case(
        (Object.confidence < DOUBTFUL_BELOW, Object.confidence),
        ((Image.search == Search.FAILED) & Object.mask_digest.is_(None), DOUBTFUL_BELOW),
    )
    needs_work = ~HAS_LABEL | Object.mask_digest.is_(None) | MASK_IS_SUGGESTED
    is_open = Object.id.is_(None) | ((Object.status == Status.ACTIVE) & needs_work)
    return (
        select(Image.id)
        .outerjoin(Object, (Object.image_id == Image.id) & ~Object.deleted)
        .where(Image.dataset_id == dataset_id, ~Image.deleted, is_open, doubt.is_not(None))
        .group_by(Image.id)
        .order_by(func.min(doubt), Image.id)
    )


def _least_certain() -> Select[int]:
    """Select the images of the unlabelled objects that have a suggestion, the least sure first."""
    suggested = Object.id.in_(select(LabelSuggestion.object_id))
    return (
        select(Object.image_id)
        .join(LabelSuggestion)
        .where(suggested, ~Object.deleted, Object.status == Status.ACTIVE, ~HAS_LABEL)
        .group_by(Object.image_id)
        .order_by(func.min(LabelSuggestion.certainty), Object.image_id)
    )
