"""What every segmenter must do."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from db.errors import UserError
from engine.basics.progress import silent
from engine.ml.masks.rle import Box
from engine.ml.segmenters.contract import Click, Prompt
from engine.ml.segmenters.fastsam import FastSamSegmenter
from engine.ml.segmenters.registry import SEGMENTERS, load_segmenter
from engine.ml.segmenters.shapes import overlap, pieces, share_within

ON_BAR, ON_CAP, ON_RING = Click(300, 301, True), Click(500, 264, True), Click(715, 460, True)


def regions_by_colour(pixels):
    """Stands in for FastSAM's weights: the drape, each thing on it, and a yellow part."""
    drape = np.abs(pixels / pixels.sum(axis=2, keepdims=True).clip(1) - (0.26, 0.4, 0.34)) < 0.05
    drape = drape.all(axis=2)
    yellow = (pixels[..., 0] > 220) & (pixels[..., 1] > 130)
    return [(mask, 0.9) for mask in (drape, *pieces(~drape), yellow)]


@pytest.fixture(scope="module", params=SEGMENTERS)
def segmenter(request, tmp_path_factory):
    if request.param == "fastsam":
        return FastSamSegmenter(regions_by_colour)
    if request.param == "sam":
        return request.getfixturevalue("sam")
    return load_segmenter(request.param, tmp_path_factory.mktemp("models"), silent)


@pytest.fixture(scope="module")
def scene(segmenter, table):
    return segmenter.prepare(table.pixels)


def matches(proposal, mask):
    return 0 <= proposal.confidence <= 1 and overlap(proposal.mask.decode(), mask) > 0.8


def test_the_search_finds_whole_items_and_no_shadow_or_table_edge(segmenter, scene, table):
    found = sorted(segmenter.find(scene, single=False), key=lambda proposal: proposal.mask.box.x)

    assert len(found) == 2
    assert matches(found[0], table.masks["bar"])
    assert matches(found[1], table.masks["ring"])


def test_a_single_is_the_large_item_in_the_middle(segmenter, scene, table):
    (found,) = segmenter.find(scene, single=True)

    assert matches(found, table.masks["bar"])


def test_a_bare_drape_has_no_items(segmenter, drape):
    bare = segmenter.prepare(drape)

    assert segmenter.find(bare, single=False) == []
    assert segmenter.find(bare, single=True) == []
    assert segmenter.outline(bare, Prompt((Click(400, 300, True),))) is None


def test_a_click_gives_the_item_with_its_hole(segmenter, scene, table):
    proposal = segmenter.outline(scene, Prompt((ON_RING,)))

    assert matches(proposal, table.masks["ring"])
    assert not proposal.mask.decode()[460, 660]


def test_a_box_gives_the_item_even_if_it_overhangs_the_photo(segmenter, scene, table):
    assert matches(
        segmenter.outline(scene, Prompt(box=Box(175, 235, 370, 110))), table.masks["bar"]
    )
    assert matches(
        segmenter.outline(scene, Prompt(box=Box(585, 385, 400, 150))), table.masks["ring"]
    )


def test_a_click_outside_removes_a_part(segmenter, scene, table):
    prompt = Prompt((ON_BAR, ON_CAP._replace(inside=False)))

    mask = segmenter.outline(scene, prompt).mask.decode()

    assert share_within(table.masks["cap"], mask) < 0.2
    assert share_within(table.masks["bar"] & ~table.masks["cap"], mask) > 0.8


@pytest.mark.parametrize(
    "prompt",
    [
        Prompt(),
        Prompt((Click(300, 301, False),)),
        Prompt((Click(-5, 900, True),)),
        Prompt((Click(float("nan"), 3, True),)),
        Prompt(box=Box(900, 10, 50, 50)),
        Prompt(box=Box(300, 300, 0, 0)),
    ],
)
def test_a_prompt_that_points_at_nothing_gives_nothing(segmenter, scene, prompt):
    assert segmenter.outline(scene, prompt) is None


def test_a_large_photo_makes_a_small_scene_and_full_size_masks(segmenter, table):
    scene = segmenter.prepare(cv2.resize(table.pixels, None, fx=6, fy=6))

    proposal = segmenter.outline(scene, Prompt((Click(715 * 6, 460 * 6, True),)))

    assert len(pickle.dumps(scene)) < 20e6
    assert (proposal.mask.width, proposal.mask.height) == (4800, 3600)
    assert overlap(proposal.mask.decode()[3::6, 3::6], table.masks["ring"]) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 2000, 3), (90, 60)])
def test_tiny_narrow_and_grey_images_are_taken(segmenter, shape):
    scene = segmenter.prepare(np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8))
    height, width = shape[:2]
    prompts = Prompt((Click(width, height, True),)), Prompt(box=Box(0, 0, width, height))

    proposals = [segmenter.outline(scene, prompt) for prompt in prompts]

    for proposal in filter(None, proposals + segmenter.find(scene, single=True)):
        assert proposal.mask.decode().shape == (height, width)


def test_preparing_another_photo_does_not_disturb_a_click(segmenter, scene, drape):
    alone = segmenter.outline(scene, Prompt((ON_RING,)))

    with ThreadPoolExecutor(1) as thread:
        preparing = thread.submit(segmenter.prepare, drape)
        meanwhile = [segmenter.outline(scene, Prompt((ON_RING,))) for _ in range(3)]
        preparing.result()

    assert meanwhile == [alone] * 3


def test_an_unknown_name_is_answered_with_the_known_ones(tmp_path):
    with pytest.raises(UserError, match="sam, fastsam and opencv"):
        load_segmenter("yolo", tmp_path, silent)


def test_the_registry_loads_no_network_library():
    code = (
        "import sys, engine.ml.segmenters.registry;"
        "assert not {'torch', 'transformers', 'ultralytics'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
