"""A run's final model on disk: safetensors and JSON, never a pickle."""

import json
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from db.errors import UserError
from db.store import write_whole
from db.workspace import Workspace
from engine.training.contract import Method, Saved
from engine.training.recipes import RECIPES
from engine.training.records import RunInfo

MODEL_FILES = TENSORS, DESCRIPTION = "model.safetensors", "model.json"


def method_of(run: RunInfo) -> Method:
    """This loads torch."""
    method: Method = resolve_name(RECIPES[run.dataset.kind][run.recipe].method)
    return method


def write_model(workspace: Workspace, run_id: int, saved: Saved) -> None:
    folder = model_folder(workspace, run_id)
    write_whole(folder / TENSORS, packed(saved))
    write_whole(folder / DESCRIPTION, json.dumps(saved.description).encode())


def packed(saved: Saved, metadata: dict[str, str] | None = None) -> bytes:
    return save({name: np.array(each, order="C") for name, each in saved.tensors.items()}, metadata)


def read_model(workspace: Workspace, run_id: int) -> Saved:
    folder = model_folder(workspace, run_id)
    try:
        return Saved(
            load_file(folder / TENSORS),
            json.loads((folder / DESCRIPTION).read_bytes()),
        )
    except (OSError, SafetensorError, ValueError) as error:
        raise UserError(
            f"The model of run {run_id} is missing or damaged: train it again."
        ) from error


def model_folder(workspace: Workspace, run_id: int) -> Path:
    return workspace.root / "runs" / str(run_id)
