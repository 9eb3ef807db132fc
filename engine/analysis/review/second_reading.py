"""A second person labels a sample without seeing the first labels."""

import random
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import cohen_kappa_score
from sqlalchemy import delete, select

from db.errors import UserError
from db.tables import Action, Class, Edit, Image, Object, Reading, User
from db.words import Origin
from db.workspace import Workspace
from engine.basics.wording import counted, decimal, percent
from engine.datasets.curation.classes import live_class
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.objects import USABLE, live_objects
from engine.ml.masks.rle import Box

MOST_IN_A_SAMPLE = 1000


@dataclass(frozen=True)
class SampledObject:
    """It has no file name, which can give the label away."""

    object_id: int
    reader_id: int
    reader: str
    picture_digest: str
    box: Box | None
    mask_digest: str | None
    first: int  # the class that it had when it was drawn
    second: int | None
    settled: bool


@dataclass(frozen=True)
class Agreement:
    reader: str
    count: int
    agreed: int
    kappa: float | None  # None where both gave one and the same class throughout

    @property
    def sentence(self) -> str:
        return (
            f"{self.reader} agreed with {self.agreed:,} of {counted(self.count, 'label')} "
            f"({percent(self.agreed / self.count)}). Cohen's kappa: {decimal(self.kappa)}."
        )


def draw_sample(workspace: Workspace, dataset_id: int, size: int, user_id: int) -> int:
    """At random, from the labels that this user has had no hand in. Returns how many there were."""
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
    """In a random order, since the order of import often follows the class."""
    query = (
        live_objects(
            dataset_id,
            Reading,
            User.name,
            Image.picture_digest,
            Object.box,
            Object.mask_digest,
            Object.class_id,
        )
        .join(Reading, Reading.object_id == Object.id)
        .join(User, User.id == Reading.reader_id)
        .order_by(Reading.turn)
    )
    with workspace.db.read() as session:
        live = set(
            session.scalars(select(Class.id).filter_by(dataset_id=dataset_id, deleted=False))
        )
        return [
            SampledObject(
                row.object_id,
                row.reader_id,
                reader,
                digest,
                box and Box(*box),
                mask,
                row.first_id,
                row.second_id,
                settled=row.settled or class_id != row.first_id or row.second_id not in live,
            )
            for row, reader, digest, box, mask, class_id in session.execute(query)
        ]


def read_as(
    workspace: Workspace, dataset_id: int, object_id: int, class_id: int, user_id: int
) -> None:
    """It changes no label."""
    with workspace.db.write() as session:
        if (row := session.get(Reading, (object_id, user_id))) and row.second_id is None:
            row.second_id = live_class(session, dataset_id, class_id).id


def stop_reading(workspace: Workspace, dataset_id: int, user_id: int) -> None:
    unread = delete(Reading).filter_by(reader_id=user_id, second_id=None)
    with workspace.db.write() as session:
        session.execute(unread.where(Reading.object_id.in_(live_objects(dataset_id, Object.id))))


def settle_reading(
    workspace: Workspace, dataset_id: int, item: SampledObject, class_id: int, user_id: int
) -> None:
    with workspace.db.write() as session:
        row = session.scalar(live_objects(dataset_id, Object).where(Object.id == item.object_id))
        if row is None:
            raise UserError("That object has been deleted.")
        if row.class_id != live_class(session, dataset_id, class_id).id:
            recorder = Recorder(session, dataset_id, user_id, "label")
            recorder.change(row, class_id=class_id, label_origin=Origin.PERSON)
        session.get_one(Reading, (item.object_id, item.reader_id)).settled = True


def agreements(items: list[SampledObject]) -> list[Agreement]:
    """For each reader, with the labels as they were. Settling a disagreement does not hide it."""
    found = []
    for reader in sorted({item.reader for item in items if item.second}):
        first, second = np.array(
            [(i.first, i.second) for i in items if i.reader == reader and i.second]
        ).T
        varied = len({*first, *second}) > 1
        kappa = float(cohen_kappa_score(first, second)) if varied else None
        found.append(Agreement(reader, len(first), int((first == second).sum()), kappa))
    return found


def disagreements(items: list[SampledObject]) -> list[SampledObject]:
    return [item for item in items if item.second not in (None, item.first) and not item.settled]
