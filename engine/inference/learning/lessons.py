"""Turns what people settled in inspections into teaching tables.

Only a person's word teaches. A tick that nobody looked at is left off the table, or the model would
learn its own mistakes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session, selectinload

from db.tables import (
    Action,
    Edit,
    Image,
    Import,
    ImportedFile,
    Inspection,
    InspectionObject,
    InspectionPhoto,
    InspectionStep,
    Object,
)
from db.words import (
    NOT_AN_ITEM,
    Identity,
    Layout,
    LineRemark,
    Origin,
    Outcome,
    Role,
    Search,
    Status,
)
from db.workspace import Workspace
from engine.basics.wording import counted, listed
from engine.datasets.curation.classes import ClassFinder, class_ids_by_name, follow_merges
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.history import Done, Recorder
from engine.datasets.curation.objects import mask_columns
from engine.ml.masks.geometry import is_cut_off
from engine.ml.masks.rle import Rle

VERB = "teach from inspections"
# The latest corrected inspections are kept back, to try the next model on: 1 in 4, up to 3.
KEPT_ONE_IN, MOST_KEPT = 4, 3
TEACHES = InspectionObject.identity.in_([Identity.ITEM, Identity.NOT_AN_ITEM])


@dataclass(frozen=True)
class Waiting:
    """What inspections could teach, and have not yet."""

    inspections: int
    items: int
    non_items: int
    kept_back: int  # further inspections, which are to try the next model

    @property
    def description(self) -> str:
        parts = [counted(self.items, "item")] if self.items else []
        parts += [f'{counted(self.non_items, "mark")} of "not an item"'] if self.non_items else []
        settled = f", with {listed(parts)} that a person settled" if parts else ""
        return counted(self.inspections, "inspection") + settled

    @property
    def sentences(self) -> list[str]:
        said = f"{self.description} can teach the model."
        kept = (
            f"{counted(self.kept_back, 'later inspection')} will not teach yet, so that a new "
            "model can be tried on photos that it has not seen."
        )
        return [
            said if self.inspections else "No correction is waiting to teach.",
            *([kept] if self.kept_back else []),
        ]


@dataclass(frozen=True)
class _Mark:
    """A person's word on one outline."""

    mask: Rle
    name: str | None  # None for what is not an item
    class_id: int | None  # None also for an item that has no class yet
    confirmed: bool  # the model had guessed the same


@dataclass(frozen=True)
class _Lesson:
    photo: InspectionPhoto
    marks: list[_Mark]


def has_inspections(workspace: Workspace, dataset: Dataset) -> bool:
    """Tell whether any real inspection of a dataset has been finished."""
    with workspace.db.read() as session:
        return bool(session.scalar(finished_inspections(dataset.id, Inspection.id).limit(1)))


def waiting_lessons(workspace: Workspace, dataset: Dataset) -> Waiting:
    with workspace.db.read() as session:
        return _count(*_lessons(session, dataset.id, keep_back=True))


def teach_lessons(
    workspace: Workspace, dataset: Dataset, user_id: int, *, keep_back: bool = True
) -> Done:
    """Add the waiting photos to the dataset, and bring those of amended inspections up to date."""
    with workspace.db.write() as session:
        lessons, kept = _lessons(session, dataset.id, keep_back=keep_back)
        recorder = Recorder(session, dataset.id, user_id, VERB)
        if not lessons:
            return recorder.done(_count(lessons, kept).sentences[0])
        _add_images(recorder, [each.photo for each in lessons if each.photo.image_id is None])
        classes = ClassFinder(recorder)
        for lesson in lessons:
            _set_objects(recorder, lesson, classes)
        return recorder.done(f"Added {_count(lessons, kept).description} to the teaching photos.")


def _count(lessons: Sequence[_Lesson], kept: Sequence[_Lesson]) -> Waiting:
    marks = [mark for lesson in lessons for mark in lesson.marks]
    inspections, later = (
        len({each.photo.inspection_id for each in own}) for own in (lessons, kept)
    )
    items = sum(mark.name is not None for mark in marks)
    return Waiting(inspections, items, len(marks) - items, later)


