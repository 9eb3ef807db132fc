"""A run's final model on disk: safetensors and JSON, never a pickle."""

import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from db.errors import UserError
from db.store import read_checked, write_checked
from db.workspace import Workspace
from engine.training.contract import Method, Saved
from engine.training.records import RunInfo

MODEL_FILES = TENSORS, DESCRIPTION = "model.safetensors", "model.json"


def method_of(run: RunInfo) -> Method:
    """Import a run's method, and with it torch."""
    return run.definition.method()


def write_model(workspace: Workspace, run_id: int, saved: Saved) -> None:
    folder = model_folder(workspace, run_id)
    write_checked(folder / TENSORS, packed(saved))
    write_checked(folder / DESCRIPTION, json.dumps(saved.description).encode())


def packed(saved: Saved, metadata: dict[str, str] | None = None) -> bytes:
    return save({name: np.array(each, order="C") for name, each in saved.tensors.items()}, metadata)


def read_model(workspace: Workspace, run_id: int) -> Saved:
    tensors, about = (read_checked(model_folder(workspace, run_id) / name) for name in MODEL_FILES)
    if tensors is None or about is None:
        raise UserError(damaged_model(run_id))
    try:
        return Saved(load(tensors), json.loads(about))
    except (SafetensorError, ValueError) as error:  # damaged before it was given a hash
        raise UserError(damaged_model(run_id)) from error


def damaged_model(run_id: int) -> str:
    return (
        f"The model of run {run_id} is missing or damaged: train it again, or put back the folder "
        f"runs/{run_id} from a backup."
    )


def model_folder(workspace: Workspace, run_id: int) -> Path:
    return workspace.root / "runs" / str(run_id)
