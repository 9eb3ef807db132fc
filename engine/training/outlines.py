"""Outlines one item whose place is known: by its box, or as the subject of its photo."""

import json
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from functools import partial

from db.words import Layout
from db.workspace import Workspace
from engine.basics.progress import Progress, silent
from engine.datasets.curation.snapshots import Example
from engine.datasets.pictures.regions import Region
from engine.datasets.pictures.stored import load_pixels
from engine.ml.arrays import Pixels
from engine.ml.masks.rle import Box, Rle
from engine.ml.segmenters import sam
from engine.ml.segmenters.contract import Prompt, Proposal
from engine.ml.segmenters.sam import SamScene, SamSegmenter
from engine.ml.segmenters.sketch import SIDE, Sketch
from engine.training.search_cache import PhotoKey, cached, look_up


class Outliner:
    """Loads SAM when it first needs it. Its work on stored photos is cached."""

    def __init__(self, workspace: Workspace, progress: Progress = silent) -> None:
        self._workspace, self._progress = workspace, progress
        self._scene: tuple[str, SamScene] | None = None

    @property
    def sam(self) -> SamSegmenter:
        return sam.load(self._workspace.models_folder, self._progress)

    def with_outlines(self, examples: Sequence[Example]) -> list[Example]:
        """Outline the equipment that has no mask."""
        lacking, proposals = list(filter(_lacks_outline, examples)), {}
        for done, example in enumerate(lacking):
            self._progress("Outlining the items", done / len(lacking))
            proposals[example.object_id] = self.outline(example.region)
        return [_outlined(example, proposals.get(example.object_id)) for example in examples]

    def outline(self, region: Region) -> Proposal | None:
        return self._cached(region.picture_digest, region.box, partial(self._outline, region))

    def enlarged(self, mask: Rle, sketch: Sketch, pixels: Pixels, photo: PhotoKey) -> Rle:
        """Bring a sketch's mask to the photo's size. A small item is outlined afresh."""
        large = sketch.enlarge_mask(mask.decode())
        if not _is_small(box := large.box, sketch):
            return large
        close = self._cached(photo, box, lambda: self.sam.outline_closely(pixels, box))
        return close.mask if close else large

    def _outline(self, region: Region) -> Proposal | None:
        box, file = region.box, region.picture_file
        if box and region.layout is Layout.SINGLE:
            return self.sam.outline_closely(load_pixels(self._workspace, file), box)
        if self._scene is None or self._scene[0] != file:  # a table's objects come together
            self._scene = file, self.sam.prepare_to_search(load_pixels(self._workspace, file))
        scene = self._scene[1]
        if box is None:
            return next(iter(self.sam.find(scene, single=True)), None)
        if _is_small(box, scene.sketch):
            return self.sam.outline_closely(load_pixels(self._workspace, file), box)
        return self.sam.outline(scene, Prompt(box=box))

    def _cached(
        self, photo: PhotoKey, box: Box | None, outline: Callable[[], Proposal | None]
    ) -> Proposal | None:
        def compute() -> bytes:
            proposal = outline()
            return json.dumps(proposal and astuple(proposal)).encode()

        return _unpacked(cached(self._workspace, photo, _what(box), compute))


def with_known_outlines(workspace: Workspace, examples: Sequence[Example]) -> list[Example]:
    """Give the equipment that has no mask the outline that is cached for it, if any."""
    return [
        _outlined(each, _unpacked(look_up(workspace, each.picture_digest, _what(each.box))))
        if _lacks_outline(each)
        else each
        for each in examples
    ]


def _lacks_outline(example: Example) -> bool:
    is_stored = bool(example.picture_digest)
    return is_stored and example.layout is not Layout.FILM and not example.mask_digest


def _outlined(example: Example, proposal: Proposal | None) -> Example:
    if proposal is None:
        return example
    return replace(example, mask_digest=proposal.mask.digest, found=proposal.mask)


def _what(box: Box | None) -> object:
    return "proposal", box


def _unpacked(data: bytes | None) -> Proposal | None:
    fields = json.loads(data or "null")
    return Proposal(Rle(*fields[0]), fields[1]) if fields else None


def _is_small(box: Box, sketch: Sketch) -> bool:
    """Tell whether the photo shows this item in much more detail than the search has seen."""
    longest = max(sketch.photo_width, sketch.photo_height)
    return longest > 2 * SIDE and max(box.width, box.height) < longest / 5
