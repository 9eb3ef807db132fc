"""Finds a network's weights on this computer, or downloads them in plain sight.

This is the only place where Wardlens contacts another host.
"""

import io
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from db.errors import UserError
from engine.basics.progress import Progress

log = logging.getLogger(__name__)

FILE = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    title: str
    repository: str  # on huggingface.co

    @property
    def name(self) -> str:
        return self.repository.split("/")[1]

    @property
    def file(self) -> str:
        """Its name in a workspace's models folder."""
        return f"{self.name}.safetensors"


DINOV2 = Weights("DINOv2-small", "timm/vit_small_patch14_dinov2.lvd142m")
CONVOLUTIONAL = {
    "mobilenetv2": Weights("MobileNetV2", "timm/mobilenetv2_100.ra_in1k"),
    "resnet18": Weights("ResNet-18", "timm/resnet18.a1_in1k"),
    "resnet50": Weights("ResNet-50", "timm/resnet50.a1_in1k"),
}
SAM = Weights("SAM 2.1 tiny", "facebook/sam2.1-hiera-tiny")
FASTSAM_FILES = ("FastSAM-x.pt", "FastSAM-s.pt")  # put there by hand. The larger is preferred
EVERY_NETWORK = (DINOV2, SAM, *CONVOLUTIONAL.values())


def on_this_computer(weights: Weights, models_folder: Path) -> Path | None:
    """The file that was put in `models_folder`, or else that of an earlier download."""
    if (by_hand := models_folder / weights.file).exists():
        return by_hand
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the library is imported
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(weights.repository, FILE)
    return Path(cached) if isinstance(cached, str) else None


def fetch(weights: Weights, models_folder: Path, progress: Progress) -> Path:
    if file := on_this_computer(weights, models_folder):
        return file
    from huggingface_hub import hf_hub_download

    stage = f"Downloading the {weights.title} network from huggingface.co (only once)"
    progress(stage, 0)
    try:
        bar = _reporting_bar(progress, stage)
        path = hf_hub_download(weights.repository, FILE, token=False, tqdm_class=bar)
    except Exception as error:  # the client raises several unrelated families of error
        log.warning("The download of %s failed: %r", weights.repository, error)
        raise UserError(
            f"The {weights.title} network could not be downloaded: connect this computer to the "
            "internet and try again, or bring it by `wardlens models pack` and `load`, or fetch "
            f"https://huggingface.co/{weights.repository}/resolve/main/{FILE} on another computer "
            f"and save it here as {models_folder / weights.file}"
        ) from error
    return Path(path)


def _reporting_bar(progress: Progress, stage: str) -> type:
    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def display(self, *args: Any, **options: Any) -> None:
            if self.total:
                progress(stage, min(1, self.n / self.total))

    return Bar
