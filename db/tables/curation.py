"""Datasets, their images and objects, and the history of every change to them."""

from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index, false, literal_column, true
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from db.tables.base import NEVER_REUSE_IDS, Base, Created, Digest, Id, new_key
from db.words import Author, Kind, Layout, Origin, Outcome, Role, Search, Status


class Binnable:
    """A deleted row waits in the bin. An erased one is blank, and stays for runs to point at."""

    deleted: Mapped[bool] = mapped_column(default=False)
    erased: Mapped[bool] = mapped_column(default=False)


class Dataset(Base):
    __tablename__ = "datasets"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[Kind]
    synthetic: Mapped[bool] = mapped_column(default=False)
    has_findings: Mapped[bool] = mapped_column(default=False, server_default=false())
    suggest_labels: Mapped[bool]
    suggest_on_test_images: Mapped[bool] = mapped_column(default=False)
    created_by: Mapped[int] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[Created]


class Class(Binnable, Base):
    __tablename__ = "classes"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), index=True)
    name: Mapped[str]
    colour: Mapped[int]  # a place in the palette, kept for life
    digit: Mapped[int | None]  # its key, from 1 to 99. No two live classes share one
    # The class that stands for this one while it is deleted. It is no foreign key, because a
    # database is copied in the order of its ids, and this may point at a later row.
    merged_into: Mapped[int | None]


class Picture(Base):
    """Upright pixels, stored once however often they are imported."""

    __tablename__ = "pictures"

    digest: Mapped[Digest] = mapped_column(primary_key=True)  # of the pixels
    file: Mapped[str]  # in the image store, named by the hash of its bytes
    width: Mapped[int]
    height: Mapped[int]
    bits: Mapped[int]
    sketch: Mapped[bytes] = mapped_column(deferred=True)  # very small and grey, to find copies by


class Blackout(Base):
    """What stands for pixels of which a part was blacked out, should they be imported again."""

    __tablename__ = "blackouts"

    original_digest: Mapped[Digest] = mapped_column(primary_key=True)
    picture_digest: Mapped[Digest] = mapped_column(ForeignKey("pictures.digest"), index=True)


class Mask(Base):
    """A mask in image coordinates. It never changes, so history and snapshots can point at it."""

    __tablename__ = "masks"

    digest: Mapped[Digest] = mapped_column(primary_key=True)
    width: Mapped[int]
    height: Mapped[int]
    counts: Mapped[str]  # COCO's compressed run-length encoding


