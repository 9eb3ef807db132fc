"""All that the editor needs to know of an image and its objects."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, false, func, select, true
from sqlalchemy.orm import Session

from db.tables import Class, Edit, Image, LabelSuggestion, Object, Picture
from db.words import Layout, Origin, Role, Search, Status
from db.workspace import Workspace
from engine.datasets.curation.datasets import Dataset, get_dataset
from engine.datasets.curation.file_names import names_of
from engine.datasets.curation.findings import Stored
from engine.datasets.curation.objects import HAS_LABEL
from engine.datasets.pictures.regions import load_masks
from engine.ml.segmenters.contract import DOUBTFUL_BELOW


@dataclass(frozen=True)
class ObjectState:
    key: str
    label: int | None
    findings: Stored
    suggested_label: int | None
    certainty: float | None
    mask: str | None  # COCO's compressed run lengths
    suggested_mask: str | None  # the mask's digest, while it is only a suggestion
    doubtful: bool
    box: list[int] | None
    status: Status
    note: str | None


@dataclass(frozen=True)
class ImageState:
    id: int
    name: str
    picture: str
    width: int
    height: int
    bits: int
    layout: Layout
    role: Role
    search: Search | None
    deleted: bool
    burned_in: bool
    text_boxes: list[list[int]]
    seen: int  # the latest edit in the workspace when this was read
    objects: list[ObjectState]


def may_be_suggested(dataset: Dataset) -> ColumnElement[bool]:
    """Whether an image gets label suggestions."""
    if not dataset.suggest_labels:
        return false()
    return true() if dataset.suggest_on_test_images else Image.role == Role.TEACH


def image_states(
    workspace: Workspace, dataset_id: int, image_ids: Collection[int]
) -> list[ImageState]:
    """Load the images' states, leaving out erased images and those of other datasets."""
    query = (
        select(Image, Picture)
        .join(Picture)
        .where(Image.id.in_(image_ids), Image.dataset_id == dataset_id)
    )
    with workspace.db.read() as session:
        seen = session.scalar(select(func.max(Edit.id))) or 0
        objects = _object_states(session, get_dataset(session, dataset_id), image_ids)
        names = names_of(session, image_ids)
        return [
            ImageState(
                id=image.id,
                name=names[image.id],
                picture=picture.digest,
                width=picture.width,
                height=picture.height,
                bits=picture.bits,
                layout=image.layout,
                role=image.role,
                search=image.search,
                deleted=image.deleted,
                burned_in=image.has_text,
                text_boxes=image.text_boxes or [],
                seen=seen,
                objects=objects[image.id],
            )
            for image, picture in session.execute(query)
        ]


def object_id_of(workspace: Workspace, key: str) -> int | None:
    with workspace.db.read() as session:
        return session.scalar(select(Object.id).where(Object.key == key))


def _object_states(
    session: Session, dataset: Dataset, image_ids: Collection[int]
) -> dict[int, list[ObjectState]]:
    offered = and_(
        LabelSuggestion.object_id == Object.id,
        LabelSuggestion.class_id.in_(select(Class.id).where(~Class.deleted)),
        ~HAS_LABEL,
        may_be_suggested(dataset),
    )
    rows = session.execute(
        select(Object, LabelSuggestion.class_id, LabelSuggestion.certainty)
        .select_from(Object)
        .join(Image)
        .outerjoin(LabelSuggestion, offered)
        .where(Object.image_id.in_(image_ids), ~Object.deleted)
        .order_by(Object.id)
    ).all()
    masks = load_masks(session, [row.mask_digest for row, _, _ in rows if row.mask_digest])
    states = defaultdict(list)
    for row, suggested_label, certainty in rows:
        states[row.image_id].append(
            ObjectState(
                key=row.key,
                label=row.class_id,
                findings=row.findings,
                suggested_label=suggested_label,
                certainty=certainty,
                mask=masks[row.mask_digest].counts if row.mask_digest else None,
                suggested_mask=row.mask_digest if row.mask_origin is Origin.SUGGESTED else None,
                doubtful=row.confidence is not None and row.confidence < DOUBTFUL_BELOW,
                box=row.box,
                status=row.status,
                note=row.note,
            )
        )
    return states
