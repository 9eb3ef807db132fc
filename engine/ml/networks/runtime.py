"""Runs the frozen networks in ONNX Runtime, from files that are exported at their first use."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock

from db.errors import UserError
from engine.basics.progress import Progress
from engine.ml.networks.registry import Network
from engine.ml.networks.weights import fetch

VERSION = 4  # part of each file's name. Raise it when a change alters what an export computes

Session: TypeAlias = Callable[..., Sequence[Any]]  # arrays by name in, arrays out


@dataclass(frozen=True)
class Graph:
    """One computation of a network."""

    network: Network
    name: str
    export: Callable[[Path, Path], None]  # given the file of weights, and the file to write

    def exported(self, models_folder: Path, progress: Progress) -> Path:
        """Find its file, which lies beside the weights, or export it. Other processes wait."""
        weights = fetch(self.network, models_folder, progress)
        home = weights.parent if os.access(weights.parent, os.W_OK) else models_folder
        file = home / "exported" / f"{self.network.name}, {self.name}, {VERSION}.onnx"
        if not file.exists():
            progress(f"Preparing the {self.network.title} network (only once)", 0)
            file.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(file.with_suffix(".lock")):
                if not file.exists():
                    self.export(weights, draft := file.with_suffix(".draft"))
                    draft.replace(file)
        return file


def cores() -> int:
    """Count the threads that a network may use. OMP_NUM_THREADS limits them, as it does torch's."""
    if (wanted := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, int(wanted))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def without_telemetry() -> None:
    """Call this before anything imports ONNX Runtime, whose telemetry is on by default."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def open_session(file: Path, threads: int) -> Session:
    """Load an exported file. Several threads may call the session at once."""
    without_telemetry()
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows has a channel of its own
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    # Idle threads would spin and starve other work, and the arena would keep SAM's peak for good.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = threads == 1
    try:
        session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors have no common class
        raise UserError(f"The file {file} is damaged: delete it, and try again.") from error
    return lambda **inputs: session.run(None, inputs)
