"""Which of a dataset's images must stay on one side of every split."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.tables import (
    Dataset,
    Image,
    Inspection,
    InspectionObject,
    InspectionPhoto,
    NearCopy,
    Object,
)
from db.words import Layout, Role, Verdict
from db.workspace import Workspace
from engine.datasets.curation.near_copies import find_near_copies
from engine.datasets.curation.objects import USABLE, live_objects
from engine.datasets.decoding.details import stand_in
from engine.datasets.kinds import TRAITS
from engine.ml.evaluation.arrangements import places_of, same_arrangement
from engine.ml.evaluation.groups import connect
from engine.ml.masks.rle import Box, Rle

# A sheet may call a DICOM file's patient something else. An id in the tags that stands for more
# than so many of a sheet's is an anonymiser's, and links nobody.
ALIASES = 3


def image_groups(workspace: Workspace, dataset_id: int) -> dict[int, int]:
    """Map each image to its group, after a search for new copies."""
    find_near_copies(workspace, dataset_id)
    with workspace.db.read() as session:
        return stored_groups(session, dataset_id)


def stored_groups(session: Session, dataset_id: int, *, by_patient: bool = True) -> dict[int, int]:
    """Map each image to its group. Unlabelled ones count, as they can link two labelled ones."""
    copies: dict[str | None, list[str]] = defaultdict(list)
    for first, second in session.execute(select(NearCopy.first, NearCopy.second)):
        copies[first].append(second)
    query = select(Image.id, Image.picture_digest, Image.patient, Image.tagged_patient, Image.kin)
    query = query.where(Image.dataset_id == dataset_id, ~Image.deleted)
    images = session.connection().execute(query).all()
    aliases = {(tagged, patient) for _, _, patient, tagged, _ in images if tagged}
    patients_under: dict[str | None, int] = Counter(tagged for tagged, _ in aliases)
    arranged = _same_arrangements(session, dataset_id)

    def links() -> Iterator[tuple[int, str]]:
        for image_id, digest, patient, tagged, kin in images:
            keys = [digest, kin, *copies.get(digest, ()), *arranged.get(image_id, ())]
            if by_patient:
                keys += patient, tagged if patients_under.get(tagged, 0) <= ALIASES else None
            yield from ((image_id, key) for key in keys if key)

    return connect((image[0] for image in images), links())


def images_without_patient(workspace: Workspace, dataset_id: int) -> list[int]:
    """List the images that have no patient id. An accession number is none."""
    query = (
        select(Image.id, Image.patient, Image.accession)
        .where(Image.dataset_id == dataset_id, ~Image.deleted)
        .where(Image.patient.is_(None) | Image.accession.is_not(None))
    )
    with workspace.db.read() as session:
        return [
            image_id
            for image_id, patient, accession in session.execute(query.order_by(Image.id))
            if patient in (None, stand_in(accession, workspace.pseudonym))
        ]


def _same_arrangements(session: Session, dataset_id: int) -> dict[int, list[str]]:
    """List the pictures that show each teaching table's arrangement, and so cannot test it."""
    if not TRAITS[session.get_one(Dataset, dataset_id).kind].has_tables:
        return {}
    columns = (Image.id, Image.picture_digest, Image.role, Object.class_id, Object.box)
    query = live_objects(dataset_id, *columns).where(USABLE, Image.layout == Layout.TABLE)
    boxes, ticks = defaultdict(list), _unchecked_ticks(session, dataset_id)
    for image_id, digest, role, class_id, box in session.execute(query.order_by(Object.id)):
        if box:
            boxes[image_id, digest, role].append((class_id, box))
    tables = {key: places_of([*ticks[key[0]], *own]) for key, own in boxes.items()}
    arranged: dict[int, list[str]] = defaultdict(list)
    for (image_id, _, role), own in tables.items():
        if role is Role.TEACH:
            arranged[image_id] = [
                key[1] for key, other in tables.items() if same_arrangement(own, other)
            ]
    return arranged


def _unchecked_ticks(session: Session, dataset_id: int) -> dict[int, list[tuple[int, Box]]]:
    """List what a model ticked on each table from an inspection. It has no label, but a place."""
    photo, seen = InspectionPhoto, InspectionObject
    query = (
        select(photo.image_id, photo.width, photo.height, seen.mask, seen.guess)
        .add_columns(Inspection.class_names, Inspection.class_ids)
        .select_from(Inspection)
        .join(Inspection.photos)
        .join(photo.objects)
        .where(Inspection.dataset_id == dataset_id, photo.image_id.is_not(None))
        .where(seen.verdict == Verdict.CONFIDENT, seen.identity.is_(None), seen.mask.is_not(None))
    )
    ticks: dict[int, list[tuple[int, Box]]] = defaultdict(list)
    for image_id, width, height, mask, guess, names, ids in session.execute(query):
        ticks[image_id].append((ids[names.index(guess)], Rle(width, height, mask).box))
    return ticks
