"""A dataset, whose calls are in one file for each of its jobs."""

from engine.api.dataset.contents import Contents
from engine.api.dataset.inspecting import Inspecting
from engine.api.dataset.reading import Reading
from engine.api.dataset.training import Training


class Dataset(Contents, Reading, Training, Inspecting):
    """Images and classes of one kind. If it does not exist, `add` creates it as a `kind`."""
