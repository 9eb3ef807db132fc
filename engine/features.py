"""Frozen DINOv2 features of objects, cached by content: pixels, mask or box, and network."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from sqlalchemy import select

from db.tables import Feature, Picture
from db.words import Layout
from db.workspace import Workspace
from engine.arrays import Floats, Pixels
from engine.batches import in_batches
from engine.curation.objects import Region, load_masks
from engine.masks import crops
from engine.masks.rle import Rle
from engine.networks.weights import DINOV2, fetch
from engine.pictures import load_pixels
from engine.progress import Progress

if TYPE_CHECKING:
    from engine.networks.backbone import Backbone

SIZE = 224
EXTRACTOR = f"{DINOV2.repository} at {SIZE} px, crops {crops.VERSION}"
OBJECTS_A_SAVE = 16  # what a cancel or a crash can cost


@dataclass(frozen=True)
class Features:
    vectors: Floats  # (objects, features)
    extracted: int  # how many were not in the cache


class FeatureStore:
    """Loads the network only when something is not in the cache, and then keeps it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._backbone: Backbone | None = None

    def of(self, regions: Sequence[Region], progress: Progress) -> Features:
        vectors = self.cached(regions)
        missing = list(dict.fromkeys(region for region in regions if region not in vectors))
        if missing:
            self.load_network(progress)
        for number, batch in enumerate(in_batches(missing, OBJECTS_A_SAVE)):
            progress("Looking at each image", number * OBJECTS_A_SAVE / len(missing))
            vectors |= self.extract(batch)
        return Features(np.stack([vectors[region] for region in regions]), len(missing))

    def cached(self, regions: Sequence[Region]) -> dict[Region, Floats]:
        keys = {region: _key(region) for region in regions}
        query = select(Feature.key, Feature.vector)
        with self._workspace.db.read() as session:
            stored = {
                key: np.frombuffer(vector, "<f4")
                for some in in_batches(keys.values())
                for key, vector in session.execute(query.where(Feature.key.in_(some)))
            }
        return {region: stored[key] for region, key in keys.items() if key in stored}

    def load_network(self, progress: Progress) -> None:
        if self._backbone is None:
            file = fetch(DINOV2, self._workspace.root / "models", progress)
            progress("Loading the network", 0)
            from engine.networks.backbone import Backbone  # torch takes seconds to import

            self._backbone = Backbone(DINOV2, file, SIZE)

    def extract(self, regions: Sequence[Region]) -> dict[Region, Floats]:
        """Compute and cache a few, after `load_network`."""
        assert self._backbone is not None
        with self._workspace.db.read() as session:
            masks = load_masks(session, [r.mask_digest for r in regions if r.mask_digest])
        views = []
        for file, on_picture in groupby(regions, lambda region: region.picture_file):
            pixels = load_pixels(self._workspace, file)
            views += [_views(region, pixels, masks) for region in on_picture]
        embedded = self._backbone.embed([view for of_region in views for view in of_region])
        parts = np.split(embedded, np.cumsum([len(of_region) for of_region in views])[:-1])
        vectors = {
            r: part.mean(axis=0).astype("<f4") for r, part in zip(regions, parts, strict=True)
        }
        with self._workspace.db.write() as session:
            for region, vector in vectors.items():
                digest = region.picture_digest
                if session.get(Picture, digest):  # unless it was erased meanwhile
                    session.merge(
                        Feature(key=_key(region), picture_digest=digest, vector=vector.tobytes())
                    )
        return vectors


def _key(region: Region) -> str:
    part = "film" if region.layout is Layout.FILM else region.mask_digest or region.box
    return hashlib.sha256(f"{EXTRACTOR} {region.picture_digest} {part}".encode()).hexdigest()


def _views(region: Region, pixels: Pixels, masks: dict[str, Rle]) -> list[Pixels]:
    if region.layout is Layout.FILM:
        return crops.film_views(pixels, SIZE)
    if region.mask_digest:
        return crops.masked_views(pixels, masks[region.mask_digest].decode(), SIZE)
    return crops.boxed_views(pixels, region.box, SIZE)
