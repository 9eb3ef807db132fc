"""The files that a workspace cannot rebuild. A backup copies them, and a check verifies them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.store import hash_file, read_checked
from db.tables import Dataset, Image, InspectionPhoto, Picture, Run
from db.workspace import KEY, KEY_LOST, Workspace
from engine.basics.wording import listed
from engine.training.model_files import MODEL_FILES, damaged_model, model_folder
from engine.training.records import HAS_MODEL
from engine.training.shapes import encoder_file

DAMAGED_ENCODER = "The workspace's own shape encoder is missing or damaged: train it again."


@dataclass(frozen=True)
class StoredFile:
    path: Path
    read: Callable[[], bytes | None]  # gives None unless the file is whole
    fault: str  # what to say then


def stored_files(workspace: Workspace, session: Session) -> list[StoredFile]:
    files = [StoredFile(workspace.root / KEY, workspace.read_key, KEY_LOST)]
    images = defaultdict(list)
    query = (
        select(Picture.file, Image.id, Dataset.name).select_from(Image).join(Picture).join(Dataset)
    )
    for file, key, dataset in session.execute(query.order_by(Picture.file, Image.id)):
        images[file].append(f'image {key} in "{dataset}"')
    photos = select(Picture.file, InspectionPhoto.inspection_id).join(InspectionPhoto)
    for file, key in session.execute(photos.order_by(InspectionPhoto.id)):
        images[file].append(f"a photo of inspection {key}")
    for file, users in images.items():
        fault = (
            f"The file of {listed(users)} is missing or damaged: import its original again, or "
            f"put back images/{file[:2]}/{file} from a backup."
        )
        files.append(
            StoredFile(workspace.images.path(file), partial(workspace.images.read, file), fault)
        )
    models = {
        model_folder(workspace, run_id) / name: damaged_model(run_id)
        for run_id in finished_runs(session)
        for name in MODEL_FILES
    }
    encoder = encoder_file(workspace, "own", must_exist=False)
    if hash_file(encoder).exists() or encoder.exists():
        models[encoder] = DAMAGED_ENCODER
    return files + [StoredFile(p, partial(read_checked, p), fault) for p, fault in models.items()]


def finished_runs(session: Session) -> list[int]:
    query = select(Run.id).join(Run.job).where(HAS_MODEL).order_by(Run.id)
    return list(session.scalars(query))
