"""Applies what the editor sends: each action once, in order, and none from a stale tab."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import and_, or_, select
from sqlalchemy.orm import Session

from db.errors import NotAllowed, UserError
from db.tables import Action, Class, Dataset, Edit, Image, Object, User
from db.words import Author, Origin, Status
from db.workspace import Workspace
from engine.basics.wording import tidy
from engine.datasets.curation.bulk import FREE_OF_TEXT
from engine.datasets.curation.classes import ClassFinder, live_class
from engine.datasets.curation.findings import State, as_stored, states_of
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.objects import MAX_NOTE_LENGTH, mask_columns
from engine.datasets.curation.undo import revert, set_columns
from engine.datasets.curation.versions import restore_version
from engine.datasets.pictures.regions import load_masks
from engine.ml.masks.rle import Rle

Key = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
RowId = Annotated[int, Field(ge=0, lt=2**31)]


class Reported(BaseModel):
    """The state of one finding."""

    label: RowId | str  # as in a `Change`
    state: State


class Change(BaseModel):
    """A change to one object, which is created if its key is new. Omitted fields stay."""

    model_config = ConfigDict(extra="forbid")

    key: Key
    label: RowId | str | None = None  # a class's id, or the name of one that may be new
    label_was_suggested: bool = False
    findings: list[Reported] = []  # those that change
    mask: list[int] | None = None  # COCO's run lengths, uncompressed
    accept_mask: str | None = None  # the digest of the suggestion that the user saw
    status: Status = Status.ACTIVE
    note: Annotated[str, Field(max_length=MAX_NOTE_LENGTH)] | None = None
    deleted: bool = False
    restore: RowId | None = None  # an edit in its history


class EditorAction(BaseModel):
    model_config = ConfigDict(extra="forbid")

    key: Key
    tab: Key
    image: RowId
    seen: RowId  # the latest edit that the tab knew of when it showed the image
    verb: Literal[
        "label",
        "accept",
        "mask",
        "split",
        "merge",
        "delete",
        "unsure",
        "exclude",
        "include",
        "restore",
        "mark text",
        "undo",
        "redo",
    ]
    changes: list[Change] = []
    undoes: Key | None = None


@dataclass(frozen=True)
class Receipt:
    key: str
    image: int
    refusal: str | None = None  # why it was not done, or not all of it
    unseen: int | None = None  # the edit that made it stale. With this as `seen` it would be done
    remark: str | None = None  # what the tab did not know, though it was done


def apply_action(workspace: Workspace, action: EditorAction, user_id: int) -> Receipt:
    """Commit an action, unless its image was changed elsewhere after the tab showed it."""
    try:
        with workspace.db.write() as session:
            image = session.get(Image, action.image)
            if image is None or image.erased:
                raise UserError("This image has been erased.")
            if _action(session, action.key) is not None:
                return Receipt(action.key, image.id)
            recorder = Recorder(
                session, image.dataset_id, user_id, action.verb, tab=action.tab, key=action.key
            )
            if action.undoes:
                return Receipt(action.key, image.id, _undo(recorder, action.undoes))
            if stale := _stale(session, action):
                return stale
            for change in action.changes:
                _apply(recorder, image, change)
            if action.verb == "mark text":
                recorder.change(image, **FREE_OF_TEXT)
            return Receipt(action.key, image.id, remark=_merge_remark(session, action))
    except NotAllowed:
        raise  # so that the editor keeps the edit
    except UserError as error:
        return Receipt(action.key, action.image, str(error))


def _action(session: Session, key: str) -> Action | None:
    return session.scalar(select(Action).where(Action.key == key))


def _undo(recorder: Recorder, key: str) -> str | None:
    """Revert an action. Returns a refusal if some of it has been changed again since."""
    undone = _action(recorder.session, key)
    if undone and undone.dataset_id == recorder.dataset_id and revert(recorder, undone):
        return "It was changed elsewhere since, so that was left as it is."
    return None


def _stale(session: Session, action: EditorAction) -> Receipt | None:
    """Refuse the action if a person has edited its image or objects elsewhere since `seen`."""
    objects = select(Object.id).where(Object.image_id == action.image)
    about_the_image = or_(
        and_(Edit.subject == Image.__tablename__, Edit.subject_id == action.image),
        and_(Edit.subject == Object.__tablename__, Edit.subject_id.in_(objects)),
    )
    latest = session.execute(
        select(Edit.id, User.name)
        .join(Action, Action.id == Edit.action_id)
        .join(User, User.id == Action.user_id)
        .where(Edit.id > action.seen, about_the_image)
        .where(Action.author == Author.PERSON, Action.tab.is_distinct_from(action.tab))
        .order_by(Edit.id.desc())
    ).first()
    if latest is None:
        return None
    refusal = f"In another tab, {latest.name} changed this image first."
    return Receipt(action.key, action.image, refusal, latest.id)


def _merge_remark(session: Session, action: EditorAction) -> str | None:
    """Say so if a label went to another class than the one that was asked for."""
    for change in action.changes:
        query = select(Class).join(Object).where(Object.key == change.key)
        if change.label is None or (row := session.scalar(query)) is None:
            continue
        if change.label != row.id and tidy(str(change.label)).casefold() != row.name.casefold():
            return f'That class has been merged, so the label is "{row.name}".'
    return None


def _apply(recorder: Recorder, image: Image, change: Change) -> None:
    row = recorder.session.scalar(select(Object).where(Object.key == change.key))
    if row is not None and (row.erased or row.image_id != image.id):
        raise UserError("This object has been erased.")
    if row is not None and change.restore is not None:
        restore_version(recorder, row, change.restore)
        return
    if change.model_fields_set & {"label", "findings"}:
        has_findings = recorder.session.get_one(Dataset, image.dataset_id).has_findings
        if has_findings != bool(change.findings):
            raise UserError("The way of labelling this dataset has changed: reload the page.")
    values = _label(recorder, change) | _findings(recorder, row, change)
    values |= _mask(recorder.session, image, row, change)
    if "status" in change.model_fields_set:
        values |= {"status": change.status, "note": tidy(change.note or "") or None}
    if row is None:
        recorder.create(Object(key=change.key, image_id=image.id, deleted=change.deleted, **values))
    else:
        # Whoever insists on their work on an object that was deleted elsewhere brings it back.
        set_columns(recorder, row, values | {"deleted": change.deleted})


def _label(recorder: Recorder, change: Change) -> dict[str, Any]:
    if "label" not in change.model_fields_set:
        return {}
    if change.label is None:
        return {"class_id": None, "label_origin": None}
    origin = Origin.ACCEPTED if change.label_was_suggested else Origin.PERSON
    return {"class_id": _class_id(recorder, change.label), "label_origin": origin}


def _findings(recorder: Recorder, row: Object | None, change: Change) -> dict[str, Any]:
    if not change.findings:
        return {}
    states = states_of(row.findings if row else None)
    states |= {_class_id(recorder, each.label): each.state for each in change.findings}
    return {"findings": as_stored(states), "label_origin": Origin.PERSON}


def _class_id(recorder: Recorder, label: int | str) -> int:
    if isinstance(label, str):
        return ClassFinder(recorder).find_or_create(label)
    return live_class(recorder.session, recorder.dataset_id, label).id


def _mask(session: Session, image: Image, row: Object | None, change: Change) -> dict[str, Any]:
    size = (image.picture.width, image.picture.height)
    if change.accept_mask:
        seen = load_masks(session, [change.accept_mask]).get(change.accept_mask)
        # A mask that a person has drawn meanwhile is worth more than the suggestion.
        if (
            seen
            and (seen.width, seen.height) == size
            and row
            and row.mask_origin is Origin.SUGGESTED
        ):
            return mask_columns(session, seen, Origin.ACCEPTED)
    if "mask" not in change.model_fields_set:
        return {}
    try:
        mask = Rle.of_runs(change.mask, *size) if change.mask else None
    except ValueError as error:
        raise UserError("The mask does not fit the image.") from error
    values = mask_columns(session, mask if mask and mask.area else None, Origin.PERSON)
    if values["box"] is None and row and row.mask_origin is Origin.SUGGESTED:
        del values["box"]  # turning a suggestion down keeps the box that it was made from
    return values
