"""A shape encoder of the workspace's own: asking for one, and where it is kept."""

import io
import zipfile
from pathlib import Path

from pydantic import BaseModel

from db.errors import UserError
from db.store import read_checked, write_whole
from db.tables import new_key
from db.words import JobKind, UserRole
from db.workspace import Workspace
from engine.datasets.curation.datasets import Dataset
from engine.ml import fewshot
from engine.ml.fewshot.fidelity import Fidelity
from engine.platform.jobs import queue

SHIPPED_ENCODER = Path(fewshot.__file__).with_name("shapes.safetensors")
MASKS_FILE = "masks.npz"
PAPER_EPOCHS = 50


class ShapeOptions(BaseModel):
    epochs: int = PAPER_EPOCHS  # with none, the shipped encoder is only scored
    search: bool = False


class EncoderScores(BaseModel):
    encoder: str
    blocks: int
    pooling: bool
    test: Fidelity | None
    instruments: Fidelity | None


class ShapeResult(BaseModel):
    encoders: list[EncoderScores]


def encoder_file(workspace: Workspace, which: str, *, must_exist: bool = True) -> Path:
    if which == "shipped":
        return SHIPPED_ENCODER
    path = workspace.models_folder / "shapes.safetensors"
    if must_exist and read_checked(path) is None:
        raise UserError("This workspace has no whole shape encoder of its own: train one first.")
    return path


def queue_shape_study(
    workspace: Workspace, dataset: Dataset, options: ShapeOptions, masks: bytes | None = None
) -> int:
    """Queue a shape study, on the .npz file `masks` or else the dataset's teaching masks."""
    if not dataset.traits.has_masks:
        raise UserError("A shape encoder is for equipment photos only.")
    workspace.db.require(UserRole.ANNOTATOR)
    key = new_key()
    if masks is not None:
        if not zipfile.is_zipfile(io.BytesIO(masks)):
            raise UserError("The masks are not an .npz file.")
        write_whole(queue.scratch_folder(workspace, key) / MASKS_FILE, masks)
    with workspace.db.write() as session:
        return queue.add(session, JobKind.SHAPES, dataset.id, key, options)
