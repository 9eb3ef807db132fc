"""What people have done to a dataset."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Select, exists, func, select, union
from sqlalchemy.orm import Session, aliased

from db.tables import Action, Checklist, Class, Edit, Image, Object, User
from db.words import Author
from db.workspace import Workspace
from engine.basics.wording import counted, listed
from engine.datasets.curation.file_names import names_of


@dataclass(frozen=True)
class PastAction:
    id: int
    who: str
    at: datetime
    verb: str
    about: str  # empty when nothing of it is left to undo
    undone: bool


def count_actions(workspace: Workspace, dataset_id: int) -> int:
    query = select(func.count(Action.id)).filter_by(dataset_id=dataset_id, author=Author.PERSON)
    with workspace.db.read() as session:
        return session.execute(query).scalar_one()


def recent_actions(
    workspace: Workspace, dataset_id: int, offset: int, limit: int
) -> list[PastAction]:
    """List a dataset's actions, newest first."""
    undoing = aliased(Action)
    query = (
        select(Action, User.name, exists().where(undoing.undoes_id == Action.id))
        .join(User)
        .where(Action.dataset_id == dataset_id, Action.author == Author.PERSON)
        .order_by(Action.id.desc())
    )
    with workspace.db.read() as session:
        return [
            PastAction(action.id, who, action.at, action.verb, _about(session, action), undone)
            for action, who, undone in session.execute(query.offset(offset).limit(limit)).all()
        ]


def _about(session: Session, action: Action) -> str:
    def edited(table: type[Checklist | Class | Image | Object]) -> Select[int]:
        return select(Edit.subject_id).filter_by(action_id=action.id, subject=table.__tablename__)

    of_objects = select(Object.image_id).where(Object.id.in_(edited(Object)))
    ids = list(session.scalars(union(edited(Image), of_objects)))
    images = [counted(len(ids), "image")] if len(ids) > 1 else list(names_of(session, ids).values())
    classes = session.scalars(select(Class.name).where(Class.id.in_(edited(Class))))
    lists = session.scalars(select(Checklist.name).where(Checklist.id.in_(edited(Checklist))))
    subjects = [*images, *sorted(classes, key=str.casefold), *lists]
    return listed(subjects, 4) if subjects else ""
