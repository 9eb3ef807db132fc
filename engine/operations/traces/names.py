"""Class names and sources that only erased images had, and that may so be a patient's name."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db.tables import Class, Edit, Image, ImportedFile, Object, Snapshot, SnapshotObject
from db.words import Layout
from engine.basics.batches import in_batches
from engine.basics.wording import tidy
from engine.datasets.curation.findings import state_is
from engine.datasets.curation.snapshots import RECORDED
from engine.datasets.intake.revision import label_claim


@dataclass
class Names:
    """What becomes of one dataset's names."""

    emptied: set[int] = field(default_factory=set)  # classes that go with the images
    of_classes: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))  # to forget
    of_details: dict[tuple[str, str], str] = field(default_factory=dict)  # with their stand-ins
    renamed: list[str] = field(default_factory=list)  # the new names of classes that others have
    kept: list[str] = field(default_factory=list)  # mostly of others, so hardly a patient's name

    @property
    def stand_ins(self) -> dict[str, str]:
        classes = {name: stand_in(key) for key, names in self.of_classes.items() for name in names}
        return {value: new for (_, value), new in self.of_details.items()} | classes


def stand_in(class_id: int) -> str:
    return f"Unnamed class {class_id}"


def find_names(
    session: Session, dataset_id: int, images: set[int], objects: set[int], binned: Collection[int]
) -> Names:
    """Find the names that must go with these images, objects and binned classes."""
    found = Names()
    classes = session.scalars(select(Class).filter_by(dataset_id=dataset_id)).all()
    ever = _names_ever(session, dataset_id, classes)
    claims = _claims_only_of(session, dataset_id, images)
    for row in classes:
        if theirs := {name for name in ever[row.id] if label_claim(name) in claims}:
            found.of_classes[row.id] = theirs
            _settle_class(session, row, objects, found)

    gone, staying = _in_runs(session, dataset_id, objects)
    for row in classes:
        erased = row.erased or row.id in binned or row.id in found.emptied
        # A class that was only merged away keeps its name in the runs that learned it.
        if erased and ("class", row.id) in gone and ("class", row.id) not in staying:
            found.of_classes[row.id] |= ever[row.id]
    for (kind, value), object_id in gone.items():
        if isinstance(value, str) and (kind, value) not in staying:
            found.of_details[kind, value] = f"Unnamed {kind} {object_id}"
    return found


def _settle_class(session: Session, row: Class, objects: set[int], found: Names) -> None:
    """Decide on a class that is, or once was, named after the erased images alone."""
    has_it = (Object.class_id == row.id) | ~state_is(row.id, None)
    labelled = set(session.scalars(select(Object.id).where(has_it)))
    if not (others := labelled - objects):
        found.emptied.add(row.id)
    elif row.name in found.of_classes[row.id]:
        if len(others) > len(labelled & objects):
            found.of_classes[row.id].remove(row.name)
            found.kept.append(row.name)
        else:
            found.renamed.append(stand_in(row.id))


def _names_ever(session: Session, dataset_id: int, classes: Iterable[Class]) -> dict[int, set[str]]:
    names = {row.id: {row.name} for row in classes}
    edits = select(Edit.subject_id, Edit.after).filter_by(subject=Class.__tablename__)
    for key, after in session.execute(edits.where(Edit.subject_id.in_(names))):
        names[key].add(after.get("name", ""))
    for snapshot in session.scalars(select(Snapshot).filter_by(dataset_id=dataset_id)):
        for key, name in zip(snapshot.class_ids, snapshot.class_names, strict=True):
            if key in names:  # and so no finding's absence
                names[key].add(name)
    return {key: each - {""} for key, each in names.items()}


def _claims_only_of(session: Session, dataset_id: int, images: set[int]) -> set[str]:
    """Hash the folders and imported labels that these patients' images had, and no others."""
    of_a_patient = (Image.layout == Layout.FILM) | Image.patient.is_not(None)
    query = select(Image.id, of_a_patient, ImportedFile.name, ImportedFile.label_claim)
    query = query.join(ImportedFile).where(Image.dataset_id == dataset_id)
    said: dict[bool, set[tuple[str, str | None]]] = {True: set(), False: set()}
    for key, personal, name, claim in session.connection().execute(query):
        said[key in images and bool(personal)].add((name.rpartition("/")[0], claim))

    def hashed(pairs: Collection[tuple[str, str | None]]) -> set[str]:
        folders = {folder for path, _ in pairs if path for folder in path.split("/")}
        return {label_claim(tidy(each)) for each in folders} | {
            claim for _, claim in pairs if claim
        }

    return hashed(said[True]) - hashed(said[False])


def _in_runs(
    session: Session, dataset_id: int, objects: set[int]
) -> tuple[dict[tuple[str, int | str], int], set[tuple[str, int | str]]]:
    """The classes and details that erased objects have in runs, each with one such object's id,
    and those that other objects have."""
    gone: dict[tuple[str, int | str], int] = {}
    staying: set[tuple[str, int | str]] = set()
    kind = (SnapshotObject.label, *SnapshotObject.__table__.c[RECORDED])
    erased = select(Object.id).join(Image).where(Image.dataset_id == dataset_id, Object.erased)
    leaving = sorted({*objects, *session.scalars(erased)})
    for snapshot in session.scalars(select(Snapshot).filter_by(dataset_id=dataset_id)).all():
        ours = select(*kind).where(SnapshotObject.snapshot_id == snapshot.id)
        counted = session.execute(ours.add_columns(func.count()).group_by(*kind))
        left = {tuple(values): count for *values, count in counted}
        keyed = ours.add_columns(SnapshotObject.object_id).order_by(SnapshotObject.object_id)
        for some in in_batches(leaving):
            for *values, key in session.execute(keyed.where(SnapshotObject.object_id.in_(some))):
                gone |= dict.fromkeys(_named(snapshot, *values), key)
                left[tuple(values)] -= 1
        staying.update(*(_named(snapshot, *each) for each, count in left.items() if count))
    return gone, staying


def _named(snapshot: Snapshot, label: int, *details: str) -> list[tuple[str, int | str]]:
    return [("class", snapshot.class_ids[label]), *zip(RECORDED, details, strict=True)]
