"""Searches a dataset for near-copies, and keeps what it finds."""

import io
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image as Pillow
from sqlalchemy import ColumnElement, SQLColumnExpression, exists, select
from sqlalchemy.orm import Session

from db.database import insert_rows
from db.tables import Compared, Dataset, Image, NearCopy, Picture
from db.words import UserRole
from db.workspace import Workspace
from engine.basics.batches import IDS_A_QUERY, in_batches
from engine.basics.progress import Progress, part, silent
from engine.datasets.kinds import TRAITS
from engine.datasets.pictures.views import thumbnail
from engine.ml.arrays import Pixels
from engine.ml.evaluation.copies import SKETCH_SIDE, unpack
from engine.ml.evaluation.copy_search import STAGE, alike_pairs


def find_near_copies(workspace: Workspace, dataset_id: int, progress: Progress = silent) -> None:
    """Hold each picture that is new to the dataset against its others, and keep the result.

    It is kept a batch at a time, so a search that is stopped loses little.
    """
    with workspace.db.read() as session:
        ours = select(Image.picture_digest).filter_by(dataset_id=dataset_id)
        ours = ours.where(Image.picture_digest.is_not(None))
        waiting = set(session.scalars(ours.where(~_compared(Image.picture_digest, dataset_id))))
        if not waiting:
            return
        digests = sorted(filter(None, set(session.scalars(ours))))
        sketches = sketches_of(session, digests)
        same = TRAITS[session.get_one(Dataset, dataset_id).kind].same_picture
    new = np.flatnonzero([digest in waiting for digest in digests])
    alike = alike_pairs(sketches, new, part(progress, 0, 0.5))

    @lru_cache(maxsize=64)
    def grey(row: int) -> Pixels:
        file = io.BytesIO(thumbnail(workspace, digests[row], None, None))
        return np.asarray(Pillow.open(file).convert("L"))

    # Pairs come in the order of their earlier picture, so a picture's own all come up to its turn.
    looked = 0
    for rows in in_batches(new.tolist(), IDS_A_QUERY):
        copies, end = set(), bisect_left(alike, (rows[-1] + 1,))
        for done, (first, second, pose) in enumerate(alike[looked:end], looked):
            progress(STAGE, 0.5 + 0.5 * done / len(alike))
            if same(grey(first), grey(second), pose):
                copies.add((digests[first], digests[second]))
        _keep(workspace, dataset_id, [digests[row] for row in rows], copies)
        looked = end


def sketches_of(session: Session, digests: Sequence[str]) -> Pixels:
    """Read the pictures' sketches, as (pictures, side, side). An erased one is black."""
    sketches = np.zeros((len(digests), SKETCH_SIDE, SKETCH_SIDE), np.uint8)
    query, black = select(Picture.digest, Picture.sketch), bytes(SKETCH_SIDE**2)
    for start in range(0, len(digests), IDS_A_QUERY):
        some = digests[start : start + IDS_A_QUERY]
        found = dict(session.connection().execute(query.where(Picture.digest.in_(some))).all())
        sketches[start : start + len(some)] = unpack([found.get(each, black) for each in some])
    return sketches


def _compared(digest: SQLColumnExpression[str | None], dataset_id: int) -> ColumnElement[bool]:
    return exists().where(Compared.picture_digest == digest, Compared.dataset_id == dataset_id)


def _keep(
    workspace: Workspace, dataset_id: int, done: list[str], copies: Collection[tuple[str, str]]
) -> None:
    with workspace.db.write(UserRole.VIEWER) as session:  # it is only a cache
        # Meanwhile a picture or the dataset may have been erased, or another page been quicker.
        if session.get(Dataset, dataset_id) is None:
            return
        for pair in copies:
            if all(session.get(Picture, digest) for digest in pair):
                session.merge(NearCopy(first=pair[0], second=pair[1]))
        waiting = select(Picture.digest).where(
            Picture.digest.in_(done), ~_compared(Picture.digest, dataset_id)
        )
        rows = [
            {"picture_digest": each, "dataset_id": dataset_id} for each in session.scalars(waiting)
        ]
        insert_rows(session, Compared, rows)
