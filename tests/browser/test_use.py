import json
import re

from playwright.sync_api import expect

from engine.datasets.curation.classes import merge_classes
from engine.datasets.curation.gallery import ImageFilter, find_images
from engine.ml.masks.rle import Rle
from tests.browser.presses import at_rest, double_click, hold, other_tab
from tests.support import bring_in, shape_photo, state_of, train_here, wardlens, write_shapes

ADD = "Add this photo to the dataset"


def added_to(workspace, dataset):
    images = find_images(workspace, dataset.id, ImageFilter())
    return [state_of(workspace, dataset, key) for key in images[22:]]


def test_a_photo_from_a_file_or_the_camera_is_answered_and_added_once_as_shown(
    page, workspace, tmp_path, dinov2
):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path / "singles", 10))
    bring_in(workspace, write_shapes(tmp_path / "tables", 1, 100), tables=True)
    assert (
        wardlens(
            workspace.root, "train", "kit", "--set", "error_rate=0.3", "--set", "folds=2"
        ).returncode
        == 0
    )
    page.goto("/results")
    expect(page.get_by_text("From 2 raw table photos, the model found")).to_be_visible()
    expect(page.get_by_text("Its ticks rest on a rehearsal with 20 held-out")).to_be_visible()
    expect(page.locator(".annotation-text")).to_have_text("✓ bar")

    shape_photo("bar", 500)[0].save(tmp_path / "new.png")
    page.goto("/use")
    with page.expect_download() as card:
        page.get_by_role("button", name="Print the scale card").click()
    assert card.value.path().read_bytes().startswith(b"%PDF")
    page.get_by_role("button", name="New checklist").click()
    page.get_by_label("Name", exact=True).fill("Kit")
    page.get_by_role("dialog").get_by_text("Critical", exact=True).last.click()
    page.get_by_role("button", name="Save the checklist").click()
    expect(page.get_by_role("button", name="Change")).to_be_visible()
    page.locator("input[type=file]").set_input_files(tmp_path / "new.png")
    expect(page.get_by_text("Not complete")).to_be_visible(timeout=300_000)
    expect(page.get_by_role("row").nth(1)).to_have_text("ring (critical)0 of 1✕ missing")
    expect(page.locator(".wl-whole img")).to_have_count(3)

    (answer,) = json.loads(
        wardlens(
            workspace.root, "predict", 1, tmp_path / "new.png", "--checklist", "kit", "--json"
        ).stdout
    )
    assert ([o["label"] for o in answer["objects"]], answer["checklist"]["complete"]) == (
        ["bar"],
        False,
    )

    stale = other_tab(page)
    stale.locator("input[type=file]").set_input_files(tmp_path / "new.png")
    expect(stale.get_by_text("Not complete")).to_be_visible(timeout=300_000)
    train_here(workspace, dataset, settings={"folds": 2})
    double_click(page, page.get_by_role("button", name=ADD))
    expect(page.locator("#objects")).to_contain_text("mask")
    stale.get_by_role("button", name=ADD).click()
    expect(stale.get_by_text("It is in the dataset already.")).to_be_visible()
    expect(stale.get_by_role("combobox", name="Model")).to_have_value(re.compile("Run 1 "))
    (added,) = added_to(workspace, dataset)
    assert (added.name, added.role, [o.label for o in added.objects]) == (
        "new.png",
        "teach",
        [None],
    )
    outline = Rle(added.width, added.height, added.objects[0].mask)
    assert list(outline.box) == answer["objects"][0]["box"]

    merge_classes(workspace, dataset.id, 1, 2, workspace.owner_id)
    stale.get_by_role("button", name=ADD).click()
    expect(stale.get_by_role("row").nth(1)).to_contain_text(re.compile(r"ring \(critical\). of 2"))
    expect(stale.get_by_text("Nearest teaching images: ring · ring · ring")).to_be_visible()

    stale.get_by_text("Use the camera").click()
    expect(stale.get_by_text("Not complete")).to_have_count(0)
    expect(stale.locator("video")).to_have_js_property("readyState", 4)  # it has a picture
    stale.get_by_role("button", name="Take Photo").click()
    expect(stale.get_by_text("Not complete")).to_be_visible(timeout=300_000)
    at_rest(stale)
    stale.get_by_role("button", name=ADD).focus()
    hold(stale, "Enter", seconds=4)
    expect(stale.locator("#objects")).to_be_attached()
    _, taken = added_to(workspace, dataset)
    assert taken.name.startswith("camera-input")
    assert all(o.suggested_mask and o.label is None for o in taken.objects)
