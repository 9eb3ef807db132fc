import numpy as np
import pytest

from db.errors import UserError
from engine.basics.progress import silent
from engine.ml.masks.rle import Rle
from engine.ml.networks.registry import SAM
from engine.ml.segmenters.contract import Prompt
from engine.ml.segmenters.opencv import OpenCvSegmenter
from engine.ml.segmenters.registry import load_segmenter
from engine.ml.segmenters.shapes import deepest, overlap, share_within
from tools.objectness.photos import draw_photo

# Beyond the seeds that the objectness network was fitted to.
STEEL_TRAY = 1004


@pytest.fixture(scope="module")
def sample_scene(sam, sample_table):
    return sam.prepare(sample_table.pixels)


def test_items_with_tubes_and_cables_come_out_whole(sam, sample_scene, sample_table):
    found = [proposal.mask.decode() for proposal in sam.find(sample_scene, single=False)]
    items = np.any(list(sample_table.masks.values()), axis=0)

    assert all(share_within(proposed, items) > 0.5 for proposed in found)
    for name, mask in sample_table.masks.items():
        least = 0.25 if name == "ECG electrodes" else 0.7  # untaught, its leads may come in parts
        assert max(overlap(mask, proposed) for proposed in found) > least, name


def test_one_click_on_a_bag_takes_its_valve_too(sam, sample_scene, sample_table):
    bag = sample_table.masks["Resuscitation bag"]

    proposal = sam.outline(sample_scene, Prompt((deepest(np.ascontiguousarray(bag)),)))

    assert overlap(proposal.mask.decode(), bag) > 0.8


def test_items_are_found_on_a_steel_tray_that_defeats_contrast(sam):
    pixels, items = draw_photo(np.random.default_rng(STEEL_TRAY))
    opencv = OpenCvSegmenter()

    found = sam.find(sam.prepare_to_search(pixels), single=False)

    assert opencv.find(opencv.prepare(pixels), single=False) == []
    assert all(share_within(proposal.mask.decode(), items) > 0.7 for proposal in found)
    assert share_within(items, Rle.union([proposal.mask for proposal in found]).decode()) > 0.7


def test_a_close_up_outlines_an_item_that_the_whole_photo_would_lose(sam, table):
    pixels = np.pad(table.pixels[380:540, 580:740], ((0, 2840), (3840, 0), (0, 0)), "edge")
    ring = np.pad(table.masks["ring"][380:540, 580:740], ((0, 2840), (3840, 0)))

    mask = sam.outline_closely(pixels, Rle.encode(ring).box).mask

    assert overlap(mask.decode(), ring) > 0.9


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / f"{SAM.name}.safetensors").write_bytes(b"half a download")

    with pytest.raises(UserError, match=r"sam2\.1-hiera-tiny\.safetensors is damaged"):
        load_segmenter("sam", tmp_path, silent)
