"""The labelled objects of a dataset: as they are now, and frozen for a run."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from db.database import insert_rows
from db.tables import Class, Image, Object, Picture, Snapshot, SnapshotObject
from db.words import Layout, Origin, Role
from engine.basics.batches import in_batches
from engine.datasets.curation.findings import Stored, class_of
from engine.datasets.curation.grouping import stored_groups
from engine.datasets.curation.objects import USABLE, live_objects
from engine.datasets.pictures.regions import Region
from engine.ml.masks.rle import Box, Rle

RECORDED = ("source", "view", "device")  # what an image may have, besides a sheet's columns
NOT_RECORDED = "(not recorded)"


@dataclass(frozen=True, slots=True)
class Example:
    """A labelled object, with all that training and scoring need to know of it."""

    object_id: int
    image_id: int
    class_id: int  # with findings it is 0, until `of_finding` has picked one
    label_origin: Origin
    box: Box | None
    mask_digest: str | None
    mask_origin: Origin | None
    layout: Layout
    role: Role
    group_id: int
    source: str | None
    view: str | None
    device: str | None
    columns: Mapping[str, str] | None = field(hash=False)
    picture_digest: str  # both empty once the object has been erased
    picture_file: str
    # No snapshot holds the rest: all of a film's findings, and the outline that the search gave an
    # object without a mask.
    findings: Stored = field(default=None, compare=False, repr=False)
    found: Rle | None = field(default=None, compare=False, repr=False)

    def detail(self, name: str) -> str:
        """The image's source, view or device, or its value in a further column of a sheet."""
        value = getattr(self, name) if name in RECORDED else (self.columns or {}).get(name)
        return value or NOT_RECORDED

    @property
    def region(self) -> Region:
        return Region(
            self.layout,
            self.picture_digest,
            self.picture_file,
            self.box,
            self.mask_digest,
            by_model=self.mask_origin is Origin.ACCEPTED or self.found is not None,
            found=self.found,
        )


# In the order of an Example's fields. Reading columns is several times faster than reading rows.
_OF_OBJECT = (
    Object.id,
    Object.image_id,
    func.coalesce(Object.class_id, 0),
    Object.label_origin,
    Object.box,
    Object.mask_digest,
    Object.mask_origin,
)
_OF_IMAGE = (Image.layout, Image.role, Image.source, Image.view, Image.device, Image.columns)


def current_examples(session: Session, dataset_id: int) -> tuple[list[Example], set[int]]:
    """List the usable objects, and the groups with a test image. Find near-copies first."""
    groups = stored_groups(session, dataset_id)
    columns = (*_OF_OBJECT, *_OF_IMAGE, Picture.digest, Picture.file, Object.findings)
    query = live_objects(dataset_id, *columns)
    examples = []
    for row in session.connection().execute(query.join(Picture).where(USABLE).order_by(Object.id)):
        key, image_id, class_id, origin, box, mask, mask_origin, layout, role, *details = row
        if layout is Layout.FILM:  # always shown whole: having a mask can give its label away
            box = mask = mask_origin = None
        elif mask_origin is Origin.SUGGESTED:
            mask = mask_origin = None
        shape = (Box(*box) if box else None, mask, mask_origin)
        examples.append(
            Example(
                key, image_id, class_id, origin, *shape, layout, role, groups[image_id], *details
            )
        )
    tests = select(Image.id).filter_by(dataset_id=dataset_id, role=Role.TEST, deleted=False)
    return examples, {groups[image_id] for image_id in session.scalars(tests)}


def of_finding(examples: Sequence[Example], finding_id: int) -> list[Example]:
    """Pick the films in which a finding is present or absent, each with that as its class."""
    classed = ((example, class_of(example.findings, finding_id)) for example in examples)
    return [replace(example, class_id=class_id) for example, class_id in classed if class_id]


# A snapshot's columns, in the order of an Example's fields. Its label is a place, and no id.
_FROZEN = (
    *("object_id", "image_id", "label", "label_origin", "box", "mask_digest", "mask_origin"),
    *("layout", "role", "group_id", "source", "view", "device", "columns"),
)


def digest_of(classes: Sequence[Class], examples: Sequence[Example]) -> str:
    """Hash the text of (class ids, names, examples), an example at a time."""
    digest = hashlib.sha256(f"({[c.id for c in classes]}, {[c.name for c in classes]}, [".encode())
    for place, example in enumerate(examples):
        digest.update(f"{', ' if place else ''}{example!r}".encode())
    digest.update(b"])")
    return digest.hexdigest()


def freeze(
    session: Session,
    dataset_id: int,
    classes: Sequence[Class],
    examples: Sequence[Example],
    digest: str | None = None,
) -> int:
    """Store a snapshot of these examples unless an equal one exists, and return its id.

    For many examples, work their `digest` out before the transaction.
    """
    class_ids, names = [row.id for row in classes], [row.name for row in classes]
    digest = digest or digest_of(classes, examples)
    equal = select(Snapshot.id).where(Snapshot.dataset_id == dataset_id, Snapshot.digest == digest)
    if (snapshot_id := session.scalar(equal)) is not None:
        return snapshot_id
    snapshot = Snapshot(
        dataset_id=dataset_id, digest=digest, class_ids=class_ids, class_names=names
    )
    session.add(snapshot)
    session.flush()
    rows = (
        {name: getattr(example, name) for name in _FROZEN if name != "label"}
        | {"snapshot_id": snapshot.id, "label": class_ids.index(example.class_id)}
        for example in examples
    )
    for some in in_batches(rows):
        insert_rows(session, SnapshotObject, some)
    return snapshot.id


def thaw(session: Session, snapshot: Snapshot, *only: ColumnElement[bool]) -> list[Example]:
    """Read a snapshot's examples in the order of their ids, or those that meet conditions."""
    frozen = SnapshotObject.__table__.c[_FROZEN]
    query = (
        select(*frozen, func.coalesce(Picture.digest, ""), func.coalesce(Picture.file, ""))
        .join(Object, Object.id == SnapshotObject.object_id)
        .join(Image, Image.id == SnapshotObject.image_id)
        .outerjoin(Picture, (Picture.digest == Image.picture_digest) & ~Object.erased)
        .where(SnapshotObject.snapshot_id == snapshot.id, *only)
        .order_by(SnapshotObject.object_id)
    )
    class_ids = snapshot.class_ids
    return [
        Example(key, image_id, class_ids[label], origin, Box(*box) if box else None, *rest)
        for key, image_id, label, origin, box, *rest in session.connection().execute(query)
    ]