class Image(Binnable, Base):
    """One import of a picture into a dataset, with what that import said about it."""

    __tablename__ = "images"
    __table_args__ = (Index(None, "dataset_id", "deleted", "id"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"))
    picture_digest: Mapped[Digest | None] = mapped_column(ForeignKey("pictures.digest"), index=True)
    layout: Mapped[Layout]
    role: Mapped[Role]
    # Keyed hashes, never the ids. A sheet may know a patient by another id than the file's tags.
    patient: Mapped[Digest | None] = mapped_column(index=True)
    tagged_patient: Mapped[Digest | None] = mapped_column(index=True)
    accession: Mapped[Digest | None] = mapped_column(index=True)
    # Keyed hashes of a name, a birth date and an issuer, to tell two people with one id apart.
    person: Mapped[dict[str, Any] | None]
    # The code of its patient's id, where another person had that id first.
    namesake_of: Mapped[Digest | None] = mapped_column(index=True)
    kin: Mapped[Digest | None]  # shared by augmented copies, and by a group of an export
    source: Mapped[str | None]
    view: Mapped[str | None]
    device: Mapped[str | None]
    columns: Mapped[dict[str, Any] | None]  # a sheet's further columns that were chosen, as text
    burned_in: Mapped[bool] = mapped_column(default=False)  # by its tags, or by a person
    text_searched: Mapped[bool] = mapped_column(default=False, server_default=false(), index=True)
    text_boxes: Mapped[list[list[int]] | None]  # what the search found, until a person decides
    turn: Mapped[int | None]  # Pillow's transposition that made it upright, for masks that follow
    search: Mapped[Search | None]
    created_at: Mapped[Created]

    picture: Mapped[Picture] = relationship()

    @hybrid_property
    def has_text(self) -> bool:
        """Whether it is held back for text in its pixels."""
        return self.burned_in or self.text_boxes is not None

    @has_text.inplace.expression
    @classmethod
    def _has_text(cls) -> ColumnElement[bool]:
        return cls.burned_in | cls.text_boxes.is_not(None)


class Object(Binnable, Base):
    """What carries a label. With neither mask nor box it is the whole image."""

    __tablename__ = "objects"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    # The editor names a new object itself, so that it need not wait for the server.
    key: Mapped[str] = mapped_column(unique=True, default=new_key)
    image_id: Mapped[int] = mapped_column(ForeignKey("images.id"), index=True)
    class_id: Mapped[int | None] = mapped_column(ForeignKey("classes.id"), index=True)
    # In place of a class, in a dataset of findings: the state of each that was read, by class id.
    findings: Mapped[dict[str, Any] | None]
    label_origin: Mapped[Origin | None]
    box: Mapped[list[int] | None]  # x, y, width, height; never that of a suggested mask
    mask_digest: Mapped[Digest | None] = mapped_column(ForeignKey("masks.digest"))
    mask_origin: Mapped[Origin | None]
    confidence: Mapped[float | None]  # of a suggested mask
    status: Mapped[Status] = mapped_column(default=Status.ACTIVE)
    note: Mapped[str | None]

    image: Mapped[Image] = relationship()


for _name, _key, _few in (
    ("ix_images_with_text", Image.id, Image.burned_in | Image.text_boxes.is_not(None)),
    ("ix_objects_deleted", Object.id, Object.deleted == true()),
):
    Index(_name, _key, sqlite_where=_few, postgresql_where=_few)


class LabelSuggestion(Base):
    """A model's latest guess at an unlabelled object. It is no label, and has no history."""

    __tablename__ = "label_suggestions"

    object_id: Mapped[int] = mapped_column(ForeignKey("objects.id"), primary_key=True)
    class_id: Mapped[int] = mapped_column(ForeignKey("classes.id"))
    certainty: Mapped[float]


class Checklist(Binnable, Base):
    __tablename__ = "checklists"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), index=True)
    name: Mapped[str]
    items: Mapped[dict[str, Any]]  # from a class's id to its quantity, and whether it is critical
    untaught: Mapped[dict[str, Any] | None]  # the same by name, for items that are no class
    places: Mapped[list[str] | None]  # the trolleys or rooms that must each hold it
    every_days: Mapped[int | None]  # how often it is due
    version: Mapped[int] = mapped_column(default=1, onupdate=literal_column("version") + 1)


class Action(Base):
    """One thing that a user or a model did. Its edits belong together."""

    __tablename__ = "actions"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    author: Mapped[Author]
    verb: Mapped[str]
    # From the editor: the tab, and a key by which an action that is sent twice counts once.
    tab: Mapped[str | None]
    key: Mapped[str | None] = mapped_column(unique=True)
    undoes_id: Mapped[int | None] = mapped_column(ForeignKey("actions.id"), index=True)
    at: Mapped[Created]


class Edit(Base):
    """The columns of one class, checklist, image or object that an action changed. Append-only."""

    __tablename__ = "edits"
    __table_args__ = (Index(None, "subject", "subject_id"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    action_id: Mapped[int] = mapped_column(ForeignKey("actions.id"), index=True)
    subject: Mapped[str]  # the table's name
    subject_id: Mapped[int]
    before: Mapped[dict[str, Any]]
    after: Mapped[dict[str, Any]]


class Import(Base):
    __tablename__ = "imports"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Id]
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), index=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    options: Mapped[dict[str, Any]]
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"))
    action_id: Mapped[int | None] = mapped_column(ForeignKey("actions.id"))
    created_at: Mapped[Created]


class ImportedFile(Base):
    """The only table that holds original file names, which often identify patients."""

    __tablename__ = "imported_files"

    id: Mapped[Id]
    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id"), index=True)
    name: Mapped[str]
    outcome: Mapped[Outcome]
    reason: Mapped[str | None]
    image_id: Mapped[int | None] = mapped_column(ForeignKey("images.id"), index=True)
    # Hashes of the objects, and of the label, that came with the file, to tell a repeat from news.
    claim: Mapped[Digest | None]
    label_claim: Mapped[Digest | None]
