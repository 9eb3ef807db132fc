"""A dataset's images with their objects, a page at a time."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists, func, or_, select
from sqlalchemy.orm import Session

from db.tables import Class, Image, ImportedFile, Object
from db.words import Layout, Outcome, Role
from db.workspace import Workspace
from engine.batches import in_batches
from engine.curation.objects import HAS_LABEL
from engine.masks.rle import Box


@dataclass(frozen=True)
class ObjectCard:
    id: int
    label: str | None
    colour: int | None
    box: Box | None
    mask_digest: str | None


@dataclass(frozen=True)
class ImageCard:
    id: int
    name: str
    picture_digest: str
    layout: Layout
    role: Role
    source: str | None
    view: str | None
    objects: list[ObjectCard]


@dataclass(frozen=True)
class ImageFilter:
    class_id: int | None = None
    unlabelled: bool = False
    layout: Layout | None = None


def count_images(workspace: Workspace, dataset_id: int, wanted: ImageFilter) -> int:
    query = select(func.count(Image.id)).where(*_conditions(dataset_id, wanted))
    with workspace.db.read() as session:
        return session.execute(query).scalar_one()


def list_images(
    workspace: Workspace, dataset_id: int, wanted: ImageFilter, offset: int, limit: int
) -> list[ImageCard]:
    query = select(Image).where(*_conditions(dataset_id, wanted)).order_by(Image.id)
    with workspace.db.read() as session:
        return _cards(session, list(session.scalars(query.offset(offset).limit(limit))))


def cover_pictures(workspace: Workspace, dataset_id: int, count: int) -> list[str]:
    """A few pictures to know the dataset by. The order of hashes is as good as a shuffle."""
    query = select(Image.picture_digest).where(*_conditions(dataset_id, ImageFilter()))
    with workspace.db.read() as session:
        return list(session.scalars(query.distinct().order_by(Image.picture_digest).limit(count)))


def get_image(workspace: Workspace, image_id: int) -> ImageCard:
    with workspace.db.read() as session:
        return _cards(session, [session.get_one(Image, image_id)])[0]


def file_names(workspace: Workspace, image_ids: Collection[int]) -> dict[int, str]:
    """The names at import. They may identify patients: keep them out of logs and downloads."""
    with workspace.db.read() as session:
        return _names(session, image_ids)


def _conditions(dataset_id: int, wanted: ImageFilter) -> list[ColumnElement[bool]]:
    conditions = [Image.dataset_id == dataset_id, ~Image.deleted]
    has_object = exists().where(Object.image_id == Image.id, ~Object.deleted)
    if wanted.class_id is not None:
        conditions.append(has_object.where(HAS_LABEL, Object.class_id == wanted.class_id))
    if wanted.unlabelled:
        conditions.append(or_(~has_object, has_object.where(~HAS_LABEL)))
    if wanted.layout:
        conditions.append(Image.layout == wanted.layout)
    return conditions


def _names(session: Session, image_ids: Collection[int]) -> dict[int, str]:
    query = select(ImportedFile.image_id, ImportedFile.name).filter_by(outcome=Outcome.ADDED)
    return {
        image_id: name
        for some in in_batches(image_ids)
        for image_id, name in session.execute(query.where(ImportedFile.image_id.in_(some)))
        if image_id is not None
    }


def _cards(session: Session, images: list[Image]) -> list[ImageCard]:
    ids = [image.id for image in images]
    query = (
        select(Object, Class.name, Class.colour)
        .outerjoin(Class, (Class.id == Object.class_id) & HAS_LABEL)
        .where(Object.image_id.in_(ids), ~Object.deleted)
        .order_by(Object.id)
    )
    objects = defaultdict(list)
    for row, label, colour in session.execute(query):
        box = Box(*row.box) if row.box else None
        objects[row.image_id].append(ObjectCard(row.id, label, colour, box, row.mask_digest))
    names = _names(session, ids)
    return [
        ImageCard(
            i.id, names[i.id], i.picture_digest, i.layout, i.role, i.source, i.view, objects[i.id]
        )
        for i in images
    ]
