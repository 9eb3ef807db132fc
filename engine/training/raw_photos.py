"""The masks that the segmenter finds on test tables by itself, to test a model as it is used."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass

from db.tables import Feature
from db.words import Layout, Role
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.regions import Region, load_masks
from engine.datasets.pictures.stored import load_pixels
from engine.ml.masks.geometry import match
from engine.ml.masks.rle import Rle
from engine.ml.segmenters.registry import DEFAULT_SEGMENTER, load_segmenter

# Part of the cache's key. Raise it when a change to the search alters what it finds.
SEARCH_VERSION = 1


@dataclass(frozen=True)
class MatchedDetection:
    image_id: int
    region: Region
    object_id: int | None  # None for a stray


def raw_tables(examples: Sequence[Example]) -> dict[int, list[Example]]:
    """The objects of each test table, as far as their place on it is known."""
    tables = defaultdict(list)
    for example in examples:
        if (example.layout, example.role) == (Layout.TABLE, Role.TEST) and example.box:
            tables[example.image_id].append(example)
    return tables


def detect(
    workspace: Workspace, examples: Sequence[Example], progress: Progress
) -> list[MatchedDetection]:
    """The search is taught nothing, so that no table's own masks can help it."""
    segmenter, detections = None, []
    tables = raw_tables(examples)
    for done, (image_id, truths) in enumerate(tables.items()):
        digest, file = truths[0].picture_digest, truths[0].picture_file
        key = hashlib.sha256(f"{DEFAULT_SEGMENTER} {SEARCH_VERSION} {digest}".encode()).hexdigest()
        with workspace.db.read() as session:
            cached = session.get(Feature, key)
            masks = load_masks(session, [e.mask_digest for e in truths if e.mask_digest])
        if cached:
            found = [Rle(*fields) for fields in json.loads(cached.vector)]
        else:
            segmenter = segmenter or load_segmenter(
                DEFAULT_SEGMENTER, workspace.models_folder, progress
            )
            progress("Finding the items on each table photo", done / len(tables))
            scene = segmenter.prepare(load_pixels(workspace, file))
            found = [proposal.mask for proposal in segmenter.find(scene, single=False)]
            as_json = json.dumps([astuple(mask) for mask in found]).encode()
            with workspace.db.write() as session:
                session.merge(Feature(key=key, picture_digest=digest, vector=as_json))
        pairs = match([masks.get(e.mask_digest or "", e.box) for e in truths if e.box], found)
        for place, mask in enumerate(found):
            region = Region(
                Layout.TABLE, digest, file, mask.box, mask.digest, by_model=True, found=mask
            )
            object_id = truths[pairs[place]].object_id if place in pairs else None
            detections.append(MatchedDetection(image_id, region, object_id))
    return detections
