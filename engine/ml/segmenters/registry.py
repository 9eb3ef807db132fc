"""The segmenters that a user can choose from."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from db.errors import UserError
from engine.basics.progress import Progress
from engine.basics.wording import listed
from engine.ml.segmenters.contract import Segmenter


@dataclass(frozen=True)
class Choice:
    title: str
    # By name, because the server reads this registry and must not load torch.
    # It takes the models folder and a Progress, and returns a Segmenter.
    loader: str


SEGMENTERS = {
    "sam": Choice("SAM 2.1 tiny", "engine.ml.segmenters.sam:load"),
    "fastsam": Choice("FastSAM", "engine.ml.segmenters.fastsam:load"),
    "opencv": Choice("OpenCV, which needs no weights", "engine.ml.segmenters.opencv:load"),
}
DEFAULT_SEGMENTER = "sam"


def check_segmenter(name: str) -> None:
    if name not in SEGMENTERS:
        raise UserError(f'No segmenter is called "{name}": there are {listed(list(SEGMENTERS))}.')


def load_segmenter(name: str, models_folder: Path, progress: Progress) -> Segmenter:
    check_segmenter(name)
    segmenter: Segmenter = resolve_name(SEGMENTERS[name].loader)(models_folder, progress)
    return segmenter
