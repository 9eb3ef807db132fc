"""FastSAM's wiring, on a random checkpoint. This says nothing of its masks."""

import subprocess
import sys

import pytest

from db.errors import UserError
from engine.basics.progress import silent
from engine.ml.segmenters.registry import load_segmenter

# In a process of its own, because ultralytics patches other libraries.
WIRING = """
import socket, sys
from pathlib import Path
import numpy as np
from PIL import Image
from db.errors import UserError
from engine.ml.networks.fastsam import FastSamNetwork, import_ultralytics
from engine.basics.progress import silent
from engine.ml.segmenters.fastsam import FastSamSegmenter
from engine.ml.segmenters.registry import load_segmenter

attempts = []
def refuse(*address, **options):
    attempts.append(address)
    raise OSError
socket.socket.connect = socket.getaddrinfo = refuse

folder, pillows_own = Path(sys.argv[1]), Image.open
file = folder / "FastSAM-s.pt"
ultralytics = import_ultralytics(folder / "ultralytics")
import torch
torch.manual_seed(0)  # some random checkpoints outline nothing at all
ultralytics.YOLO("yolov8n-seg.yaml").save(file)
pixels = np.random.default_rng(0).integers(0, 256, (120, 480, 3), dtype=np.uint8)

unsure = load_segmenter("fastsam", folder, silent)
assert unsure.find(unsure.prepare(pixels), single=False) == []

network = FastSamNetwork(file, least_confidence=1e-6)
regions = network.regions(pixels)
assert regions and all(m.shape == (120, 480) and m.dtype == bool and 0 < s < 1 for m, s in regions)
assert FastSamSegmenter(network.regions).prepare(pixels).regions

file.write_bytes(b"half a download")
try:
    load_segmenter("fastsam", folder, silent)
except UserError as error:
    print(error)
assert not attempts and not ultralytics.settings["sync"] and Image.open is pillows_own
"""


def test_a_checkpoint_is_loaded_and_run_without_the_network(tmp_path):
    ran = subprocess.run([sys.executable, "-c", WIRING, tmp_path], capture_output=True, text=True)

    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.startswith(f"The file {tmp_path / 'FastSAM-s.pt'} is damaged")


def test_missing_weights_are_explained_and_not_downloaded(tmp_path):
    with pytest.raises(UserError, match=r"download FastSAM-x\.pt or FastSAM-s\.pt from https://"):
        load_segmenter("fastsam", tmp_path, silent)

    assert not list(tmp_path.iterdir())


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ultralytics", None)
    (tmp_path / "FastSAM-s.pt").touch()

    with pytest.raises(UserError, match="pip install ultralytics-opencv-headless"):
        load_segmenter("fastsam", tmp_path, silent)
