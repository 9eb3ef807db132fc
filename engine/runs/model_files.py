"""A run's final model on disk: safetensors and JSON, never a pickle."""

import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from db.errors import UserError
from db.store import write_whole
from db.workspace import Workspace
from engine.runs.contract import Saved


def write_model(workspace: Workspace, run_id: int, saved: Saved) -> None:
    folder = _folder(workspace, run_id)
    tensors = {name: np.array(tensor, order="C") for name, tensor in saved.tensors.items()}
    write_whole(folder / "model.safetensors", save(tensors))
    write_whole(folder / "model.json", json.dumps(saved.description).encode())


def read_model(workspace: Workspace, run_id: int) -> Saved:
    folder = _folder(workspace, run_id)
    try:
        return Saved(
            load_file(folder / "model.safetensors"),
            json.loads((folder / "model.json").read_bytes()),
        )
    except (OSError, SafetensorError, ValueError) as error:
        raise UserError(
            f"The model of run {run_id} is missing or damaged: train it again."
        ) from error


def _folder(workspace: Workspace, run_id: int) -> Path:
    return workspace.root / "runs" / str(run_id)
