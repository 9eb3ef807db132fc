"""`python -m tools.search_weights DATA WORKSPACE` fits `choosing.json` anew, to the public tables.

It first prints what the search finds in each set with weights that were fitted to the others.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pycocotools import mask as coco
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.table_sets import SETS, TableSet, instrument
from db.tables import Class
from db.words import Role
from db.workspace import Workspace
from engine.basics.progress import silent
from engine.datasets.curation.datasets import find_dataset
from engine.datasets.curation.file_names import names_of
from engine.datasets.curation.snapshots import current_examples
from engine.datasets.pictures.stored import load_pixels
from engine.ml.arrays import Floats
from engine.ml.masks.rle import Rle
from engine.ml.segmenters.choosing import WEIGHTS_FILE, choose
from engine.ml.segmenters.sketch import SIDE
from engine.training.features import FeatureStore
from engine.training.finder import SLIM_CHANCE, Finder
from engine.training.kits import kit_from
from engine.training.outlines import Outliner

HALF_RIGHT_IOU, SPREAD = 0.625, 0.45  # a box's IoU is a soft target: 0 at 0.4, and 1 at 0.85
PENALTY = 0.003


@dataclass(frozen=True)
class Table:
    masks: list[Rle]
    cues: dict[str, pd.DataFrame]  # for each set of weights
    best_iou: Floats  # of each candidate, with any labelled object
    right: np.ndarray  # (candidates, taught objects): it outlines that one, and is named as it


def tables_of(data: Path, workspace: Workspace, table_set: TableSet) -> Iterator[Table]:
    table_set.bring_in(data, workspace.root)
    store, classes = FeatureStore(workspace), table_set.classes(data)
    finder, dataset = Finder(store, silent), find_dataset(workspace, table_set.name)
    with workspace.db.read() as session:
        examples, _ = current_examples(session, dataset.id)
        names = {row.id: row.name for row in session.query(Class)}
        files = names_of(session, {example.image_id for example in examples})
    taught = [e for e in examples if names[e.class_id] in classes]
    singles = Outliner(workspace).with_outlines([e for e in taught if e.role is Role.TEACH])
    labels = np.array([classes.index(names[e.class_id]) for e in singles])
    kit = kit_from(store, [e.region for e in singles], labels, len(classes), [], silent)
    whole, everything = (table_set.objects(data, n) for n in ("tables.json", table_set.everything))
    for example in {e.image_id: e for e in taught if e.role is Role.TEST}.values():
        name, pixels = (
            Path(files[example.image_id]).name,
            load_pixels(workspace, example.picture_file),
        )
        survey = finder.survey(pixels, example.picture_digest)
        masks, resemblance = survey.candidates.masks, kit.resemblance(survey.features)
        boxes = np.array([mask.box for mask in masks]) * max(pixels.shape) / SIDE
        wanted = [(label, box) for label, box in whole[name] if label in classes]
        named = [instrument(classes[k]) for k in kit.head.predict(survey.features).predicted]
        yield Table(
            masks,
            {
                "any": pd.DataFrame(survey.candidates.all_cues({})),
                "taught": pd.DataFrame(survey.candidates.all_cues(resemblance)),
            },
            _ious(boxes, everything[name]).max(axis=1),
            (_ious(boxes, wanted) >= 0.5)
            & (np.array(named)[:, None] == [instrument(label) for label, _ in wanted]),
        )


def _ious(boxes: Floats, objects: Sequence[tuple[str, list[float]]]) -> Floats:
    truths = np.array([box for _, box in objects], float)
    return np.asarray(coco.iou(boxes, truths, [0] * len(truths)))


def fit(sets: Sequence[Sequence[Table]], kind: str) -> dict[str, float]:
    """Each set weighs the same, and each candidate is a whole item to the degree of its IoU."""
    cues = pd.concat([table.cues[kind] for tables in sets for table in tables]).sort_index(axis=1)
    ious = [np.concatenate([table.best_iou for table in tables]) for tables in sets]
    shares = np.concatenate([np.full(len(each), 1 / len(each) / len(sets)) for each in ious])
    whole = ((np.concatenate(ious) - HALF_RIGHT_IOU) / SPREAD + 0.5).clip(0, 1)
    scaled = ((cues - cues.mean()) / cues.std()).to_numpy()
    model = LogisticRegression(C=1 / PENALTY, max_iter=1000).fit(
        np.vstack([scaled, scaled]),
        np.repeat([1, 0], len(scaled)),
        np.append(shares * whole, shares * (1 - whole)),
    )
    weights = model.coef_[0] / cues.std()
    weights["intercept"] = model.intercept_[0] - weights @ cues.mean()
    return {name: round(value, 3) for name, value in weights.items()}


def share_right(tables: Sequence[Table], weights: dict[str, float], kind: str) -> float:
    right = []
    for table in tables:
        cues = table.cues[kind].assign(intercept=1)
        chances = expit(cues @ pd.Series(weights)).to_numpy()
        right.append(table.right[choose(table.masks, chances, SLIM_CHANCE)].any(axis=0))
    return float(np.hstack(right).mean())


def main(data: Path, workspace: Workspace) -> None:
    sets = {name: list(tables_of(data, workspace, each)) for name, each in SETS.items()}
    weights = {kind: fit(list(sets.values()), kind) for kind in ("any", "taught")}
    for name, tables in sets.items():
        others = [each for other, each in sets.items() if other != name]
        for kind, of_all in weights.items():
            left_out, within = (share_right(tables, w, kind) for w in (fit(others, kind), of_all))
            print(f"{name}, {kind}: {left_out:.0%} right when left out, {within:.0%} when not")
    WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Workspace(Path(sys.argv[2])))
