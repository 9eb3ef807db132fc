"""What the search finds on test tables by itself, to test a model as it is used."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from db.words import Layout, Role
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.regions import Region
from engine.datasets.pictures.stored import load_pixels
from engine.ml.heads.kit import Kit
from engine.ml.masks.geometry import match
from engine.training.finder import Finder, FoundItem


@dataclass(frozen=True)
class MatchedDetection:
    image_id: int
    region: Region
    object_id: int | None  # None for a stray
    item: FoundItem


def raw_tables(examples: Sequence[Example]) -> dict[int, list[Example]]:
    """Group the objects of the test tables by photo, as far as their places are known."""
    tables = defaultdict(list)
    for example in examples:
        if (example.layout, example.role) == (Layout.TABLE, Role.TEST) and example.box:
            tables[example.image_id].append(example)
    return tables


def detect(
    workspace: Workspace, examples: Sequence[Example], finder: Finder, kit: Kit, progress: Progress
) -> list[MatchedDetection]:
    """Search each test table, and pair what is found with the true objects by their boxes."""
    detections, tables = [], raw_tables(examples)
    for done, (image_id, truths) in enumerate(tables.items()):
        progress("Finding the items on each table photo", done / len(tables))
        digest, file = truths[0].picture_digest, truths[0].picture_file
        found = finder.find(load_pixels(workspace, file), kit, digest) if digest else []
        masks = [item.proposal.mask for item in found]
        pairs = match([truth.box for truth in truths if truth.box], masks)
        for place, (item, mask) in enumerate(zip(found, masks, strict=True)):
            region = Region(
                Layout.TABLE, digest, file, mask.box, mask.digest, by_model=True, found=mask
            )
            object_id = truths[pairs[place]].object_id if place in pairs else None
            detections.append(MatchedDetection(image_id, region, object_id, item))
    return detections
