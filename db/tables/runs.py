"""What was trained on, how it was split, and what each model answered."""

from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from db.tables.base import NEVER_REUSE_IDS, Base, Created, Digest, Id
from db.tables.jobs import Job
from db.words import Layout, MaskOrigin, Origin, Role, Split, Verdict


class Snapshot(Base):
    """Labels and masks as they were when a run started. Runs on unchanged data share one."""

    __tablename__ = "snapshots"
    __table_args__ = (UniqueConstraint("dataset_id", "digest"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"))
    digest: Mapped[Digest]
    # Both in the order of a prediction's scores. A negative id is the absence of that finding.
    class_ids: Mapped[list[int]]
    class_names: Mapped[list[str]]
    judged: Mapped[bool] = mapped_column(default=False)  # by a run, even one since deleted
    created_at: Mapped[Created]


class SnapshotObject(Base):
    __tablename__ = "snapshot_objects"

    snapshot_id: Mapped[int] = mapped_column(ForeignKey("snapshots.id"), primary_key=True)
    object_id: Mapped[int] = mapped_column(ForeignKey("objects.id"), primary_key=True)
    image_id: Mapped[int] = mapped_column(ForeignKey("images.id"))
    label: Mapped[int]  # a place in the snapshot's classes
    label_origin: Mapped[Origin]
    box: Mapped[list[int] | None]
    mask_digest: Mapped[Digest | None] = mapped_column(ForeignKey("masks.digest"))
    mask_origin: Mapped[Origin | None]
    layout: Mapped[Layout]
    role: Mapped[Role]
    group_id: Mapped[int]
    source: Mapped[str | None]
    view: Mapped[str | None]
    device: Mapped[str | None]
    columns: Mapped[dict[str, Any] | None]


class FoldPlan(Base):
    """One division of a snapshot's teaching objects, reused by every run that asks for the same."""

    __tablename__ = "fold_plans"
    __table_args__ = (UniqueConstraint("snapshot_id", "scheme", "seed"),)

    id: Mapped[Id]
    snapshot_id: Mapped[int] = mapped_column(ForeignKey("snapshots.id"))
    scheme: Mapped[str]
    seed: Mapped[int]


class Fold(Base):
    """The fold in which an object is held out."""

    __tablename__ = "folds"

    plan_id: Mapped[int] = mapped_column(ForeignKey("fold_plans.id"), primary_key=True)
    object_id: Mapped[int] = mapped_column(ForeignKey("objects.id"), primary_key=True)
    fold: Mapped[int]


class Run(Base):
    __tablename__ = "runs"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), index=True)
    parent_id: Mapped[int | None] = mapped_column(ForeignKey("runs.id"))
    # Findings that are trained together each have a row, and all name the first of them here.
    lead_id: Mapped[int | None]
    # For each finding that could not be trained with them, by its class id: why not.
    untrained: Mapped[dict[str, Any] | None]
    snapshot_id: Mapped[int] = mapped_column(ForeignKey("snapshots.id"))
    plan_id: Mapped[int] = mapped_column(ForeignKey("fold_plans.id"))
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"), index=True)
    recipe: Mapped[str]
    settings: Mapped[dict[str, Any]]
    seed: Mapped[int]
    last_edit: Mapped[int]  # the latest that its snapshot is sure to include
    chosen_classes: Mapped[bool]
    positive: Mapped[int | None]  # a place in the snapshot's classes
    notes: Mapped[list[str]]  # what the data check said about the snapshot
    # For each role, how many objects had been relabelled, excluded or labelled by a model's lead.
    hindsight: Mapped[dict[str, Any]]
    main_method: Mapped[str | None]
    findings: Mapped[list[str] | None]  # what else explains its score; said with every prediction
    thresholds: Mapped[dict[str, Any] | None]  # of the final model's verdicts
    # From validation data, for each model and class: the threshold for each percent of sensitivity.
    cutoffs: Mapped[dict[str, Any] | None]
    versions: Mapped[dict[str, Any] | None]
    provenance: Mapped[list[str] | None]  # of a model from another workspace: how it did there
    name: Mapped[str | None]
    remark: Mapped[str | None]
    in_use: Mapped[bool] = mapped_column(default=False)
    created_by: Mapped[int] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[Created]

    snapshot: Mapped[Snapshot] = relationship()
    job: Mapped[Job] = relationship()


class Prediction(Base):
    """One model's answer for one object. Every figure is computed from this table.

    An object that automatic masks missed has no scores. A stray mask has no object, only a box.
    """

    __tablename__ = "predictions"
    __table_args__ = (
        UniqueConstraint("run_id", "method", "repeat", "fold", "mask_origin", "object_id"),
    )

    id: Mapped[Id]
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"))
    method: Mapped[str]
    repeat: Mapped[int] = mapped_column(default=0)
    fold: Mapped[int]  # from 1, or words.FINAL
    mask_origin: Mapped[MaskOrigin] = mapped_column(default=MaskOrigin.GIVEN)
    object_id: Mapped[int | None] = mapped_column(ForeignKey("objects.id"))
    image_id: Mapped[int] = mapped_column(ForeignKey("images.id"))
    box: Mapped[list[int] | None]
    split: Mapped[Split]
    predicted: Mapped[int | None]
    scores: Mapped[list[float] | None]
    reliability: Mapped[float | None]
    verdict: Mapped[Verdict | None]


class Curve(Base):
    """How one fold's training went, step by step."""

    __tablename__ = "curves"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), primary_key=True)
    method: Mapped[str] = mapped_column(primary_key=True)
    repeat: Mapped[int] = mapped_column(primary_key=True, default=0)
    fold: Mapped[int] = mapped_column(primary_key=True)
    unit: Mapped[str]
    steps: Mapped[list[int]]
    training_loss: Mapped[list[float]]
    held_out_loss: Mapped[list[float]]
    episode_accuracies: Mapped[list[float]]
    seconds: Mapped[list[float]]
