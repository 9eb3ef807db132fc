"""Stores features by content: the keys, the precision, and reading and writing in batches."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from sqlalchemy import delete, select

from db.database import insert_rows
from db.tables import Feature, Picture
from db.tables.derived import OF_SEVERAL
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.datasets.pictures.regions import Region
from engine.ml.arrays import Bitmap, Floats
from engine.ml.masks.feature_specs import FeatureSpec

MARK_LENGTH = 8  # a key begins with the mark of its maker


class Cached(NamedTuple):
    vectors: Floats  # (regions, features), with no columns if nothing was found
    found: Bitmap  # the other rows hold zeros


def stored_type(spec: FeatureSpec) -> str:
    """Give half precision for a network's features, and single precision for a measurement."""
    return "<f4" if spec.measure else "<f2"


def as_stored(vectors: Floats, spec: FeatureSpec) -> Floats:
    """Round fresh features as the cache does, so that both give the same answer."""
    return vectors.astype(stored_type(spec)).astype(np.float32)


def key_of(maker: str, parts: object) -> str:
    """Hash what a row describes, behind a mark by which `forget_all_but` knows its maker."""
    return _mark(maker) + _hashed(repr(parts))[MARK_LENGTH:]


@dataclass(frozen=True)
class FeatureCache:
    workspace: Workspace
    extractor: str  # names the path from pixels to features

    def read(
        self, regions: Sequence[Region], spec: FeatureSpec, dtype: DTypeLike = np.float32
    ) -> Cached:
        """Read into one array. Nothing else of its size is held meanwhile."""
        vectors, found = np.zeros((len(regions), 0), dtype), np.zeros(len(regions), bool)
        query, kept_as = select(Feature.key, Feature.vector), stored_type(spec)
        with self.workspace.db.read() as session:
            for some in in_batches(range(len(regions))):
                keys = self._keys(regions[some[0] : some[-1] + 1], spec)
                stored = dict(session.execute(query.where(Feature.key.in_(keys))).all())
                rows = [row for row, key in zip(some, keys, strict=True) if key in stored]
                if rows:
                    data = b"".join(stored[key] for key in keys if key in stored)
                    batch = np.frombuffer(data, kept_as).reshape(len(rows), -1)
                    if not vectors.size:
                        vectors = np.zeros((len(regions), batch.shape[1]), dtype)
                    # A slice is filled in one pass, and chosen rows in two.
                    place = slice(rows[0], rows[-1] + 1) if len(rows) == len(some) else rows
                    vectors[place], found[place] = batch, True
        return Cached(vectors, found)

    def write(self, regions: Sequence[Region], vectors: Floats, spec: FeatureSpec) -> None:
        with self.workspace.db.write() as session:
            for some in in_batches(range(len(regions))):
                rows = dict(zip(self._keys([regions[r] for r in some], spec), some, strict=True))
                # Meanwhile a picture may have been erased, or another process been quicker.
                digests = {regions[row].picture_digest for row in some}
                present = set(
                    session.scalars(select(Picture.digest).where(Picture.digest.in_(digests)))
                )
                session.execute(delete(Feature).where(Feature.key.in_(rows)))
                fresh = [
                    {
                        "key": key,
                        "picture_digest": regions[row].picture_digest,
                        "vector": vectors[row].astype(stored_type(spec)).tobytes(),
                    }
                    for key, row in rows.items()
                    if regions[row].picture_digest in present
                ]
                insert_rows(session, Feature, fresh)

    def recall(self, slot: object, fingerprint: bytes) -> bytes | None:
        """Read what a slot holds, if that was made of the same as this fingerprint."""
        with self.workspace.db.read() as session:
            data = session.scalar(select(Feature.vector).filter_by(key=self._slot_key(slot)))
        return data[len(fingerprint) :] if data and data.startswith(fingerprint) else None

    def remember(self, slot: object, fingerprint: bytes, data: bytes, one_picture: str) -> None:
        """Put what was made of many pictures in a slot. Any erasure empties every slot."""
        key = self._slot_key(slot)
        with self.workspace.db.write() as session:
            session.execute(delete(Feature).filter_by(key=key))
            if session.get(Picture, one_picture):
                session.add(Feature(key=key, picture_digest=one_picture, vector=fingerprint + data))

    def _slot_key(self, slot: object) -> str:
        return OF_SEVERAL + key_of(self.extractor, slot)[: -len(OF_SEVERAL)]

    def _keys(self, regions: Sequence[Region], spec: FeatureSpec) -> list[str]:
        maker, name = self.extractor, spec.key
        return [
            key_of(maker, (maker, name, region.picture_digest, region.mask_digest or region.box))
            for region in regions
        ]


def forget_all_but(workspace: Workspace, makers: Collection[str]) -> None:
    """Delete the rows of every other maker, such as a network that an update has replaced."""
    starts = [start + _mark(maker) for maker in makers for start in ("", OF_SEVERAL)]
    with workspace.db.read() as session:
        query = select(Feature.key).where(*(~Feature.key.startswith(start) for start in starts))
        stale = session.scalars(query).all()
    for some in in_batches(stale):
        with workspace.db.write() as session:
            session.execute(delete(Feature).where(Feature.key.in_(some)))


@cache
def _mark(maker: str) -> str:
    return _hashed(maker)[:MARK_LENGTH]


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
