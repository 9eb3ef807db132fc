"""All that belongs to what is being erased, found before anything is changed."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from db.tables import Edit, Image, Object, Picture
from engine.basics.batches import in_batches
from engine.datasets.curation.bin import Bin
from engine.operations.traces.names import Names, find_names


@dataclass(frozen=True)
class Target:
    images: set[int]
    objects: set[int]
    classes: set[int]
    masks: set[str]  # that the objects have or once had
    pictures: set[str]  # of the images and of the objects
    files: dict[str, str]  # of the pictures that no other image has
    copies: int  # pictures that stay for another image
    names: dict[int, Names]  # by dataset
    since: datetime | None  # when the first of the images came in


def find_target(session: Session, dataset_ids: Collection[int], what: Bin) -> Target:
    def found(
        query: Select[Any], column: InstrumentedAttribute[Any], among: Collection[Any]
    ) -> set[Any]:
        batches = (session.scalars(query.where(column.in_(some))) for some in in_batches(among))
        return {value for batch in batches for value in batch if value is not None}

    images = set(what.image_ids)
    objects = found(select(Object.id), Object.image_id, images) | {o.id for o in what.objects}
    pictures = found(select(Image.picture_digest), Image.id, images)
    copies = found(select(Image.id), Image.picture_digest, pictures) - images
    shared = found(select(Image.picture_digest), Image.id, copies)
    masks = select(Edit.after["mask_digest"].as_string()).where(
        Edit.subject == Object.__tablename__
    )
    names = {key: find_names(session, key, images, objects, what.classes) for key in dataset_ids}
    return Target(
        images=images,
        objects=objects,
        classes=set(what.classes).union(*(each.emptied for each in names.values())),
        masks=found(masks, Edit.subject_id, objects),
        pictures=pictures | {item.picture_digest for item in what.objects},
        files={p.digest: p.file for p in found(select(Picture), Picture.digest, pictures - shared)},
        copies=len(shared),
        names=names,
        since=min(found(select(Image.created_at), Image.id, images), default=None),
    )
