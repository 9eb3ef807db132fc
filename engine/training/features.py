"""Features of objects, from a frozen network or by measurement, cached by content."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby

import numpy as np
from numpy.typing import DTypeLike

from db.errors import UserError
from db.words import Layout
from db.workspace import Workspace
from engine.basics.batches import in_batches, one_ahead
from engine.basics.progress import Progress, silent
from engine.datasets.pictures.regions import Region, load_masks
from engine.datasets.pictures.stored import DECODERS, load_pixels
from engine.ml.arrays import Floats, Pixels
from engine.ml.masks import crops, feature_specs
from engine.ml.masks.feature_specs import Cutout, FeatureSpec, Seen
from engine.ml.masks.film_specs import ZONES
from engine.ml.masks.rle import Rle
from engine.ml.networks.frozen import Backbone
from engine.ml.networks.registry import DEFAULT_BACKBONE, FROZEN, Network
from engine.training import search_cache
from engine.training.feature_cache import FeatureCache, as_stored, forget_all_but

OBJECTS_A_SAVE = 16  # what a cancel or a crash can cost
UNKNOWN_FEATURES = "That model looks at images in a way that this version of Wardlens lacks."


@dataclass(frozen=True)
class Features:
    vectors: Floats  # (objects, features); NaN where a spec has nothing to see
    extracted: set[Region]  # those that were not in the cache


def extractor_name(network: Network) -> str:
    """Name the path from pixels to features. It is part of each cache key and stored model."""
    return f"{network.repository} at {network.size} px, crops {crops.VERSION}"


def network_of(extractor: str) -> Network:
    """Find the network whose features a stored model takes."""
    for network in FROZEN.values():
        if extractor_name(network) == extractor:
            return network
    raise UserError(UNKNOWN_FEATURES)


def forget_stale_features(workspace: Workspace) -> None:
    """Delete what was cached by an extractor or a search that this version no longer has."""
    forget_all_but(workspace, [search_cache.MAKER, *map(extractor_name, FROZEN.values())])


class FeatureStore:
    """One network's cached features. It loads the network when something is missing, and keeps it.

    Without a `spec`, a film is seen whole and an object in its standard pose.
    """

    def __init__(self, workspace: Workspace, network: Network = FROZEN[DEFAULT_BACKBONE]) -> None:
        self.workspace, self.network = workspace, network
        self.cache = FeatureCache(workspace, extractor_name(network))
        self._siblings: dict[Network, FeatureStore] = {}

    def using(self, network: Network) -> "FeatureStore":
        """Give the store of any network, which is kept for as long as this one."""
        if network == self.network:
            return self
        return self._siblings.setdefault(network, FeatureStore(self.workspace, network))

    def of(
        self,
        regions: Sequence[Region],
        progress: Progress,
        spec: FeatureSpec | None = None,
        dtype: DTypeLike = np.float32,
    ) -> Features:
        """Give each region's features. A network's lose nothing as float16."""
        if not regions:
            return Features(np.zeros(0, dtype), set())
        spec = spec or _usual(regions[0])
        vectors, found = self.cache.read(regions, spec, dtype)
        missing: dict[Region, list[int]] = {}
        for row in np.flatnonzero(~found).tolist():
            missing.setdefault(regions[row], []).append(row)
        for region, vector in self._extracted(list(missing), progress, spec):
            if not vectors.size:
                vectors = np.zeros((len(regions), len(vector)), dtype)
            vectors[missing[region]] = vector
        return Features(vectors, set(missing))

    def cached(
        self, regions: Sequence[Region], spec: FeatureSpec | None = None
    ) -> dict[Region, Floats]:
        if not regions:
            return {}
        vectors, found = self.cache.read(regions, spec or _usual(regions[0]))
        return {regions[row]: vectors[row] for row in np.flatnonzero(found).tolist()}

    @cached_property
    def backbone(self) -> Backbone:
        return Backbone(self.network, self.workspace.models_folder)

    def prepare(self, specs: Iterable[FeatureSpec], progress: Progress) -> None:
        """Load what these specs need now, so that a download or an export shows its progress."""
        for spec in specs:
            if spec.views:
                self.backbone.prepare(spec.readout, progress)

    def extract(self, regions: Sequence[Region], progress: Progress) -> dict[Region, Floats]:
        """Compute and cache a few, all of one dataset. Only loading the network shows progress."""
        spec = _usual(regions[0])
        self.prepare([_computed_with(spec)], progress)
        return dict(self._extracted(regions, silent, spec))

    def _extracted(
        self, regions: Sequence[Region], progress: Progress, wanted: FeatureSpec
    ) -> Iterator[tuple[Region, Floats]]:
        """Compute and cache features in batches, each decoded during the one before."""
        if not regions:
            return
        self.prepare([spec := _computed_with(wanted)], progress)
        batches = list(in_batches(regions, OBJECTS_A_SAVE))
        for done, seen in enumerate(one_ahead(self._seen(batch, spec) for batch in batches)):
            progress("Looking at each image", done / len(batches))
            found = {spec: self._vectors(seen, spec)}
            if spec is ZONES:
                found[feature_specs.FILM] = found[ZONES][:, : self.network.width].copy()
            for each, vectors in found.items():
                self.cache.write(batches[done], vectors, each)
            yield from zip(batches[done], found[wanted], strict=True)

    def _seen(self, regions: Sequence[Region], spec: FeatureSpec) -> list[Seen]:
        def see(on_picture: list[Region]) -> list[Seen]:
            found, size = opened(self.workspace, on_picture), self.network.size
            return [spec.see(Cutout.of(pixels, r.box, mask), size) for r, pixels, mask in found]

        pictures = [list(some) for _, some in groupby(regions, lambda region: region.picture_file)]
        with ThreadPoolExecutor(DECODERS) as decoders:
            return list(chain.from_iterable(decoders.map(see, pictures)))

    def describe(self, cutouts: Iterable[Cutout], spec: FeatureSpec) -> Floats:
        """Compute (cutouts, features) without the cache. An object's views are averaged."""
        with ThreadPoolExecutor(DECODERS) as threads:
            seen = list(threads.map(lambda cutout: spec.see(cutout, self.network.size), cutouts))
        return self._vectors(seen, spec)

    def _vectors(self, seen: Sequence[Seen], spec: FeatureSpec) -> Floats:
        return as_stored(self._computed(seen, spec), spec)

    def _computed(self, seen: Sequence[Seen], spec: FeatureSpec) -> Floats:
        if spec.measure:
            return np.stack(seen).astype("<f4")
        vectors = np.full((len(seen), self.network.features(spec.readout.pooling)), np.nan, "<f4")
        if every := [view for views in seen for view in views]:
            embedded = iter(self.backbone.embed(every, spec.readout, spec.patches))
            for row, views in enumerate(seen):
                if len(views):
                    vectors[row] = np.mean([next(embedded) for _ in views], axis=0)
        return vectors


def opened(
    workspace: Workspace, regions: Sequence[Region]
) -> Iterator[tuple[Region, Pixels, Rle | None]]:
    """Yield each region with its picture and its mask. One picture is in memory at a time."""
    with workspace.db.read() as session:
        masks = load_masks(
            session, [r.mask_digest for r in regions if r.mask_digest and not r.found]
        )
    for file, on_picture in groupby(regions, lambda region: region.picture_file):
        pixels = load_pixels(workspace, file)
        for region in on_picture:
            yield region, pixels, region.found or masks.get(region.mask_digest or "")


def _usual(region: Region) -> FeatureSpec:
    return feature_specs.FILM if region.layout is Layout.FILM else feature_specs.POSED


def _computed_with(spec: FeatureSpec) -> FeatureSpec:
    """A film's class token leads its zones, so that it goes through the network only once."""
    return ZONES if spec is feature_specs.FILM else spec
