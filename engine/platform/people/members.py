"""Who sees which dataset.

An administrator sees all of them. Anyone else sees those that they are a member of and, unless
their account was given a choice of datasets, every one that is not limited. Nobody sees a dataset
while they have a blind reading of its films to do.
"""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select, and_, delete, exists, or_, select
from sqlalchemy.orm import Session

from db.errors import STALE, UserError
from db.tables import Dataset, Limit, Member, User
from db.visibility import NO_SUCH_DATASET
from db.words import EventKind, UserRole
from db.workspace import Workspace
from engine.basics.wording import listed
from engine.platform.people.blinding import blinded_datasets
from engine.platform.people.events import note

OPEN_DATASETS = "every dataset that is not limited"

_IS_LIMITED = exists().where(Limit.dataset_id == Dataset.id).correlate(Dataset)
_SEES = or_(
    User.role == UserRole.ADMINISTRATOR,
    and_(User.sees_open_datasets, ~_IS_LIMITED),
    exists()
    .where(Member.user_id == User.id, Member.dataset_id == Dataset.id)
    .correlate(User, Dataset),
)


@dataclass(frozen=True)
class Grant:
    """The datasets that an account was given."""

    dataset_ids: frozenset[int] = frozenset()
    open_datasets: bool = False  # also each that is not limited, and those that are still to come


ALL_OPEN = Grant(open_datasets=True)


@dataclass(frozen=True)
class Audience:
    """Who sees a dataset."""

    limited: bool
    user_ids: frozenset[int]  # without the administrators, who always do


def hidden_datasets(user_id: ColumnElement[int]) -> Select[int]:
    """Select the ids of the datasets that are absent for a user. For nobody, that is all."""
    sees = _is_seen_by(user_id)
    return select(Dataset.id).where(or_(~sees, Dataset.id.in_(blinded_datasets(user_id))))


def granted_datasets(user_id: int) -> Select[int]:
    """Select the ids of the datasets that a user sees when no reading hides any."""
    return select(Dataset.id).where(_is_seen_by(user_id)).correlate(None)


def audience_of(workspace: Workspace, dataset_id: int) -> Audience:
    with workspace.db.read() as session:
        return _audience(session, dataset_id)


def set_members(
    workspace: Workspace,
    dataset_id: int,
    user_ids: Collection[int],
    by: int,
    *,
    limited: bool,
    was: Audience | None = None,
) -> str:
    """Replace a dataset's members, and say so. If `limited`, it is absent for everyone else."""
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        if session.get(Dataset, dataset_id) is None:
            raise UserError(NO_SUCH_DATASET)
        if was not in (None, _audience(session, dataset_id)):
            raise UserError(STALE)
        session.execute(delete(Limit).filter_by(dataset_id=dataset_id))
        if limited:
            session.add(Limit(dataset_id=dataset_id))
        users = session.scalars(select(User).where(User.id.in_(user_ids)).order_by(User.id)).all()
        # Whoever sees an open dataset anyway is not made a member by being listed.
        users = [user for user in users if limited or not user.sees_open_datasets]
        session.execute(delete(Member).filter_by(dataset_id=dataset_id))
        session.add_all(Member(dataset_id=dataset_id, user_id=user.id) for user in users)
        names = [user.name for user in users]
        what = (
            f"Limited the dataset to {listed(['the administrators', *names], len(names) + 1)}"
            if limited
            else f"Opened the dataset{f', also to {listed(names)}' if names else ''}"
        )
        note(session, EventKind.ACCOUNT, by, what, dataset_id)
    return what


def grant_of(session: Session, user: User) -> Grant:
    ids = session.scalars(select(Member.dataset_id).filter_by(user_id=user.id))
    return Grant(frozenset(ids), user.sees_open_datasets)


def store_grant(session: Session, user: User, grant: Grant) -> str:
    """Replace the datasets of an account, and describe them."""
    datasets = session.scalars(select(Dataset).where(Dataset.id.in_(grant.dataset_ids))).all()
    user.sees_open_datasets = grant.open_datasets
    session.execute(delete(Member).filter_by(user_id=user.id))
    session.add_all(Member(dataset_id=dataset.id, user_id=user.id) for dataset in datasets)
    return _describe(grant, {dataset.id: dataset.name for dataset in datasets})


def describe_sight(role: UserRole, grant: Grant, names: dict[int, str]) -> str:
    """Say which datasets an account sees, given their names."""
    return "every dataset" if role is UserRole.ADMINISTRATOR else _describe(grant, names)


def _describe(grant: Grant, names: dict[int, str]) -> str:
    chosen = [f'"{names[key]}"' for key in sorted(grant.dataset_ids) if key in names]
    return listed([*chosen, *[OPEN_DATASETS] * grant.open_datasets] or ["no dataset"])


def admit_creator(session: Session, dataset: Dataset) -> None:
    """Limit a new dataset to its creator, if that account was given a choice of datasets."""
    creator = session.get_one(User, dataset.created_by)
    if not (creator.sees_open_datasets or creator.role is UserRole.ADMINISTRATOR):
        session.add(Limit(dataset_id=dataset.id))
        session.add(Member(dataset_id=dataset.id, user_id=creator.id))


def _audience(session: Session, dataset_id: int) -> Audience:
    seeing = select(User.id).join(Dataset, Dataset.id == dataset_id).where(_SEES, User.active)
    ids = session.scalars(seeing.where(User.role != UserRole.ADMINISTRATOR))
    return Audience(session.get(Limit, dataset_id) is not None, frozenset(ids))


def _is_seen_by(user_id: int | ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(User.id == user_id, _SEES).correlate(Dataset)
