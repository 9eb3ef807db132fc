"""The examples of docs/python.md, as one unguarded script, from the wheel, outside the checkout."""

import inspect
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import wardlens
from tests.films import film
from tests.support import save, write_films, write_shapes

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs/python.md").read_text(encoding="utf-8")
AFTERWARDS = """
import os, sys
for package in ("wardlens", "dashboard", "engine", "db"):
    assert sys.modules[package].__file__.startswith(os.environ["PYTHONPATH"])
assert len(with_features) == 20 and with_features[383].notna().all()
assert (item == (200, 40, 40)).all() and len(item) > 500
assert list(figures.method) == ["weighted_logistic", "always_majority"]
assert (pictures.shape, len(teaching) + len(held_out)) == ((8, 3, 224, 224), 20)
assert wardlens.open("copy").datasets().objects.tolist() == [20, 4]
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def run_script(installed, folder, code):
    (folder / "script.py").write_text(code, encoding="utf-8")
    env = os.environ | {"PYTHONPATH": str(installed)}
    command = [sys.executable, "script.py"]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_the_wheel_holds_every_file_of_the_packages(installed):
    needed = [
        path.relative_to(ROOT)
        for package in ("wardlens", "dashboard", "engine", "db", "sample_data")
        for path in (ROOT / package).rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    ]
    assert Path("wardlens/py.typed") in needed
    assert [path for path in needed if not (installed / path).exists()] == []


@pytest.mark.slow
def test_the_examples_run_as_they_are_written(installed, tmp_path, dinov2):
    rows = [("tuberculosis" if n < 10 else "normal", f"P{n:04}", "A") for n in range(20)]
    write_films(tmp_path / "tb", rows).rename(tmp_path / "tb/labels.csv")
    write_shapes(tmp_path / "kit", 2)
    save(film(1), tmp_path / "new.jpg")
    examples = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    done = run_script(installed, tmp_path, "\n".join([*examples, AFTERWARDS]))
    assert done.returncode == 0, done.stderr
    assert 'This patient has 1 image in "tb"' in done.stdout
    assert "The dataset check" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_import_loads_nothing_and_reading_loads_no_torch(installed, tmp_path):
    code = """
import logging, sys, wardlens
assert "engine" not in sys.modules
wardlens.open("workspace").dataset("kit", "equipment").objects()
assert not {"torch", "streamlit", "plotly"} & sys.modules.keys()
assert not logging.getLogger().handlers
"""
    done = run_script(installed, tmp_path, code)
    assert done.returncode == 0, done.stderr


def test_a_file_that_hides_a_package_is_named(installed, tmp_path):
    (tmp_path / "engine.py").touch()
    assert "engine.py hides" in run_script(installed, tmp_path, "import wardlens").stderr


def test_every_call_is_in_the_manual():
    for_the_commands = {"carry_out", "take_scores", "save"}
    for kind in (wardlens.Workspace, wardlens.Dataset, wardlens.Run):
        for name, _ in inspect.getmembers(kind, inspect.isfunction):
            assert name.startswith("_") or name in for_the_commands or f"`{name}(" in MANUAL
