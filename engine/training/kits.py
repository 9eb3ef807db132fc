"""Teaches the search a run's items, and the things that people have marked as no items."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import select

from db.tables import Image, Object, Picture
from db.words import NOT_AN_ITEM, Role, Status
from engine.basics.progress import Progress, silent
from engine.datasets.pictures.regions import Region
from engine.ml.arrays import Ints
from engine.ml.heads.kit import Kit
from engine.ml.heads.prototypes import fit_prototypes
from engine.ml.masks.feature_specs import POSED, PROFILE
from engine.ml.masks.rle import Box
from engine.training.contract import Saved, Training
from engine.training.features import FeatureStore
from engine.training.finder import NETWORK

PART = "kit"  # of a stored model
MOST_NON_ITEMS = 200


def fit_kit(training: Training[Any], model: int, progress: Progress = silent) -> Kit:
    """Fit it on the rows that teach this model, whatever the recipe makes of them."""
    store, rows = FeatureStore(training.workspace, NETWORK), training.weighted_rows(model)
    regions, labels = [training.regions[row] for row in rows], training.labels[rows]
    return kit_from(store, regions, labels, training.n_classes, _non_items(training), progress)


def kit_from(
    store: FeatureStore,
    items: Sequence[Region],
    labels: Ints,
    n_classes: int,
    non_items: Sequence[Region],
    progress: Progress,
) -> Kit:
    looks, shapes = (store.of(items, progress, spec).vectors for spec in (POSED, PROFILE))
    blocks = [(looks.shape[1], 1), (shapes.shape[1], 0.5)]
    head = fit_prototypes(np.hstack([looks, shapes]), labels, n_classes, blocks)
    others = store.of(non_items, progress, POSED).vectors.reshape(-1, NETWORK.width)
    return Kit.of(head, looks, labels, others)


def with_kit(saved: Saved, kit: Kit) -> Saved:
    return Saved(saved.tensors | Saved.of({}, **{PART: kit.tensors()}).tensors, saved.description)


def kit_of(saved: Saved) -> Kit | None:
    """Give a stored model's kit. A model without one searches for items in general."""
    return Kit.from_tensors(tensors) if (tensors := saved.part(PART)) else None


def _non_items(training: Training[Any]) -> list[Region]:
    """List the latest marks on teaching photos. One on a test photo must not help its test."""
    dataset = select(Image.dataset_id).filter_by(id=training.examples[0].image_id)
    query = (
        select(Image.layout, Picture.digest, Picture.file, Object.box, Object.mask_digest)
        .select_from(Object)
        .join(Image)
        .join(Picture)
        .where(Image.dataset_id == dataset.scalar_subquery(), Image.role == Role.TEACH)
        .where(Object.status == Status.EXCLUDED, Object.note == NOT_AN_ITEM)
        .where(~Image.deleted, ~Object.deleted, Object.mask_digest.is_not(None))
        .order_by(Object.id.desc())
        .limit(MOST_NON_ITEMS)
    )
    with training.workspace.db.read() as session:
        return [
            Region(layout, digest, file, Box(*box) if box else None, mask)
            for layout, digest, file, box, mask in session.execute(query)
        ]
