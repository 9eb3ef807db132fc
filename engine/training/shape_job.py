"""The job that trains and scores shape autoencoders."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from db.errors import UserError
from db.store import write_checked
from db.words import Role
from db.workspace import Workspace
from engine.basics.progress import Progress
from engine.datasets.curation.near_copies import find_near_copies
from engine.datasets.curation.snapshots import current_examples
from engine.datasets.pictures.regions import load_masks
from engine.ml.arrays import Bitmap, Ints
from engine.ml.fewshot.autoencoder import SEARCHED, Architecture, ShapeAutoencoder, load_autoencoder
from engine.ml.fewshot.fidelity import Fidelity
from engine.ml.fewshot.preparation import mask_crop
from engine.ml.fewshot.shape_study import MIN_GROUPS, fidelity, study
from engine.platform.jobs import queue
from engine.platform.jobs.queue import JobInfo
from engine.training.shapes import (
    MASKS_FILE,
    SHIPPED_ENCODER,
    EncoderScores,
    ShapeOptions,
    ShapeResult,
    encoder_file,
)


def run_shape_job(workspace: Workspace, job: JobInfo, progress: Progress) -> ShapeResult:
    options = ShapeOptions.model_validate(job.options)
    progress("Cutting out each mask", 0)
    instruments, groups = _teaching_masks(workspace, job.dataset_id)

    def row(name: str, model: ShapeAutoencoder, test: Fidelity | None, seen: bool) -> EncoderScores:
        # Masks that an encoder has learned from say nothing about it.
        outside = fidelity(model, instruments) if len(instruments) and not seen else None
        return EncoderScores(
            encoder=name, **asdict(model.architecture), test=test, instruments=outside
        )

    rows = [row("shipped", load_autoencoder(SHIPPED_ENCODER), None, seen=False)]
    if options.epochs:
        file = queue.scratch_folder(workspace, job.key) / MASKS_FILE
        masks, groups = _read(file) if file.exists() else (instruments, groups)
        if len(set(groups)) < MIN_GROUPS:
            raise UserError(f"It takes masks from at least {MIN_GROUPS} different photos.")
        trials = study(
            masks,
            groups,
            SEARCHED if options.search else [Architecture()],
            options.epochs,
            progress,
            lambda trial: queue.checkpoints(workspace, job, f"trial-{trial}"),
        )
        write_checked(encoder_file(workspace, "own", must_exist=False), trials[0].model.to_bytes())
        rows += [
            row("tried" if place else "own", t.model, t.test, not file.exists())
            for place, t in enumerate(trials)
        ]
    return ShapeResult(encoders=rows)


def _teaching_masks(workspace: Workspace, dataset_id: int) -> tuple[Bitmap, Ints]:
    find_near_copies(workspace, dataset_id)
    with workspace.db.read() as session:
        examples, test_groups = current_examples(session, dataset_id)
        groups = {
            e.mask_digest: e.group_id
            for e in examples
            if e.mask_digest and e.role is Role.TEACH and e.group_id not in test_groups
        }
        masks = load_masks(session, groups)
    crops = [mask_crop(masks[digest].decode()) for digest in groups]
    return np.array(crops), np.array(list(groups.values()))


def _read(file: Path) -> tuple[Bitmap, Ints]:
    try:
        with np.load(file) as stored:
            masks = stored["masks"] > 0
            groups = stored["group"] if "group" in stored else np.arange(len(masks))
        if masks.ndim != 3 or groups.shape != masks.shape[:1]:
            raise ValueError
    except (KeyError, ValueError, TypeError) as error:
        raise UserError(
            'The file needs "masks" of (count, height, width), and may have a "group" for each.'
        ) from error
    filled = masks.any(axis=(1, 2))
    return np.array([mask_crop(mask) for mask in masks[filled]]), groups[filled]
