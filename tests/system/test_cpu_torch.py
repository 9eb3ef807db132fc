"""Which build of torch `make` takes, with stand-ins for the programs that the choice calls."""

import subprocess
import sys

import pytest

from tools import cpu_torch


class Computer:
    """Runs no program, and keeps what they would have installed."""

    def __init__(self):
        self.gpu, self.failing, self.installed = None, None, []

    def run(self, command, **_):
        if command[0] == "nvidia-smi":
            if self.gpu is None:
                raise FileNotFoundError
            return subprocess.CompletedProcess(command, 0 if self.gpu else 9)
        if "--torch-backend=cpu" in command:  # even one that fails can leave something behind
            self.installed = [each.split(">=")[0] for each in command if ">=" in each]
        if "uninstall" in command:
            self.installed = [each for each in self.installed if each not in command]
        return subprocess.CompletedProcess(command, int(self.failing in command))


@pytest.fixture
def computer(monkeypatch, tmp_path):
    computer = Computer()
    monkeypatch.setattr(subprocess, "run", computer.run)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(cpu_torch, "find_spec", lambda _: None)
    return computer


@pytest.mark.parametrize("gpu", [None, False], ids=["no driver", "a driver with no card"])
def test_without_a_gpu_it_takes_the_cpu_build(computer, tmp_path, gpu):
    computer.gpu = gpu
    cpu_torch.main()
    assert computer.installed == ["torch", "torchvision"]
    assert not list(tmp_path.iterdir())


def test_with_a_gpu_it_leaves_torch_to_pip(computer):
    computer.gpu = True
    cpu_torch.main()
    assert computer.installed == []


def test_a_torch_that_is_there_is_left_alone(computer, monkeypatch):
    monkeypatch.setattr(cpu_torch, "find_spec", lambda name: name == "torch")
    cpu_torch.main()
    assert computer.installed == []


@pytest.mark.parametrize("step", [cpu_torch.UV, "--torch-backend=cpu", "import torchvision"])
def test_a_step_that_fails_leaves_torch_to_pip(computer, capsys, step):
    computer.failing = step
    cpu_torch.main()
    assert computer.installed == []
    assert "The usual one works as well" in capsys.readouterr().out
