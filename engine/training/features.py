"""Features of objects, from a frozen network or by measurement, cached by content."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby

import numpy as np
from numpy.typing import DTypeLike

from db.errors import UserError
from db.words import Layout
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.progress import Progress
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
        for number, batch in enumerate(in_batches(missing, OBJECTS_A_SAVE)):
            progress("Looking at each image", number * OBJECTS_A_SAVE / len(missing))
            for region, vector in self.extract(batch, progress, spec).items():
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

    def extract(
        self, regions: Sequence[Region], progress: Progress, spec: FeatureSpec | None = None
    ) -> dict[Region, Floats]:
        """Compute and cache a few, all of one dataset."""
        spec, size = spec or _usual(regions[0]), self.network.size
        if spec is feature_specs.FILM:
            return self._class_tokens(self.extract(regions, progress, ZONES))
        self.prepare([spec], progress)

        def see(on_picture: list[Region]) -> list[Seen]:
            found = opened(self.workspace, on_picture)
            return [spec.see(Cutout.of(pixels, r.box, mask), size) for r, pixels, mask in found]

        # A film of full size takes several times as long to decode as the network takes with it.
        pictures = [list(some) for _, some in groupby(regions, lambda region: region.picture_file)]
        with ThreadPoolExecutor(DECODERS) as decoders:
            seen = list(chain.from_iterable(decoders.map(see, pictures)))
        vectors = dict(zip(regions, self._vectors(seen, spec), strict=True))
        self.keep(vectors, spec)
        if spec is ZONES:  # one pass gives both, so that a film goes through the network once
            self.keep(self._class_tokens(vectors), feature_specs.FILM)
        return vectors

    def _class_tokens(self, zones: Mapping[Region, Floats]) -> dict[Region, Floats]:
        return {region: vector[: self.network.width].copy() for region, vector in zones.items()}

    def keep(self, vectors: Mapping[Region, Floats], spec: FeatureSpec) -> None:
        self.cache.write(list(vectors), np.stack(list(vectors.values())), spec)

    def describe(self, cutouts: Iterable[Cutout], spec: FeatureSpec) -> Floats:
        """Compute (cutouts, features) without the cache. An object's views are averaged."""
        return self._vectors([spec.see(cutout, self.network.size) for cutout in cutouts], spec)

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
