"""Which of a dataset's images must stay on one side of every split."""

import io
from collections import Counter, defaultdict
from functools import lru_cache

import numpy as np
from PIL import Image as Pillow
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from db.database import insert_rows
from db.tables import (
    Compared,
    Dataset,
    Image,
    Inspection,
    InspectionObject,
    InspectionPhoto,
    NearCopy,
    Object,
    Picture,
)
from db.words import Layout, Role, UserRole, Verdict
from db.workspace import Workspace
from engine.basics.progress import Progress, silent
from engine.datasets.curation.objects import USABLE, live_objects
from engine.datasets.decoding.details import stand_in
from engine.datasets.kinds import TRAITS
from engine.datasets.pictures.views import thumbnail
from engine.ml.arrays import Pixels
from engine.ml.evaluation.arrangements import places_of, same_arrangement
from engine.ml.evaluation.copies import alike_pairs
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
    images = session.execute(query.where(Image.dataset_id == dataset_id, ~Image.deleted)).all()
    patients_under = Counter(
        tagged for _, tagged in {(i.patient, i.tagged_patient) for i in images}
    )
    links, arranged = {}, _same_arrangements(session, dataset_id)
    for image_id, digest, patient, tagged, kin in images:
        people = [patient, tagged if patients_under[tagged] <= ALIASES else None]
        links[image_id] = filter(
            None,
            [
                digest,
                kin,
                *copies.get(digest, ()),
                *arranged[image_id],
                *(people if by_patient else ()),
            ],
        )
    return connect(links)


def images_without_patient(workspace: Workspace, dataset_id: int) -> list[int]:
    """List the images that have no patient id. An accession number is none."""
    query = select(Image.id, Image.patient, Image.accession).order_by(Image.id)
    with workspace.db.read() as session:
        images = session.execute(query.filter_by(dataset_id=dataset_id, deleted=False)).all()
    return [i.id for i in images if i.patient in (None, stand_in(i.accession, workspace.pseudonym))]


def _same_arrangements(session: Session, dataset_id: int) -> dict[int, list[str]]:
    """List the pictures that show each teaching table's arrangement, and so cannot test it."""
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


def find_near_copies(workspace: Workspace, dataset_id: int, progress: Progress = silent) -> None:
    """Hold each picture that is new to the dataset against all its others, and keep the result."""
    in_dataset = Picture.digest.in_(select(Image.picture_digest).filter_by(dataset_id=dataset_id))
    is_new = ~exists().where(
        Compared.picture_digest == Picture.digest, Compared.dataset_id == dataset_id
    )
    with workspace.db.read() as session:
        if not session.scalar(select(exists().where(in_dataset, is_new))):
            return
        query = select(Picture.digest, Picture.sketch, is_new).where(in_dataset)
        digests, sketches, news = zip(*session.execute(query.order_by(Picture.digest)), strict=True)
        same = TRAITS[session.get_one(Dataset, dataset_id).kind].same_picture

    @lru_cache(maxsize=64)
    def grey(digest: str) -> Pixels:
        file = io.BytesIO(thumbnail(workspace, digest, None, None))
        return np.asarray(Pillow.open(file).convert("L"))

    new = np.flatnonzero(news).tolist()
    alike = sorted(set(alike_pairs(sketches, new)))
    copies = set()
    for done, (a, b, pose) in enumerate(alike):
        progress("Looking for copies", done / len(alike))
        if same(grey(digests[a]), grey(digests[b]), pose):
            copies.add((digests[a], digests[b]))
    with workspace.db.write(UserRole.VIEWER) as session:  # it is only a cache
        # Meanwhile a picture may have been erased, or compared by another page.
        present = set(session.scalars(select(Picture.digest).where(in_dataset)))
        waiting = set(session.scalars(select(Picture.digest).where(in_dataset, is_new)))
        for first, second in copies:
            if {first, second} <= present:
                session.merge(NearCopy(first=first, second=second))
        done_now = waiting & {digests[place] for place in new}
        rows = [{"picture_digest": digest, "dataset_id": dataset_id} for digest in done_now]
        insert_rows(session, Compared, rows)
