"""What a person does in an inspection. Each step counts once, and is kept with who and when."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Inspection, InspectionLine, InspectionObject, InspectionStep, new_key, now
from db.words import EventKind, Identity, LineRemark, UserRole
from db.workspace import Workspace
from engine.basics.wording import listed, tidy
from engine.datasets.curation.datasets import MAX_NAME_LENGTH, get_dataset
from engine.datasets.curation.editing import Key, RowId
from engine.datasets.curation.objects import MAX_NOTE_LENGTH
from engine.inference.inspections.records import find_row, line_of
from engine.inference.inspections.tally import forget_comparisons, name_of, recount, reopen
from engine.inference.recognition.checklists import MAX_QUANTITY, Checklist, get_checklist
from engine.inference.recognition.recogniser import with_present_names
from engine.platform.people.events import note
from engine.training.records import RunInfo, model_in_use

Note = Annotated[str, Field(max_length=MAX_NOTE_LENGTH), AfterValidator(tidy)]
PlaceName = Annotated[str, Field(max_length=MAX_NAME_LENGTH), AfterValidator(tidy)]

FINISHED = "This inspection is finished, so only an amendment can change it."
UNSEEN = "The inspection changed before it could be finished. Look at it again, and then finish."


class Change(BaseModel):
    key: Key = Field(default_factory=new_key)
    tab: Key | None = None
    reason: Note = ""  # for amending a finished inspection

    def apply(self, session: Session, inspection: Inspection, user_id: int) -> str:
        """Change the inspection, and say what was done."""
        raise NotImplementedError


class Identify(Change):
    """Say what an object is. Without an `identity`, take that back."""

    verb: Literal["identify"] = "identify"
    object: RowId
    identity: Identity | None
    name: str | None = None
    another: bool | None = None

    def apply(self, session: Session, inspection: Inspection, user_id: int) -> str:
        row = _object(inspection, self.object)
        known = {*inspection.class_names, *(line.name for line in inspection.lines)}
        if self.identity is Identity.ITEM and self.name not in known:
            raise UserError("That item is not on the list, and the model does not know it.")
        was, before = name_of(row), _describe_object(row)
        row.identity = self.identity
        row.name = self.name if self.identity is Identity.ITEM else None
        if name_of(row) != was:
            forget_comparisons(inspection, was)
            reopen(inspection, name_of(row))
        row.another = self.another if row.name else None
        return f"Object {row.number}: {before} → {_describe_object(row)}"


class Count(Change):
    """Tick a line by hand, or note what is wrong with it. With neither, take that back."""

    verb: Literal["count"] = "count"
    line: RowId
    by_hand: Annotated[int, Field(ge=0, le=MAX_QUANTITY)] | None = None
    remark: LineRemark | None = None

    def apply(self, session: Session, inspection: Inspection, user_id: int) -> str:
        if (line := next((n for n in inspection.lines if n.number == self.line), None)) is None:
            raise UserError("There is no such line on this list.")
        before = _describe_line(inspection, line)
        line.by_hand, line.remark = self.by_hand, self.remark
        recount(inspection)
        return f"{line.name}: {before} → {_describe_line(inspection, line)}"


class Locate(Change):
    """Say which trolley or room it is."""

    verb: Literal["locate"] = "locate"
    place: PlaceName

    def apply(self, session: Session, inspection: Inspection, user_id: int) -> str:
        before = inspection.place or "none"
        inspection.place = get_checklist(session, inspection.checklist_id).spelling_of(self.place)
        return f"Place: {before} → {inspection.place or 'none'}"


class Finish(Change):
    """Close it as the person saw it. What is still unticked is then missing."""

    verb: Literal["finish"] = "finish"
    seen: RowId  # the last step that the tab had shown
    note: Note = ""

    def apply(self, session: Session, inspection: Inspection, user_id: int) -> str:
        if inspection.finished_at:
            raise UserError("This inspection has been finished already.")
        if any(s.id > self.seen and (not s.tab or s.tab != self.tab) for s in inspection.steps):
            raise UserError(UNSEEN)
        if not inspection.practice:
            self._require_details(session, inspection)
            what = f"Finished inspection {inspection.id}"
            note(session, EventKind.INSPECTION, user_id, what, inspection.dataset_id)
        inspection.finished_at, inspection.finished_by = now(), user_id
        inspection.note = self.note or None
        return "Finished"

    def _require_details(self, session: Session, inspection: Inspection) -> None:
        lines = (line_of(row, finished=True) for row in inspection.lines if row.critical)
        grave = [f"{line.name} is {line.state}" for line in lines if not line.in_order]
        if grave and not self.note:
            raise UserError(f"Critical: {listed(grave)}. Write a note of what was done about it.")
        if not inspection.place and get_checklist(session, inspection.checklist_id).places:
            raise UserError("Say which trolley or room this is.")


def model_for(workspace: Workspace, checklist: Checklist) -> RunInfo | None:
    """Find the model in use for a checklist, with its classes' present names."""
    with workspace.db.read() as session:
        dataset = get_dataset(session, checklist.dataset_id)
    run = model_in_use(workspace, dataset)
    return run and with_present_names(workspace, run)


