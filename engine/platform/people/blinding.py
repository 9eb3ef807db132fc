"""What a reader must not see until they have read their last turn."""

from typing import Any

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import aliased

from db.tables import Image, Object, Reading


def unread_turns(user_id: int | ColumnElement[int], *columns: Any) -> Select[*tuple[Any, ...]]:
    """Select columns of a user's unanswered readings, with their objects and images."""
    return (
        select(*columns)
        .select_from(Reading)
        .join(Object, Object.id == Reading.object_id)
        .join(Image, Image.id == Object.image_id)
        .where(Reading.user_id == user_id, ~Reading.answered, ~Object.deleted, ~Image.deleted)
    )


def blinded_datasets(user_id: int | ColumnElement[int]) -> Select[*tuple[Any, ...]]:
    """Select the ids of the datasets that hold a picture which this user has yet to read."""
    twin = aliased(Image)
    same_picture = twin.picture_digest == Image.picture_digest
    return unread_turns(user_id, twin.dataset_id).join(twin, same_picture).distinct()
