"""Frozen DINOv2 features of objects, cached by content: pixels, mask or box, and network."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from sqlalchemy import select

from db.tables import Feature
from db.words import Layout
from db.workspace import Workspace
from engine.arrays import Floats, Pixels
from engine.batches import in_batches
from engine.curation.objects import load_masks
from engine.curation.snapshots import Example
from engine.masks import crops
from engine.masks.rle import Rle
from engine.networks.weights import DINOV2, fetch
from engine.pictures import load_pixels
from engine.progress import Progress

SIZE = 224
EXTRACTOR = f"{DINOV2.repository} at {SIZE} px, crops {crops.VERSION}"
OBJECTS_A_SAVE = 16  # what a cancel or a crash can cost


@dataclass(frozen=True)
class Features:
    vectors: Floats  # (objects, features)
    extracted: int  # how many were not in the cache


def features_of(workspace: Workspace, examples: Sequence[Example], progress: Progress) -> Features:
    keys = [_key(example) for example in examples]
    with workspace.db.read() as session:
        vectors = {
            key: vector
            for some in in_batches(keys)
            for key, vector in session.execute(
                select(Feature.key, Feature.vector).where(Feature.key.in_(some))
            )
        }
    missing = {key: item for key, item in zip(keys, examples, strict=True) if key not in vectors}
    if missing:
        vectors |= _extract(workspace, missing, progress)
    return Features(np.stack([np.frombuffer(vectors[key], "<f4") for key in keys]), len(missing))


def _key(example: Example) -> str:
    region = "film" if example.layout is Layout.FILM else example.mask_digest or example.box
    return hashlib.sha256(f"{EXTRACTOR} {example.picture_digest} {region}".encode()).hexdigest()


def _extract(
    workspace: Workspace, missing: dict[str, Example], progress: Progress
) -> dict[str, bytes]:
    file = fetch(DINOV2, workspace.root / "models", progress)
    progress("Loading the network", 0)
    from engine.networks.backbone import Backbone  # torch takes seconds, so only when needed

    backbone = Backbone(DINOV2, file, SIZE)
    pixels_of = lru_cache(maxsize=1)(
        partial(load_pixels, workspace)
    )  # a table's objects come together
    vectors: dict[str, bytes] = {}
    for batch in in_batches(missing.items(), OBJECTS_A_SAVE):
        progress("Looking at each image", len(vectors) / len(missing))
        with workspace.db.read() as session:
            masks = load_masks(session, [item.mask_digest for _, item in batch if item.mask_digest])
        views = [_views(item, pixels_of(item.picture_file), masks) for _, item in batch]
        embedded = backbone.embed([view for of_object in views for view in of_object])
        by_object = np.split(embedded, np.cumsum([len(of_object) for of_object in views])[:-1])
        with workspace.db.write() as session:
            for (key, item), rows in zip(batch, by_object, strict=True):
                vectors[key] = rows.mean(axis=0).astype("<f4").tobytes()
                session.merge(
                    Feature(key=key, picture_digest=item.picture_digest, vector=vectors[key])
                )
    return vectors


def _views(example: Example, pixels: Pixels, masks: dict[str, Rle]) -> list[Pixels]:
    if example.layout is Layout.FILM:
        return crops.film_views(pixels, SIZE)
    if example.mask_digest:
        return crops.masked_views(pixels, masks[example.mask_digest].decode(), SIZE)
    return crops.boxed_views(pixels, example.box, SIZE)
