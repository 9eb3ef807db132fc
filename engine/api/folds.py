"""A run's fold as a torch dataset. Importing this loads torch."""

from collections.abc import Callable
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from db import tables
from db.errors import UserError
from db.words import Layout
from db.workspace import Workspace as Store
from engine.analysis.results.predictions import load_examples
from engine.api.arguments import one_of
from engine.basics.wording import listed
from engine.datasets.curation.fold_plans import stored_folds
from engine.datasets.pictures.regions import load_masks
from engine.datasets.pictures.stored import load_pixels
from engine.ml.masks.feature_specs import FILM, POSED, Cutout
from engine.training.records import RunInfo, require_model, require_results


class Part(StrEnum):
    TRAIN = "train"
    HELD_OUT = "held_out"
    TEST = "test"


class FoldDataset(torch.utils.data.Dataset[tuple[Any, int]]):
    """Pairs of a picture, (3, size, size) from 0 to 1, and its label's place in `classes`.

    It holds no connection to the database, so a DataLoader can hand it to other processes.
    """

    def __init__(
        self,
        store: Store,
        run: RunInfo,
        fold: int,
        part: str,
        size: int,
        transform: Callable[[torch.Tensor], Any] | None,
    ) -> None:
        require_results(run)
        require_model(run)  # outside scores have no folds
        examples, wanted = load_examples(store, run), one_of(Part, part)
        with store.db.read() as session:
            folds = stored_folds(session, session.get_one(tables.Run, run.id).plan_id)
            if fold not in (numbers := sorted(set(folds.values()))):
                known = listed(list(map(str, numbers)), len(numbers))
                raise UserError(f"Run {run.id} has no fold {fold}: it has {known}.")
            parts = {fold: Part.HELD_OUT, None: Part.TEST}
            self._examples = [
                each
                for each in examples
                if each.picture_digest
                and parts.get(folds.get(each.object_id), Part.TRAIN) is wanted
            ]
            digests = [each.mask_digest for each in self._examples if each.mask_digest]
            self._masks = load_masks(session, digests)
        self._root, self._size, self._transform = store.root, size, transform
        self.classes = run.classes
        self.objects = [each.object_id for each in self._examples]
        self.targets = [run.class_ids.index(each.class_id) for each in self._examples]
        _pictures_in(self._root)  # so that a forked process need not open a database

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        example = self._examples[index]
        pixels = load_pixels(_pictures_in(self._root), example.picture_file)
        cutout = Cutout.of(pixels, example.box, self._masks.get(example.mask_digest or ""))
        view = (FILM if example.layout is Layout.FILM else POSED).see(cutout, self._size)[0]
        picture = torch.from_numpy(np.array(view[..., :3])).permute(2, 0, 1) / 255
        return self._transform(picture) if self._transform else picture, self.targets[index]

    def __repr__(self) -> str:
        return f"<FoldDataset of {len(self):,} objects in {len(self.classes)} classes>"


@cache
def _pictures_in(root: Path) -> Store:
    (store := Store(root)).db.close()
    return store
