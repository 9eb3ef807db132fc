"""A dataset's images with their objects: filtered, and a page at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, partial

from sqlalchemy import ColumnElement, exists, func, or_, select

from db.tables import Action, Class, Edit, Image, Object, User
from db.words import Author, Layout, Origin, Role, Status
from db.workspace import Workspace
from engine.datasets.curation import findings
from engine.datasets.curation.classes import finding_names
from engine.datasets.curation.file_names import names_of
from engine.datasets.curation.objects import HAS_LABEL, MASK_IS_SUGGESTED
from engine.datasets.curation.patients import is_of_patient
from engine.ml.masks.rle import Box


class State(StrEnum):
    UNLABELLED = "unlabelled"
    LABELLED = "labelled"
    FROM_SUGGESTION = "from_suggestion"
    NO_MASK = "no_mask"
    SUGGESTED_MASK = "suggested_mask"
    UNSURE = "unsure"
    EXCLUDED = "excluded"
    BURNED_IN = "burned_in"
    TEST = "test"


@dataclass(frozen=True)
class ObjectCard:
    id: int
    label: str | None
    colour: int | None
    box: Box | None
    mask_digest: str | None
    status: Status
    note: str | None
    states: tuple[tuple[str, findings.State | None], ...] = ()  # of its dataset's findings, by name


@dataclass(frozen=True)
class ImageCard:
    id: int
    name: str
    picture_digest: str
    layout: Layout
    role: Role
    patient: str | None  # a pseudonym
    source: str | None
    view: str | None
    objects: list[ObjectCard]
    device: str | None
    columns: dict[str, str]
    burned_in: bool


@dataclass(frozen=True)
class ImageFilter:
    class_id: int | None = None
    finding_state: findings.State | None = findings.State.PRESENT  # if that class is a finding
    state: State | None = None
    layout: Layout | None = None
    source: str | None = None
    patient: str | None = None  # a pseudonym
    annotator_id: int | None = None


def count_images(workspace: Workspace, dataset_id: int, wanted: ImageFilter) -> int:
    query = select(func.count(Image.id)).where(*_conditions(dataset_id, wanted))
    with workspace.db.read() as session:
        return session.execute(query).scalar_one()


def find_images(
    workspace: Workspace,
    dataset_id: int,
    wanted: ImageFilter,
    offset: int = 0,
    limit: int | None = None,
) -> list[int]:
    query = select(Image.id).where(*_conditions(dataset_id, wanted)).order_by(Image.id)
    with workspace.db.read() as session:
        return list(session.scalars(query.offset(offset).limit(limit)))


def image_cards(workspace: Workspace, image_ids: Sequence[int]) -> list[ImageCard]:
    """Load the images' cards in the order given, without those that have been erased."""
    query = (
        select(Object, Class.name, Class.colour, Image.dataset_id)
        .select_from(Object)
        .join(Image)
        .outerjoin(Class, Class.id == Object.class_id)
        .where(Object.image_id.in_(image_ids), ~Object.deleted)
        .order_by(Object.id)
    )
    objects = defaultdict(list)
    with workspace.db.read() as session:
        findings_in = cache(partial(finding_names, session))
        for row, label, colour, dataset_id in session.execute(query).all():
            objects[row.image_id].append(_object_card(row, label, colour, findings_in(dataset_id)))
        names = names_of(session, image_ids)
        cards = {
            i.id: ImageCard(
                i.id,
                names[i.id],
                i.picture_digest,
                i.layout,
                i.role,
                i.patient,
                i.source,
                i.view,
                objects[i.id],
                i.device,
                i.columns or {},
                i.has_text,
            )
            for i in session.scalars(select(Image).where(Image.id.in_(image_ids)))
            if i.picture_digest
        }
    return [cards[key] for key in image_ids if key in cards]


def _object_card(
    row: Object, label: str | None, colour: int | None, names: dict[int, str]
) -> ObjectCard:
    """Describe an object. With findings, which `names` lists, its label says what it shows."""
    states = findings.states_of(row.findings)
    return ObjectCard(
        row.id,
        label or findings.in_words(row.findings, names),
        colour,
        Box(*row.box) if row.box else None,
        row.mask_digest,
        row.status,
        row.note,
        tuple((name, states.get(key)) for key, name in names.items()),
    )


def cover_pictures(workspace: Workspace, dataset_id: int, count: int) -> list[str]:
    """Pick a few pictures to know the dataset by, in the arbitrary order of their hashes."""
    query = select(Image.picture_digest).where(*_conditions(dataset_id, ImageFilter()))
    first = query.distinct().order_by(Image.picture_digest).limit(count)
    with workspace.db.read() as session:
        return list(filter(None, session.scalars(first)))


def list_sources(workspace: Workspace, dataset_id: int) -> list[str]:
    query = select(Image.source).where(*_conditions(dataset_id, ImageFilter())).distinct()
    with workspace.db.read() as session:
        return sorted(filter(None, session.scalars(query)), key=str.casefold)


def list_annotators(workspace: Workspace, dataset_id: int) -> dict[int, str]:
    acted = exists().where(Action.user_id == User.id, Action.dataset_id == dataset_id, *_BY_HAND)
    with workspace.db.read() as session:
        return {user.id: user.name for user in session.scalars(select(User).where(acted))}


_BY_HAND = (Action.author == Author.PERSON, Action.verb != "import")


def _conditions(dataset_id: int, wanted: ImageFilter) -> list[ColumnElement[bool]]:
    conditions = [Image.dataset_id == dataset_id, ~Image.deleted]
    conditions += [
        getattr(Image, name) == value
        for name in ("layout", "source")
        if (value := getattr(wanted, name)) is not None
    ]
    if wanted.patient is not None:
        conditions.append(is_of_patient(wanted.patient))
    has_object = exists().where(Object.image_id == Image.id, ~Object.deleted)
    if wanted.class_id is not None:
        is_so = findings.state_is(wanted.class_id, wanted.finding_state)
        conditions.append(has_object.where((Object.class_id == wanted.class_id) | is_so))
    if wanted.annotator_id is not None:
        edited = (
            select(Edit.subject_id)
            .join(Action)
            .where(
                Edit.subject == Object.__tablename__,
                Action.user_id == wanted.annotator_id,
                *_BY_HAND,
            )
        )
        conditions.append(has_object.where(Object.id.in_(edited)))
    if wanted.state:
        unlabelled = or_(~has_object, has_object.where(~HAS_LABEL))
        states = {
            State.UNLABELLED: unlabelled,
            State.LABELLED: ~unlabelled,
            State.FROM_SUGGESTION: has_object.where(Object.label_origin == Origin.ACCEPTED),
            State.NO_MASK: or_(~has_object, has_object.where(Object.mask_digest.is_(None))),
            State.SUGGESTED_MASK: has_object.where(MASK_IS_SUGGESTED),
            State.UNSURE: has_object.where(Object.status == Status.UNSURE),
            State.EXCLUDED: has_object.where(Object.status == Status.EXCLUDED),
            State.BURNED_IN: Image.has_text.expression,
            State.TEST: Image.role == Role.TEST,
        }
        conditions.append(states[wanted.state])
    return conditions
