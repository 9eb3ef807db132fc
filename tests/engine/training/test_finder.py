"""From class folders without a mask to ticks on a raw photo, with the real networks."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image
from sqlalchemy import func, select

from db.tables import Feature, Object
from db.tables.derived import OF_SEVERAL
from db.words import FINAL, NOT_AN_ITEM, Role, Verdict
from db.workspace import Workspace
from engine.analysis.results.metrics import load_metrics
from engine.analysis.results.remarks import describe_evidence
from engine.analysis.results.summary import summarise
from engine.analysis.review.neighbours import Neighbours
from engine.basics.progress import silent
from engine.datasets.curation.snapshots import current_examples
from engine.datasets.pictures.storing import forget_derived
from engine.inference.assist.mask_search import ModelsSearcher
from engine.inference.portable import export_model, import_model
from engine.inference.recognition.recogniser import Recogniser
from engine.ml.masks.rle import Rle
from engine.ml.networks.registry import SAM
from engine.ml.segmenters.registry import load_segmenter
from engine.ml.segmenters.sam import SamSegmenter
from engine.training.features import FeatureStore
from engine.training.finder import Finder
from engine.training.kits import kit_of
from engine.training.model_files import read_model
from engine.training.outlines import Outliner, with_known_outlines
from tests.conftest import download_or_skip
from tests.support import bring_in, edit, images_of, save, shape_photo, train_here, write_shapes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("dinov2")]
CARD = np.s_[20:110, 150:300]


def table(seed, *, shift=0):
    """A bar and a ring on a grey bench, under a label card that nobody has taught."""
    pixels = np.random.default_rng(seed).normal(170, 3, (360, 480, 3)).astype(np.uint8)
    boxes = {}
    for shape, left in (("bar", 30), ("ring", 240 + shift)):
        photo, mask = (np.array(each) for each in shape_photo(shape, seed))
        place = np.s_[150:270, left : left + 160]
        room = pixels[place].shape[1]
        pixels[place][mask[:, :room]] = photo[:, :room][mask[:, :room]]
        x, y, width, height = Rle.encode(mask).box
        boxes[shape] = [x + left, y + 150, width, height]
    pixels[CARD] = (250, 245, 225)
    for y, words in ((50, "Trolley 4"), (75, "Top drawer"), (100, "Checked daily")):
        cv2.putText(pixels, words, (158, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0))
    return pixels, boxes


def write_table(folder, seed):
    pixels, boxes = table(seed)
    save(Image.fromarray(pixels), folder / f"table-{seed}.png")
    coco = {
        "images": [{"id": 1, "file_name": f"table-{seed}.png"}],
        "categories": [{"id": 0, "name": "bar"}, {"id": 1, "name": "ring"}],
        "annotations": [
            {"image_id": 1, "category_id": place, "bbox": box}
            for place, box in enumerate(boxes.values())
        ],
    }
    (folder / "table.json").write_text(json.dumps(coco))
    return folder / "table.json"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finder")
    download_or_skip(folder, SAM)
    workspace = Workspace(folder / "workspace")
    bring_in(workspace, write_shapes(folder / "masked", 6))
    write_shapes(folder / "bare", 1, 50)
    bring_in(workspace, folder / "bare" / "photos")
    dataset, _ = bring_in(workspace, write_table(folder / "test", 100), tables=True)
    yield workspace, train_here(workspace, dataset, settings={"raw_photos": True, "folds": 2})
    workspace.db.close()


def seen_by(workspace, run, pixels):
    return Recogniser(FeatureStore(workspace), run, silent).recognise(pixels)


def answers(run, detections):
    return [
        (d.verdict is not Verdict.UNKNOWN and run.classes[d.label], d.verdict) for d in detections
    ]


def test_a_photo_without_a_mask_is_outlined_and_has_neighbours(trained):
    workspace, run = trained
    with workspace.db.read() as session:
        examples, _ = current_examples(session, run.dataset.id)
    outlined = with_known_outlines(workspace, examples)
    assert outlined[:12] == examples[:12]  # a person's mask wins
    for example, (shape, seed) in zip(outlined[12:14], [("bar", 50), ("ring", 51)], strict=True):
        found, truth = example.found.decode(), shape_photo(shape, seed)[1]
        assert (found & truth).sum() / (found | truth).sum() > 0.8
    neighbours = Neighbours(workspace, load_metrics(workspace, run).objects)
    assert len(neighbours.of_class(examples[12], examples[12].class_id)) == 3


def test_the_headline_is_from_raw_photos_and_the_ticks_say_what_they_rest_on(trained):
    metrics = load_metrics(*trained)
    said = summarise(metrics, metrics.evaluations[0])
    assert said.headline == (
        "From 1 raw table photo, the model found and correctly named 2 of 2 objects (100.0%). "
        "It also outlined 1 stray."
    )
    assert said.details[0].startswith("With the outlines given")
    assert "14 held-out photos" in describe_evidence(metrics.run)[0]


def test_use_repeats_the_test_also_from_an_exported_model(trained):
    workspace, run = trained
    tested = [a for a in load_metrics(workspace, run).raw_answers if a.fold == FINAL]
    loaded = import_model(workspace, export_model(workspace, run), "elsewhere", workspace.owner_id)
    used = seen_by(workspace, loaded, table(100)[0])
    assert [(d.box, d.label, d.verdict) for d in used] == [
        (a.box, a.predicted, a.verdict) for a in tested
    ]
    assert [name for name, _ in answers(run, used)] == ["bar", False, "ring"]


def test_an_item_that_the_edge_cuts_is_never_ticked(trained):
    cut = seen_by(*trained, table(101, shift=150)[0])[-1]
    assert cut.reason == "The photo's edge cuts it off."
    assert cut.verdict is not Verdict.CONFIDENT


@pytest.mark.parametrize(("role", "objects"), [(Role.TEST, 3), (Role.TEACH, 2)])
def test_a_thing_marked_as_no_item_on_a_teaching_photo_is_passed_over(
    trained, tmp_path, monkeypatch, role, objects
):
    workspace, run = trained
    bring_in(workspace, write_table(tmp_path, 102 + objects), tables=True, role=role)
    card = np.zeros((360, 480), bool)
    card[CARD] = True
    edges = np.flatnonzero(np.diff(card.ravel("F"), prepend=False))
    runs = np.diff([0, *edges, card.size]).tolist()
    mark = {"key": f"{objects}" * 20, "mask": runs, "status": "excluded", "note": NOT_AN_ITEM}
    edit(workspace, max(image.id for image in images_of(workspace, run.dataset)), mark, verb="mask")
    again = train_here(workspace, run.dataset, settings={"folds": 2})

    monkeypatch.setattr(SamSegmenter, "candidates", lambda *_: pytest.fail("it is cached"))
    finder = Finder(FeatureStore(workspace), silent)
    test = load_metrics(workspace, run).examples[-1]
    kit = kit_of(read_model(workspace, again.id))
    assert len(finder.find(table(100)[0], kit, test.picture_digest)) == objects


def test_the_suggestions_are_what_a_run_outlined(trained, monkeypatch):
    workspace, run = trained
    monkeypatch.setattr(SamSegmenter, "prepare", lambda *_: pytest.fail("it is cached"))
    with workspace.db.read() as session:
        examples, _ = current_examples(session, run.dataset.id)
    bare = Outliner(workspace).with_outlines(examples[12:13])[0]
    segmenter = load_segmenter("sam", workspace.models_folder, silent)
    ModelsSearcher(workspace, run.dataset.id, workspace.owner_id, segmenter).search(bare.image_id)
    with workspace.db.read() as session:
        assert session.get(Object, bare.object_id).mask_digest == bare.mask_digest


def test_a_rehearsal_is_kept_until_any_picture_is_erased(trained):
    workspace, _ = trained
    kept = select(func.count()).where(Feature.key.startswith(OF_SEVERAL))
    with workspace.db.write() as session:
        assert session.scalar(kept) > 0
        forget_derived(workspace, session, ["0" * 64])
        assert session.scalar(kept) == 0
