"""Finds a network's weights on this computer, or downloads them in plain sight.

This is the only place where Wardlens contacts another host.
"""

import io
import logging
import os
from pathlib import Path
from typing import Any

from tqdm import tqdm

from db.errors import UserError
from engine.basics.progress import Progress
from engine.ml.networks.registry import Network

log = logging.getLogger(__name__)

FILE = "model.safetensors"


def on_this_computer(network: Network, models_folder: Path) -> Path | None:
    """Find its weights in `models_folder`, or else among earlier downloads."""
    if (by_hand := models_folder / network.file).exists():
        return by_hand
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the library is imported
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(network.repository, FILE)
    return Path(cached) if isinstance(cached, str) else None


def fetch(network: Network, models_folder: Path, progress: Progress) -> Path:
    if file := on_this_computer(network, models_folder):
        return file
    from huggingface_hub import hf_hub_download

    stage = f"Downloading the {network.title} network from huggingface.co (only once)"
    progress(stage, 0)
    try:
        bar = _reporting_bar(progress, stage)
        path = hf_hub_download(network.repository, FILE, token=False, tqdm_class=bar)
    except Exception as error:  # the client raises several unrelated families of error
        log.warning("The download of %s failed: %r", network.repository, error)
        raise UserError(
            f"The {network.title} network could not be downloaded: connect this computer to the "
            "internet and try again, or bring it by `wardlens models pack` and `load`, or fetch "
            f"https://huggingface.co/{network.repository}/resolve/main/{FILE} on another computer "
            f"and save it here as {models_folder / network.file}"
        ) from error
    return Path(path)


def damaged(network: Network, file: Path | None) -> UserError:
    return UserError(
        f"The file {file} is damaged or is not {network.title}: delete it, and try again."
    )


def _reporting_bar(progress: Progress, stage: str) -> type:
    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def display(self, *args: Any, **options: Any) -> None:
            if self.total:
                progress(stage, min(1, self.n / self.total))

    return Bar
