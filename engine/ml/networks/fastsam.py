"""FastSAM through ultralytics, which is kept off the network."""

import os
import sys
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from db.errors import UserError
from engine.ml.arrays import Bitmap, Pixels
from engine.ml.networks.registry import FASTSAM_FILES

SOURCE = "https://github.com/ultralytics/assets/releases"
MOST_REGIONS = 100


def find_checkpoint(models_folder: Path) -> Path:
    """Check that the weights exist, since ultralytics would download them even offline."""
    for name in FASTSAM_FILES:
        if (models_folder / name).is_file():
            return models_folder / name
    raise UserError(
        f"FastSAM's weights are not on this computer: download {' or '.join(FASTSAM_FILES)} from "
        f"{SOURCE} and save it in {models_folder}"
    )


def import_ultralytics(settings_folder: Path) -> Any:
    """Import it without its analytics, package installs and unpickling of whatever a file holds."""
    if find_spec("ultralytics") is None:
        raise UserError(
            "FastSAM needs a package that is not installed. Run this, and try again: "
            f"{sys.executable} -m pip install ultralytics-opencv-headless"
        )
    settings_folder.mkdir(parents=True, exist_ok=True)
    os.environ.update(
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=str(settings_folder),
        ULTRALYTICS_SAFE_LOAD="true",
    )
    os.environ.setdefault("OMP_NUM_THREADS", str(os.cpu_count() or 1))  # or it takes one thread
    pillows_own = Image.open
    import ultralytics

    # Its replacement answers a damaged photo by trying to install a decoder.
    Image.open = pillows_own
    ultralytics.settings.update(sync=False)  # type: ignore[no-untyped-call]
    return ultralytics


class FastSamNetwork:
    def __init__(self, file: Path, least_confidence: float = 0.4) -> None:
        ultralytics = import_ultralytics(file.parent / "ultralytics")
        try:
            self._model = ultralytics.FastSAM(str(file))
        except Exception as error:  # torch, pickle and zipfile each have their own
            raise UserError(
                f"The file {file} is damaged or is not FastSAM: delete it, and try again."
            ) from error
        self._least_confidence = least_confidence
        self._in_use = threading.Lock()

    def regions(self, pixels: Pixels) -> list[tuple[Bitmap, float]]:
        """Find every mask in an RGB photo, with its score. Wholes and their parts overlap."""
        with self._in_use:
            (result,) = self._model.predict(
                np.ascontiguousarray(pixels[..., ::-1]),  # it reads arrays as BGR
                device="cpu",
                imgsz=1024,
                conf=self._least_confidence,
                iou=0.9,
                max_det=MOST_REGIONS,
                retina_masks=True,
                save=False,
                verbose=False,
            )
        if result.masks is None:
            return []
        return list(zip(result.masks.data.numpy() > 0.5, result.boxes.conf.tolist(), strict=True))
