"""A second person labels a sample without seeing the first labels."""

import random
from dataclasses import dataclass

from sqlalchemy import delete, select

from db.errors import STALE, UserError
from db.tables import Action, Edit, Image, Object, Reading, User
from db.words import Origin
from db.workspace import Workspace
from engine.datasets.curation.classes import follow_merges, live_class
from engine.datasets.curation.history import Done, Recorder
from engine.datasets.curation.objects import USABLE, live_objects
from engine.ml.masks.rle import Box

MOST_IN_A_SAMPLE = 1000


@dataclass(frozen=True)
class SampledObject:
    """An object to read again, without its file name, which can give the label away."""

    object_id: int
    reader_id: int
    reader: str
    picture_digest: str
    box: Box | None
    mask_digest: str | None
    group: str  # its patient, or else its image
    first: int  # the class that it had when it was drawn
    second: int | None
    settled: bool


def draw_sample(workspace: Workspace, dataset_id: int, size: int, user_id: int) -> int:
    """Draw random labels in which this user had no hand, and return how many there were."""
    own = (
        select(Edit.subject_id)
        .join(Action)
        .where(Action.user_id == user_id, Action.dataset_id == dataset_id, Action.verb != "import")
        .where(Edit.subject == Object.__tablename__)
    )
    read = select(Reading.object_id).filter_by(reader_id=user_id)
    query = live_objects(dataset_id, Object.id, Object.class_id)
    with workspace.db.write() as session:
        others = session.execute(
            query.where(USABLE, Object.id.not_in(own), Object.id.not_in(read))
        ).all()
        if not others:
            raise UserError(
                "Every label here is your own or read by you: another account must read it."
            )
        drawn = random.sample(others, min(size, MOST_IN_A_SAMPLE, len(others)))
        session.add_all(
            Reading(object_id=key, reader_id=user_id, first_id=class_id, turn=random.random())
            for key, class_id in drawn
        )
        return len(drawn)


def readings(workspace: Workspace, dataset_id: int) -> list[SampledObject]:
    """List the readings shuffled, since the order of import often follows the class."""
    query = (
        live_objects(
            dataset_id,
            Reading,
            User.name,
            Image.picture_digest,
            Object.box,
            Object.mask_digest,
            Object.class_id,
            Image.patient,
        )
        .join(Reading, Reading.object_id == Object.id)
        .join(User, User.id == Reading.reader_id)
        .order_by(Reading.turn)
    )
    with workspace.db.read() as session:
        heirs = follow_merges(session, dataset_id)
        items = []
        for row, reader, digest, box, mask, class_id, patient in session.execute(query):
            first, second = heirs[row.first_id], heirs.get(row.second_id)
            item = SampledObject(
                row.object_id,
                row.reader_id,
                reader,
                digest,
                box and Box(*box),
                mask,
                patient or digest,
                first.id,
                second.id if second else None,
                settled=row.settled or class_id != first.id or second is None or second.deleted,
            )
            items.append(item)
        return items


def read_as(
    workspace: Workspace, dataset_id: int, object_id: int, class_id: int, user_id: int
) -> None:
    """Record the reader's answer, which never replaces another. It changes no label."""
    with workspace.db.write() as session:
        row = session.get(Reading, (object_id, user_id))
        if row is None or row.second_id not in (None, class_id):
            raise UserError(STALE)
        row.second_id = live_class(session, dataset_id, class_id).id


def reopen_reading(workspace: Workspace, item: SampledObject) -> None:
    """Put a reading back as `item` has it: unread, or read and not settled."""
    with workspace.db.write() as session:
        row = session.get_one(Reading, (item.object_id, item.reader_id))
        row.second_id, row.settled = item.second, False


def stop_reading(workspace: Workspace, dataset_id: int, user_id: int) -> None:
    unread = delete(Reading).filter_by(reader_id=user_id, second_id=None)
    with workspace.db.write() as session:
        session.execute(unread.where(Reading.object_id.in_(live_objects(dataset_id, Object.id))))


def settle_reading(
    workspace: Workspace, dataset_id: int, item: SampledObject, class_id: int, user_id: int
) -> Done:
    """Settle a disagreement. A new label settles it by itself, so undoing that reopens it."""
    with workspace.db.write() as session:
        row = session.scalar(live_objects(dataset_id, Object).where(Object.id == item.object_id))
        reading = session.get_one(Reading, (item.object_id, item.reader_id))
        if row is None or row.class_id != item.first or reading.settled:
            raise UserError(STALE)
        recorder = Recorder(session, dataset_id, user_id, "label")
        right = live_class(session, dataset_id, class_id)
        if right.id == row.class_id:
            reading.settled = True
        else:
            recorder.change(row, class_id=right.id, label_origin=Origin.PERSON)
        return recorder.done(f'Settled the last one as "{right.name}".')


def disagreements(items: list[SampledObject]) -> list[SampledObject]:
    return [item for item in items if item.second not in (None, item.first) and not item.settled]
