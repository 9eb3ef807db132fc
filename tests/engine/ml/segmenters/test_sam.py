import numpy as np
import pytest

from db.errors import UserError
from engine.basics.progress import silent
from engine.ml.masks.rle import Rle
from engine.ml.networks.registry import SAM
from engine.ml.segmenters.contract import Prompt
from engine.ml.segmenters.objectness import coverage, objectness
from engine.ml.segmenters.opencv import OpenCvSegmenter
from engine.ml.segmenters.registry import load_segmenter
from engine.ml.segmenters.shapes import deepest, overlap, share_within
from tools.objectness.photos import draw_photo

# Beyond the seeds that the likeness network was fitted to.
STEEL_TRAY = 1004


@pytest.fixture(scope="module")
def sample_scene(sam, sample_table):
    return sam.prepare(sample_table.pixels)


def test_items_with_leads_and_tubes_come_out_whole(sam, sample_scene, sample_table):
    found = [proposal.mask.decode() for proposal in sam.find(sample_scene, single=False)]

    assert len(found) == len(sample_table.masks)
    for name, mask in sample_table.masks.items():
        assert max(overlap(mask, proposed) for proposed in found) > 0.7, name


def test_one_click_on_a_bag_takes_its_valve_too(sam, sample_scene, sample_table):
    bag = sample_table.masks["Resuscitation bag"]

    proposal = sam.outline(sample_scene, Prompt((deepest(np.ascontiguousarray(bag)),)))

    assert overlap(proposal.mask.decode(), bag) > 0.8


def test_a_steel_tray_defeats_contrast_and_gets_the_thorough_search(sam):
    pixels, items = draw_photo(np.random.default_rng(STEEL_TRAY))
    opencv, asked = OpenCvSegmenter(), []

    found = sam.find(sam.prepare(pixels), single=False, exemplars=lambda: asked.append(1) or [])

    assert opencv.find(opencv.prepare(pixels), single=False) == []
    assert asked == [1]
    assert all(share_within(proposal.mask.decode(), items) > 0.8 for proposal in found)
    assert share_within(items, Rle.union([proposal.mask for proposal in found]).decode()) > 0.7


def test_a_lesson_teaches_what_to_leave_out(sam, sample_scene, sample_table):
    others = dict(sample_table.masks)
    left_out = coverage(others.pop("Resuscitation bag")) > 0.9
    kept = coverage(others["Pulse oximeter"]) > 0.9
    exemplar = sam.learn(sample_scene, [Rle.encode(mask) for mask in others.values()])

    before, after = (
        objectness(sample_scene.embedding.cells, ls).ravel() for ls in ([], [exemplar])
    )

    assert before[left_out].mean() > 0.5 > after[left_out].mean()
    assert after[kept].mean() > 0.5


def test_a_lesson_from_another_surface_is_ignored(sam, sample_scene, sample_table):
    exemplar = sam.learn(sample_scene, [Rle.encode(sample_table.masks["Pulse oximeter"])])
    elsewhere = sample_scene.embedding.cells + 0.2

    assert np.array_equal(objectness(elsewhere, [exemplar]), objectness(elsewhere))


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / f"{SAM.name}.safetensors").write_bytes(b"half a download")

    with pytest.raises(UserError, match=r"sam2\.1-hiera-tiny\.safetensors is damaged"):
        load_segmenter("sam", tmp_path, silent)