def _lessons(
    session: Session, dataset_id: int, *, keep_back: bool
) -> tuple[list[_Lesson], list[_Lesson]]:
    """List the photos that the dataset lacks or has out of date, and those that are kept back."""
    settled = InspectionPhoto.picture_digest.is_not(None) & InspectionPhoto.objects.any(TEACHES)
    corrected = session.scalars(
        finished_inspections(dataset_id, Inspection.id).where(Inspection.photos.any(settled))
    ).all()
    latest = corrected[: min(MOST_KEPT, len(corrected) // KEPT_ONE_IN) if keep_back else 0]
    heirs, ids = follow_merges(session, dataset_id), class_ids_by_name(session, dataset_id)
    live = {key: heir.id for key, heir in heirs.items() if not heir.deleted}
    lessons: list[_Lesson] = []
    kept: list[_Lesson] = []
    for inspection, photo in _candidates(session, dataset_id):
        lesson = _Lesson(photo, _marks(inspection, photo, live, ids))
        if photo.image_id is None and lesson.marks:
            (kept if inspection.id in latest else lessons).append(lesson)
        elif photo.image_id and _is_out_of_date(session, lesson):
            lessons.append(lesson)
    return lessons, kept


def finished_inspections(dataset_id: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Select from the real, finished inspections, the latest first."""
    real = (Inspection.dataset_id == dataset_id) & ~Inspection.practice
    query = (
        select(*columns).select_from(Inspection).where(real, Inspection.finished_at.is_not(None))
    )
    return query.order_by(Inspection.finished_at.desc(), Inspection.id.desc())


def _candidates(session: Session, dataset_id: int) -> list[tuple[Inspection, InspectionPhoto]]:
    """List the settled photos that are new to the dataset, or were amended or undone since."""
    same_picture = exists().where(
        Image.dataset_id == dataset_id, Image.picture_digest == InspectionPhoto.picture_digest
    )
    new = InspectionPhoto.image_id.is_(None) & InspectionPhoto.objects.any(TEACHES) & ~same_picture
    binned = exists().where(Image.id == InspectionPhoto.image_id, Image.deleted, ~Image.erased)
    amended = Inspection.steps.any(InspectionStep.reason.is_not(None))
    query = (
        finished_inspections(dataset_id, Inspection, InspectionPhoto)
        .join(Inspection.photos)
        .where(InspectionPhoto.picture_digest.is_not(None))
        .where(new | binned | (amended & InspectionPhoto.image_id.is_not(None)))
        .options(selectinload(Inspection.lines), selectinload(InspectionPhoto.objects))
    )
    # Of one picture in two inspections, the later one teaches.
    by_picture = {
        photo.picture_digest: (inspection, photo)
        for inspection, photo in reversed(session.execute(query).all())
    }
    return list(by_picture.values())


def _marks(
    inspection: Inspection, photo: InspectionPhoto, live: dict[int, int], ids: dict[str, int]
) -> list[_Mark]:
    """Read what a person said of a photo, with its classes as they are now."""
    known = dict(zip(inspection.class_names, inspection.class_ids, strict=True))
    known |= {line.name: line.class_id for line in inspection.lines if line.class_id}
    named = Counter(row.name for row in photo.objects)
    # Whoever noted that an item is missing has taken back the word on its objects.
    denied = {
        line.name
        for line in inspection.lines
        if line.remark is LineRemark.MISSING and line.by_model + line.by_person < named[line.name]
    }
    marks = []
    for row in photo.objects:
        if not row.mask:
            continue
        mask = Rle(photo.width, photo.height, row.mask)
        if row.identity is Identity.NOT_AN_ITEM:
            marks.append(_Mark(mask, None, None, confirmed=False))
        elif row.identity is Identity.ITEM and row.name and row.name not in denied:
            if is_cut_off(mask):  # a part would teach the wrong shape, at three times the weight
                continue
            class_id = known.get(row.name) or ids.get(row.name.casefold())
            if class_id is None or class_id in live:  # a deleted class stays deleted
                marks.append(_Mark(mask, row.name, live.get(class_id or 0), row.name == row.guess))
    return marks


def _is_out_of_date(session: Session, lesson: _Lesson) -> bool:
    """Tell whether a taught photo differs from its record. One that was edited since is left."""
    image = session.get_one(Image, lesson.photo.image_id)
    rows = session.scalars(select(Object).filter_by(image_id=image.id)).all()
    concerning = (Edit.subject == Image.__tablename__) & (Edit.subject_id == image.id)
    concerning |= (Edit.subject == Object.__tablename__) & Edit.subject_id.in_([r.id for r in rows])
    by_others = select(Edit.id).join(Action).where(Action.verb != VERB, Action.undoes_id.is_(None))
    if image.erased or any(r.erased for r in rows) or session.scalar(by_others.where(concerning)):
        return False
    there = {(r.mask_digest, r.class_id, r.note is None) for r in rows if not r.deleted}
    return there != {(m.mask.digest, m.class_id, m.name is not None) for m in lesson.marks}


def _add_images(recorder: Recorder, photos: Sequence[InspectionPhoto]) -> None:
    """Make each photo a teaching table, on the picture that its inspection has stored."""
    if not photos:
        return
    session, dataset_id = recorder.session, recorder.dataset_id
    table = {"layout": Layout.TABLE, "role": Role.TEACH, "search": Search.FOUND}
    images = recorder.create_all(
        [Image(dataset_id=dataset_id, picture_digest=p.picture_digest, **table) for p in photos]
    )
    action = recorder.action
    batch = Import(dataset_id=dataset_id, user_id=action.user_id, action_id=action.id, options={})
    session.add(batch)
    session.flush()
    for photo, image in zip(photos, images, strict=True):
        photo.image_id = image.id
        name = f"inspection-{photo.inspection_id}-photo-{photo.id}.jpg"
        session.add(
            ImportedFile(import_id=batch.id, name=name, outcome=Outcome.ADDED, image_id=image.id)
        )


def _set_objects(recorder: Recorder, lesson: _Lesson, classes: ClassFinder) -> None:
    session = recorder.session
    image = session.get_one(Image, lesson.photo.image_id)
    recorder.change(image, deleted=not lesson.marks)
    rows = {r.mask_digest: r for r in session.scalars(select(Object).filter_by(image_id=image.id))}
    for mark in lesson.marks:
        columns = mask_columns(session, mark.mask, Origin.ACCEPTED) | _label(mark, classes)
        if row := rows.pop(mark.mask.digest, None):
            recorder.change(row, deleted=False, **columns)
        else:
            recorder.create(Object(image_id=image.id, **columns))
    for row in rows.values():
        recorder.change(row, deleted=True)


def _label(mark: _Mark, classes: ClassFinder) -> dict[str, object]:
    if mark.name is None:
        unlabelled = {"class_id": None, "label_origin": None}
        return unlabelled | {"status": Status.EXCLUDED, "note": NOT_AN_ITEM}
    return {
        "class_id": mark.class_id or classes.find_or_create(mark.name),
        "label_origin": Origin.ACCEPTED if mark.confirmed else Origin.PERSON,
        "status": Status.ACTIVE,
        "note": None,
    }
