import json
import os
import shutil

import pytest

from engine.ml.networks.registry import EVERY_NETWORK
from tests.films import fair, ward
from tests.support import installed_wardlens, wardlens


@pytest.mark.slow
def test_with_packed_networks_a_computer_trains_without_any_download(workspace, tmp_path):
    packing = wardlens(tmp_path / "online", "models", "pack", file := tmp_path / "models.zip")
    if "could not be downloaded" in packing.stderr:
        pytest.skip(packing.stderr)
    hub = {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "empty"),
        "HF_HUB_CACHE": str(tmp_path / "empty"),
    }

    def offline(*arguments):
        return installed_wardlens(workspace.root, *arguments, env=os.environ | hub)

    assert not any(json.loads(offline("models", "--json").stdout).values())
    assert offline("models", "load", file).stdout == f"Loaded {len(EVERY_NETWORK)} networks.\n"
    assert all(json.loads(offline("models", "--json").stdout).values())
    ward(workspace, tmp_path / "in", fair(3, 3))
    brief = ("--set", "epochs=1", "--set", "repeats=1", "--set", "twin_epochs=1")
    assert offline("train", "ward", "--recipe", "paper", *brief).returncode == 0
    assert "no file from" in offline("models", "load", tmp_path / "in/f0.png").stderr
    file.unlink()
    shutil.rmtree(workspace.root / "models")
