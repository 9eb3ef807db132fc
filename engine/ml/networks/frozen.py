"""A frozen transformer, which turns views into feature vectors."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from engine.basics.progress import Progress, silent
from engine.ml.arrays import Floats, Pixels
from engine.ml.networks.patches import as_strip
from engine.ml.networks.registry import Network, Readout
from engine.ml.networks.runtime import Graph, Session, cores, open_session


class Backbone:
    """Each view goes through alone, on one core, so its features depend on no other view."""

    def __init__(self, network: Network, models_folder: Path) -> None:
        self._network, self._folder = network, models_folder
        self._sessions: dict[Readout, Session] = {}
        self._threads = ThreadPoolExecutor(cores())  # kept, since a new one allocates anew

    def prepare(self, readout: Readout, progress: Progress) -> None:
        if readout not in self._sessions:
            progress("Loading the network", 0)
            graph = Graph(self._network, str(readout), partial(_export, self._network, readout))
            self._sessions[readout] = open_session(graph.exported(self._folder, progress), 1)

    def embed(self, views: Sequence[Pixels], readout: Readout, count: int | None = None) -> Floats:
        """Give (views, features). A view with a mask is seen on only `count` patches, if given.

        Most of a cut-out is blank. Leaving that out costs no accuracy, and a quarter of the time.
        """
        self.prepare(readout, silent)

        def features(view: Pixels) -> Floats:
            strip, places = as_strip(view, self._network.patch, count)
            return np.asarray(self._sessions[readout](strip=strip, places=places)[0][0])

        return np.stack(list(self._threads.map(features, views)))


def _export(network: Network, readout: Readout, weights: Path, file: Path) -> None:
    from engine.ml.networks.export.transformer import export_transformer  # it loads torch

    export_transformer(network, readout, weights, file)
