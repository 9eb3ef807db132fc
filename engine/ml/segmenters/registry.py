"""The segmenters that a user can choose from. Each loads its libraries only when it is used."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from db.errors import UserError
from engine.basics.progress import Progress
from engine.basics.wording import listed
from engine.ml.networks.registry import SAM
from engine.ml.segmenters import opencv, sam
from engine.ml.segmenters.contract import Segmenter


@dataclass(frozen=True)
class Choice:
    title: str
    load: Callable[[Path, Progress], Segmenter]  # given the models folder


def _fastsam(models_folder: Path, progress: Progress) -> Segmenter:
    from engine.ml.segmenters import fastsam

    return fastsam.load(models_folder, progress)


SEGMENTERS = {
    "sam": Choice(SAM.title, sam.load),
    "fastsam": Choice("FastSAM", _fastsam),
    "opencv": Choice("OpenCV, which needs no weights", opencv.load),
}
DEFAULT_SEGMENTER = "sam"


def check_segmenter(name: str) -> None:
    if name not in SEGMENTERS:
        raise UserError(f'No segmenter is called "{name}": there are {listed(list(SEGMENTERS))}.')


def load_segmenter(name: str, models_folder: Path, progress: Progress) -> Segmenter:
    check_segmenter(name)
    return SEGMENTERS[name].load(models_folder, progress)
