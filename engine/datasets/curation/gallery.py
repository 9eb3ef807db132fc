"""A dataset's images with their objects: filtered, and a page at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, partial

import numpy as np
from sqlalchemy import Select, exists, select

from db.tables import Action, Class, Edit, Image, Object, User
from db.words import Author, Layout, Role, Status
from db.workspace import Workspace
from engine.datasets.curation import findings
from engine.datasets.curation.catalogue import LAYOUTS, Catalogue, Flag, catalogue_of, edited_since
from engine.datasets.curation.classes import finding_names
from engine.datasets.curation.file_names import names_of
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
    return len(_matching(workspace, dataset_id, wanted))


def find_images(
    workspace: Workspace,
    dataset_id: int,
    wanted: ImageFilter,
    offset: int = 0,
    limit: int | None = None,
) -> list[int]:
    found: list[int] = _matching(workspace, dataset_id, wanted)[offset:][:limit].tolist()
    return found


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
    """Pick a few pictures to know the dataset by, from all over it."""
    ids = catalogue_of(workspace, dataset_id).images()
    spread = ids[:: max(1, len(ids) // count)][:count].tolist()
    query = select(Image.picture_digest).where(Image.id.in_(spread)).order_by(Image.id)
    with workspace.db.read() as session:
        return list(dict.fromkeys(filter(None, session.scalars(query))))


def list_sources(workspace: Workspace, dataset_id: int) -> list[str]:
    return sorted(catalogue_of(workspace, dataset_id).count_sources(), key=str.casefold)


def list_annotators(workspace: Workspace, dataset_id: int) -> dict[int, str]:
    acted = exists().where(Action.user_id == User.id, Action.dataset_id == dataset_id, *_BY_HAND)
    with workspace.db.read() as session:
        return {user.id: user.name for user in session.scalars(select(User).where(acted))}


_BY_HAND = (Action.author == Author.PERSON, Action.verb != "import")


_FLAGS = {
    State.FROM_SUGGESTION: Flag.FROM_SUGGESTION,
    State.NO_MASK: Flag.NO_MASK,
    State.SUGGESTED_MASK: Flag.SUGGESTED_MASK,
    State.UNSURE: Flag.UNSURE,
    State.EXCLUDED: Flag.EXCLUDED,
    State.TEST: Flag.TEST,
}


def _matching(workspace: Workspace, dataset_id: int, wanted: ImageFilter) -> np.ndarray:
    """List the ids of the images that meet every part of a filter, in order."""
    catalogue = catalogue_of(workspace, dataset_id)
    ids = catalogue.images()
    for marked in _marked_rows(catalogue, wanted):
        ids = ids[np.isin(ids, catalogue.rows.image_id[marked])]
    if wanted.state is State.LABELLED:
        ids = ids[~np.isin(ids, catalogue.images(~catalogue.has(Flag.LABELLED)))]
    for query in _queries(dataset_id, wanted):
        with workspace.db.read() as session:
            ids = ids[np.isin(ids, session.scalars(query).all())]
    return ids


def _marked_rows(catalogue: Catalogue, wanted: ImageFilter) -> Iterator[np.ndarray]:
    """Yield marks on the catalogue's rows. An image must have a marked row in each."""
    if wanted.layout is not None:
        yield catalogue.has(LAYOUTS[wanted.layout])
    if wanted.source is not None:
        yield catalogue.has_source(wanted.source)
    if (key := wanted.class_id) is not None:
        is_so = catalogue.has_findings(lambda states: states.get(key) is wanted.finding_state)
        yield catalogue.has(Flag.OBJECT) & ((catalogue.rows.class_id == key) | is_so)
    if wanted.state is State.UNLABELLED:
        yield ~catalogue.has(Flag.LABELLED)
    elif wanted.state in _FLAGS:
        yield catalogue.has(_FLAGS[wanted.state])


def _queries(dataset_id: int, wanted: ImageFilter) -> Iterator[Select[int]]:
    """Select images by what the catalogue lacks. Each has an index, which is of all datasets."""
    if wanted.patient is not None:
        yield select(Image.id).where(is_of_patient(wanted.patient))
    if wanted.state is State.BURNED_IN:
        yield select(Image.id).where(Image.has_text)
    if wanted.annotator_id is not None:
        theirs = select(Action.id).filter_by(dataset_id=dataset_id, user_id=wanted.annotator_id)
        edited = edited_since(Object, 0).where(Edit.action_id.in_(theirs.where(*_BY_HAND)))
        yield select(Object.image_id).where(Object.id.in_(edited), ~Object.deleted)
