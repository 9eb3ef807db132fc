"""What people have done to a dataset."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import exists, func, select, union
from sqlalchemy.orm import Session, aliased

from db.tables import Action, Checklist, Class, Edit, Image, Object, User
from db.words import Author
from db.workspace import Workspace
from engine.basics.wording import counted, listed
from engine.datasets.curation.file_names import names_of

MOST_EDITS_COUNTED = 20_000  # of one action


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
    def named(table: type[Checklist | Class]) -> list[str]:
        # The sum makes the database go by the subject, as the action may have very many edits.
        edits = select(Edit.subject_id).filter_by(subject=table.__tablename__)
        edited = edits.where(Edit.action_id + 0 == action.id)
        return list(session.scalars(select(table.name).where(table.id.in_(edited))))

    subjects = [
        *_images(session, action),
        *sorted(named(Class), key=str.casefold),
        *named(Checklist),
    ]
    return listed(subjects, 4) if subjects else ""


def _images(session: Session, action: Action) -> list[str]:
    """Name an action's one image, or count its images as far as its first edits go."""
    own = select(Edit.subject, Edit.subject_id).filter_by(action_id=action.id).order_by(Edit.id)
    first = own.limit(MOST_EDITS_COUNTED).subquery()
    images, objects = (
        select(first.c.subject_id).where(first.c.subject == table.__tablename__)
        for table in (Image, Object)
    )
    ids = session.scalars(
        union(images, select(Object.image_id).where(Object.id.in_(objects)))
    ).all()
    if session.execute(own.offset(MOST_EDITS_COUNTED).limit(1)).first():
        return [f"at least {counted(len(ids), 'image')}"]
    return [counted(len(ids), "image")] if len(ids) > 1 else list(names_of(session, ids).values())
