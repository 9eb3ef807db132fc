import json

import numpy as np

from db.words import JobKind, JobState, Role
from engine.datasets.curation.mask_jobs import queue_search
from engine.datasets.curation.mask_review import accept_masks, count_masks, suggested_masks
from engine.datasets.curation.queues import Queue, queue_of
from engine.datasets.curation.versions import object_history
from engine.inference.assist.mask_search import Searcher
from engine.ml.masks.rle import Rle
from engine.ml.segmenters.contract import Proposal
from engine.platform.jobs import queue
from engine.training.readiness import check_readiness
from engine.training.recipes import RunRequest
from tests.support import (
    bring_in,
    edit,
    masks_of,
    noise,
    run_here,
    save,
    shape_photo,
    state_of,
    wardlens,
    write_shapes,
)


class Scripted:
    """Finds a square for each of the confidences that it is told."""

    def __init__(self, *confidences, meanwhile=lambda: None):
        self.confidences, self.meanwhile = confidences, meanwhile

    def prepare(self, pixels):
        return pixels.shape[:2]

    def outline(self, scene, prompt):
        bitmap = np.zeros(scene, bool)
        bitmap[prompt.box.slices][1:-1, 1:-1] = True
        return Proposal(Rle.encode(bitmap), 0.9)

    def find(self, scene, *, single):
        self.meanwhile()
        squares = np.zeros((len(self.confidences), *scene), bool)
        for place, square in enumerate(squares):
            square[:5, 5 * place : 5 * place + 5] = True
        return [Proposal(Rle.encode(s), c) for s, c in zip(squares, self.confidences, strict=True)]


def search(workspace, image_id, segmenter):
    Searcher(workspace, 1, workspace.owner_id, segmenter).search(image_id)
    return segmenter


def photos(workspace, folder, count, **options):
    return bring_in(
        workspace, *(save(noise(n), folder / f"{n}.png") for n in range(count)), **options
    )[0]


def examples(workspace, dataset):
    return check_readiness(workspace, dataset, RunRequest()).examples


def test_an_import_queues_one_search_and_only_for_photos_without_masks(workspace, tmp_path):
    bring_in(workspace, write_shapes(tmp_path, 1), suggest_masks=True)
    bring_in(
        workspace,
        save(noise(0), tmp_path / "film.png"),
        kind="radiograph",
        name="chest",
        suggest_masks=True,
    )
    assert queue.active(workspace) == []
    for number in (1, 2):
        bring_in(workspace, save(noise(number), tmp_path / f"{number}.png"), suggest_masks=True)
    assert [job.kind for job in queue.active(workspace)] == [JobKind.SEGMENT]


def test_a_suggested_mask_trains_only_once_it_is_accepted(workspace, tmp_path):
    dataset = photos(workspace, tmp_path, 1, label="bar")
    search(workspace, 1, Scripted(0.9))
    assert [(e.box, e.mask_digest) for e in examples(workspace, dataset)] == [(None, None)]
    accept_masks(
        workspace, dataset.id, suggested_masks(workspace, dataset.id), [], workspace.owner_id
    )
    assert [e.box for e in examples(workspace, dataset)] == [(0, 0, 5, 5)]
    assert [v.who for v in object_history(workspace, 1)] == ["owner", "a model", "owner"]


def test_a_labelled_suggestion_on_a_table_is_not_taken_for_the_whole_photo(workspace, tmp_path):
    dataset = photos(workspace, tmp_path, 1, tables=True, role=Role.TEACH)
    search(workspace, 1, Scripted(0.9))
    edit(workspace, 1, {"key": state_of(workspace, dataset).objects[0].key, "label": "bar"})
    assert examples(workspace, dataset) == []


def test_a_given_box_prompts_the_mask_and_outlives_its_rejection(workspace, tmp_path):
    save(noise(0), tmp_path / "1.png")
    coco = {
        "images": [{"id": 1, "file_name": "1.png"}],
        "annotations": [{"image_id": 1, "bbox": [2, 2, 6, 6]}],
    }
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    dataset, _ = bring_in(workspace, tmp_path / "boxes.json")
    search(workspace, 1, Scripted())
    assert masks_of(workspace, dataset)[0].sum() == 16
    edit(workspace, 1, {"key": state_of(workspace, dataset).objects[0].key, "mask": None})
    search(workspace, 1, Scripted())
    assert [(o.box, o.mask) for o in state_of(workspace, dataset).objects] == [([2, 2, 6, 6], None)]


def test_tables_come_before_singles_in_the_queue(workspace, tmp_path):
    dataset = photos(workspace, tmp_path, 2)
    bring_in(workspace, save(noise(9), tmp_path / "table.png"), tables=True)
    assert queue_of(workspace, dataset.id, Queue.TO_DO) == [3, 1, 2]


def test_doubtful_masks_and_failed_searches_come_first_and_are_never_accepted_in_bulk(
    workspace, tmp_path
):
    dataset = photos(workspace, tmp_path, 4, tables=True)
    for image_id, confidences in [(1, [0.9]), (2, []), (3, [0.95, 0.2]), (4, [0.9])]:
        search(workspace, image_id, Scripted(*confidences))
    assert queue_of(workspace, dataset.id, Queue.TO_DO) == [3, 2, 1, 4]
    *good, bad = suggested_masks(workspace, dataset.id)
    accept_masks(workspace, dataset.id, good, [bad], workspace.owner_id)
    counts = count_masks(workspace, dataset.id)
    assert (len(good), counts.good, counts.doubtful, counts.not_found) == (2, 0, 2, 1)
    assert queue_of(workspace, dataset.id, Queue.TO_DO)[0] == 4


def test_what_a_person_draws_during_a_search_is_not_overwritten(workspace, tmp_path):
    dataset = photos(workspace, tmp_path, 1)
    key = state_of(workspace, dataset).objects[0].key
    search(
        workspace,
        1,
        Scripted(0.9, meanwhile=lambda: edit(workspace, 1, {"key": key, "mask": [0, 7, 1193]})),
    )
    assert [mask.sum() for mask in masks_of(workspace, dataset)] == [7]


def test_a_search_steps_aside_for_an_import_and_keeps_its_work(workspace, tmp_path):
    write_shapes(tmp_path, 1)
    dataset, _ = bring_in(workspace, tmp_path / "photos")
    job_id = queue_search(workspace, dataset, "opencv", workspace.owner_id)
    with workspace.db.write() as session:
        queue.add(session, JobKind.IMPORT, dataset.id)
    run_here(workspace, job_id)
    assert (
        queue.latest(workspace, JobKind.SEGMENT, dataset.id).state,
        count_masks(workspace, dataset.id).lacking,
    ) == (JobState.QUEUED, 1)


def test_the_command_finds_and_accepts_the_drawn_shapes(workspace, tmp_path):
    write_shapes(tmp_path, 1)
    dataset, _ = bring_in(workspace, tmp_path / "photos", suggest_masks=True)
    result = wardlens(
        workspace.root, "segment", "kit", "--segmenter", "opencv", "--accept", "--json"
    )
    assert json.loads(result.stdout)["accepted"] == 2
    for image_id, shape in [(1, "bar"), (2, "ring")]:
        (found,), truth = (
            masks_of(workspace, dataset, image_id),
            shape_photo(shape, image_id - 1)[1],
        )
        assert (found & truth).sum() / (found | truth).sum() > 0.7
    assert queue_of(workspace, dataset.id, Queue.TO_DO) == []
