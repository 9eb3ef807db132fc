"""Inspections. Each keeps its own copy of the names that it used, so no later edit changes it."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from db.tables.base import NEVER_REUSE_IDS, Base, Created, Digest, Id, new_key
from db.words import Identity, LineRemark, Verdict

OWNED = "all, delete-orphan"


class InspectionLine(Base):
    """One line of the checklist as it was, and what was found of it."""

    __tablename__ = "inspection_lines"

    inspection_id: Mapped[int] = mapped_column(ForeignKey("inspections.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    class_id: Mapped[int | None] = mapped_column(ForeignKey("classes.id"))  # None if never taught
    quantity: Mapped[int]
    critical: Mapped[bool]
    by_hand: Mapped[int | None]  # how many a person counted in all, on the photos or not
    remark: Mapped[LineRemark | None]
    # Who ticked the ones that were found. Worked out again after each step.
    by_model: Mapped[int] = mapped_column(default=0)
    by_person: Mapped[int] = mapped_column(default=0)


class InspectionObject(Base):
    """An outline on a photo, with the model's answer and a person's."""

    __tablename__ = "inspection_objects"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    photo_id: Mapped[int] = mapped_column(ForeignKey("inspection_photos.id"), index=True)
    number: Mapped[int]  # as shown, through all the photos of the inspection
    mask: Mapped[str | None]  # COCO's compressed run-length encoding. It goes with the photo
    tapped: Mapped[bool]  # the model had missed it, and a person pointed at it
    guess: Mapped[str | None]
    verdict: Mapped[Verdict | None]
    reliability: Mapped[float | None]
    reason: Mapped[str | None]  # why the model is not confident
    likeliest: Mapped[list[str]]
    identity: Mapped[Identity | None]  # None until a person has said
    name: Mapped[str | None]  # the item that the person said it is
    # Whether a person said that it is another one than those of its name on other photos.
    another: Mapped[bool | None]


class InspectionPhoto(Base):
    __tablename__ = "inspection_photos"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    key: Mapped[str] = mapped_column(unique=True, default=new_key)
    inspection_id: Mapped[int] = mapped_column(ForeignKey("inspections.id"), index=True)
    # None once the photo has been deleted or erased.
    picture_digest: Mapped[Digest | None] = mapped_column(ForeignKey("pictures.digest"), index=True)
    width: Mapped[int]
    height: Mapped[int]
    searched: Mapped[bool] = mapped_column(default=False)  # by the model
    image_id: Mapped[int | None] = mapped_column(ForeignKey("images.id"))  # once it has taught
    taken_at: Mapped[Created]

    objects: Mapped[list[InspectionObject]] = relationship(
        cascade=OWNED, order_by=InspectionObject.number
    )


class InspectionStep(Base):
    """One thing that was done in an inspection. A step with a reason is an amendment."""

    __tablename__ = "inspection_steps"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    key: Mapped[str] = mapped_column(unique=True, default=new_key)  # so that a repeat counts once
    inspection_id: Mapped[int] = mapped_column(ForeignKey("inspections.id"), index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    tab: Mapped[str | None]
    what: Mapped[str]
    reason: Mapped[str | None]
    at: Mapped[Created]


class Inspection(Base):
    __tablename__ = "inspections"
    __table_args__ = (Index(None, "dataset_id", "started_at"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    # The phone names it, so that it need not wait for the server.
    key: Mapped[str] = mapped_column(unique=True, default=new_key)
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"))
    checklist_id: Mapped[int] = mapped_column(ForeignKey("checklists.id"), index=True)
    checklist: Mapped[str]
    place: Mapped[str]  # the trolley or room, if one was given
    practice: Mapped[bool]
    run_id: Mapped[int | None]  # no foreign key, since the run may be deleted
    model: Mapped[str | None]
    # The model's classes, in the order of its scores.
    class_ids: Mapped[list[int]]
    class_names: Mapped[list[str]]
    ticks: Mapped[int] = mapped_column(default=0)  # by the model
    overturned: Mapped[int] = mapped_column(default=0)  # of those, by a person
    note: Mapped[str | None]
    started_by: Mapped[int] = mapped_column(ForeignKey("users.id"))
    started_at: Mapped[Created]
    finished_by: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    finished_at: Mapped[datetime | None]

    lines: Mapped[list[InspectionLine]] = relationship(
        cascade=OWNED, order_by=InspectionLine.number
    )
    photos: Mapped[list[InspectionPhoto]] = relationship(cascade=OWNED, order_by=InspectionPhoto.id)
    steps: Mapped[list[InspectionStep]] = relationship(cascade=OWNED, order_by=InspectionStep.id)
