"""An inspection, and the lists to start one from, as the phone's page is sent them."""

from contextlib import suppress
from dataclasses import asdict, replace
from datetime import date
from functools import lru_cache
from typing import Any

from db.errors import UserError
from db.workspace import Workspace
from engine.analysis.results.summary import DRAWN
from engine.basics.wording import moment
from engine.datasets.curation.datasets import list_datasets
from engine.inference.inspections.doubts import doubts_of
from engine.inference.inspections.overview import due_and_not_done
from engine.inference.inspections.records import (
    Inspection,
    Photo,
    read_inspection,
    unfinished_inspections,
)
from engine.inference.recognition.checklists import get_checklist, list_checklists
from engine.ml.masks.geometry import outlines
from engine.ml.masks.label_places import Labels, place_labels
from engine.ml.masks.rle import Rle
from engine.training.records import get_run

UNFINISHED_SHOWN = 10


def start_screen(workspace: Workspace) -> dict[str, Any]:
    """List the checklists without their items, which a learner must not see."""
    datasets = {each.id: each for each in list_datasets(workspace) if each.traits.has_tables}
    lists = [each for d in datasets.values() for each in list_checklists(workspace, d)]
    return {
        "checklists": [
            {"id": c.id, "name": c.name, "dataset": datasets[c.dataset_id], "places": c.places}
            for c in lists
        ],
        "due": [
            {"checklist": due.checklist.id, "place": due.place, "title": due.title}
            for due in due_and_not_done(workspace, lists, date.today())
        ],
        "unfinished": [_heading(i) for i in unfinished_inspections(workspace, UNFINISHED_SHOWN)],
    }


def inspection_screen(workspace: Workspace, key: str) -> dict[str, Any]:
    inspection = read_inspection(workspace, key)
    if inspection.practice and not (inspection.photos or inspection.finished_at):
        inspection = replace(inspection, lines=[], class_ids={})
    with workspace.db.read() as session:
        places = get_checklist(session, inspection.checklist_id).places
    return _heading(inspection) | {
        "id": inspection.id,
        "dataset": inspection.dataset_id,
        "checklist": inspection.checklist_id,
        "place": inspection.place,
        "places": places,
        "practice": inspection.practice,
        "model": inspection.model,
        "cautions": _cautions(workspace, inspection),
        "finished": inspection.finished_at is not None,
        "complete": inspection.complete,
        "sentence": inspection.sentence,
        "note": inspection.note,
        "lines": [
            asdict(line) | {"found": line.found, "in_order": line.in_order, "by": line.ticked_by}
            for line in inspection.lines
        ],
        "photos": [_photo(photo) for photo in inspection.photos],
        "doubts": doubts_of(inspection),
        "classes": inspection.class_ids,
        "amendments": [asdict(each) | {"at": moment(each.at)} for each in inspection.amendments],
        "seen": inspection.last_step,
    }


def _cautions(workspace: Workspace, inspection: Inspection) -> list[str]:
    """Say what must be said wherever the model is used, for as long as it is."""
    with suppress(UserError):  # its run may have been deleted
        if inspection.run_id and not inspection.finished_at:
            run = get_run(workspace, inspection.run_id)
            return [*run.cautions, *([DRAWN] if run.dataset.synthetic else [])]
    return []


def _heading(inspection: Inspection) -> dict[str, Any]:
    return {
        "key": inspection.key,
        "title": inspection.title,
        "who": inspection.who,
        "when": moment(inspection.at),
    }


def _photo(photo: Photo) -> dict[str, Any]:
    masks = tuple(seen.mask for seen in photo.objects if seen.mask)
    labels, drawn = _drawn((photo.width, photo.height), masks)
    return {
        "key": photo.key,
        "picture": photo.picture_digest,
        "width": photo.width,
        "height": photo.height,
        "view": labels.view,
        "radius": labels.radius,
        "searched": photo.searched,
        "taught": photo.image_id is not None,
        "objects": [
            asdict(replace(seen, mask=None)) | {"drawing": seen.mask and drawn[seen.mask]}
            for seen in photo.objects
        ],
    }


@lru_cache(maxsize=64)
def _drawn(size: tuple[int, int], masks: tuple[Rle, ...]) -> tuple[Labels, dict[Rle, Any]]:
    """Trace one photo's masks, and find room for their numbers."""
    shapes = [_traced(mask) for mask in masks]
    labels = place_labels(size, shapes)
    return labels, {
        mask: {"rings": rings, "box": mask.box, **asdict(place)}
        for mask, rings, place in zip(masks, shapes, labels.places, strict=True)
    }


_traced = lru_cache(maxsize=1024)(outlines)
