"""Install torch's CPU build into this Python's environment, on Linux without a GPU.

Run it before `pip install`, which keeps the torch that it finds. If this installs nothing, for
whatever reason, pip takes the usual build, which brings 5 GB of libraries for GPUs.
It needs only the standard library, since nothing else is installed yet.
"""

import os
import re
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

PACKAGES = ("torch", "torchvision")
PIP = (sys.executable, "-m", "pip")
UV = "uv>=0.14,<1"  # it knows where PyTorch publishes each build
UV_SETTINGS = {
    "UV_HTTP_RETRIES": "1",  # behind a firewall, give up within seconds
    "UV_SYSTEM_CERTS": "true",  # a hospital's proxy has a certificate of its own
}


def main() -> None:
    if sys.platform != "linux" or find_spec("torch") or has_gpu():
        return
    print("This computer has no GPU, so trying torch's small build, for the CPU.", flush=True)
    if not install_cpu_build():
        print("The small build cannot be had here. The usual one works as well, and is larger.")


def has_gpu() -> bool:
    """Ask NVIDIA's driver, whose program can also be there without a card."""
    try:
        return subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=30).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def install_cpu_build() -> bool:
    """Leave a torch and a torchvision that work together, or else neither."""
    with TemporaryDirectory(dir=sys.prefix) as scratch:  # on the same disk, so nothing is copied
        if not succeeds(*PIP, "install", "--quiet", "--only-binary=uv", "--target", scratch, UV):
            return False
        installed = succeeds(
            *(f"{scratch}/bin/uv", "pip", "install", "--torch-backend=cpu", "--compile-bytecode"),
            *("--python", sys.executable, "--cache-dir", f"{scratch}/cache"),
            *requirements(),
        )
    if installed and succeeds(sys.executable, "-c", "import torchvision"):
        return True
    succeeds(*PIP, "uninstall", "--quiet", "--quiet", "--yes", *PACKAGES)
    return False


def requirements() -> list[str]:
    """Read which releases of the two packages Wardlens accepts."""
    settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    needed = settings["project"]["dependencies"]
    return [each for each in needed if re.split(r"[^\w-]", each)[0] in PACKAGES]


def succeeds(*command: str) -> bool:
    try:
        return subprocess.run(command, env=UV_SETTINGS | dict(os.environ)).returncode == 0
    except OSError:
        return False


if __name__ == "__main__":
    main()