def start_inspection(
    workspace: Workspace,
    checklist: Checklist,
    run: RunInfo | None,
    user_id: int,
    *,
    place: str = "",
    practice: bool = False,
    key: str | None = None,
) -> str:
    """Start an inspection, unless its key exists, and return that. `run` has its present names."""
    key = key or new_key()
    only_place = checklist.places[0] if len(checklist.places) == 1 else ""
    with workspace.db.write(UserRole.INSPECTOR) as session:
        if session.scalar(select(exists().where(Inspection.key == key))):
            return key
        row = Inspection(
            key=key,
            dataset_id=checklist.dataset_id,
            checklist_id=checklist.id,
            checklist=checklist.name,
            place="" if practice else checklist.spelling_of(place) or only_place,
            practice=practice,
            run_id=run and run.id,
            model=run and " · ".join(filter(None, (f"Run {run.id}", run.name, run.description))),
            class_ids=run.class_ids if run else [],
            class_names=run.classes if run else [],
            started_by=user_id,
            lines=[InspectionLine(number=n, **vars(i)) for n, i in enumerate(checklist.items, 1)],
            steps=[InspectionStep(user_id=user_id, what="Started")],
        )
        session.add(row)
        session.flush()
        if not practice:
            what = f"Started inspection {row.id}"
            note(session, EventKind.INSPECTION, user_id, what, row.dataset_id)
    return key


def take_step(workspace: Workspace, key: str, change: Change, user_id: int) -> None:
    """Apply a change to an inspection. A finished one takes it only with a reason."""
    with workspace.db.write(UserRole.INSPECTOR) as session:
        inspection = find_row(session, key)
        if is_taken(inspection, change.key):
            return
        amending = inspection.finished_at is not None
        if amending and not (change.reason or isinstance(change, Finish)):
            raise UserError(FINISHED)
        what = change.apply(session, inspection, user_id)
        reason = change.reason if amending else None
        keep_step(inspection, user_id, what, key=change.key, tab=change.tab, reason=reason)
        if amending and not inspection.practice:
            what = f"Amended inspection {inspection.id}"
            note(session, EventKind.INSPECTION, user_id, what, inspection.dataset_id)


def is_taken(inspection: Inspection, step_key: str) -> bool:
    return any(step.key == step_key for step in inspection.steps)


def keep_step(inspection: Inspection, user_id: int, what: str, **details: str | None) -> None:
    """Add a step to the inspection's history, and count again."""
    inspection.steps.append(InspectionStep(user_id=user_id, what=what, **details))
    recount(inspection)


def _object(inspection: Inspection, number: int) -> InspectionObject:
    for photo in inspection.photos:
        for row in photo.objects:
            if row.number == number:
                return row
    raise UserError("That object's photo has been removed.")


def _describe_object(row: InspectionObject) -> str:
    if name := name_of(row):
        return name + {True: ", another one", False: ", seen before", None: ""}[row.another]
    words = {Identity.UNLISTED: "not on the list", Identity.NOT_AN_ITEM: "not an item"}
    return words[row.identity] if row.identity else "unsettled"


def _describe_line(inspection: Inspection, row: InspectionLine) -> str:
    line = line_of(row, finished=inspection.finished_at is not None)
    return f"{line.state} ({line.found} of {line.quantity})"
