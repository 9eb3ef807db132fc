import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from engine.datasets.curation.classes import merge_classes
from engine.datasets.curation.gallery import ImageFilter, find_images
from engine.inference.recognition.checklists import ChecklistItem, save_checklist
from engine.ml.masks.rle import Rle
from tests.browser.phone import PHONE, card, photograph, tap
from tests.browser.presses import double_click, follow, other_tab
from tests.support import bring_in, shape_photo, state_of, train_here, wardlens, write_shapes

ADD = "Add this photo to the dataset"


def added_to(workspace, dataset):
    images = find_images(workspace, dataset.id, ImageFilter())
    return [state_of(workspace, dataset, key) for key in images[22:]]


def inspect_on_a_phone(page, photo, mask):
    """The search fails at first, so the bar is tapped. The model then does not add it again."""
    page.route("**/inspect/search", lambda route: route.abort())
    page.goto("/inspect?checklist=1")
    photograph(page, "Take a photo", photo)
    expect(page.get_by_text("The model did not look at it")).to_be_visible()
    y, x = np.argwhere(mask).mean(axis=0) * PHONE["viewport"]["width"] / mask.shape[1]
    page.locator(".photo").tap(position={"x": x, "y": y})
    question = page.locator('.card[data-object="1"]')
    expect(question.get_by_role("button", name="Yes")).to_be_visible(timeout=300_000)
    expect(question.locator("h3")).to_have_text("1 bar?")
    page.unroute("**/inspect/search")
    with page.expect_response("**/inspect/search", timeout=300_000) as search:
        tap(page, "Try again")
    assert search.value.ok
    tap(question, "Yes")
    expect(card(page, "bar")).to_contain_text("Ticked by a person")
    expect(page.locator(".photo text")).to_have_text(["1"])


@pytest.mark.slow
def test_a_photo_is_answered_and_added_once_as_shown_and_inspected(
    page, visitor, workspace, tmp_path, dinov2
):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path / "singles", 10))
    bring_in(workspace, write_shapes(tmp_path / "tables", 1, 100), tables=True)
    train_here(workspace, dataset, settings={"error_rate": 0.3, "folds": 2, "raw_photos": True})
    page.goto("/results")
    expect(page.get_by_text("From 2 raw table photos, the model found")).to_be_visible()
    expect(page.get_by_text("Its ticks rest on a rehearsal with 20 held-out")).to_be_visible()
    expect(page.locator(".wl-chip", has_text="✓")).to_have_text("1 ✓ bar")

    photo, mask = shape_photo("bar", 500)
    photo.save(tmp_path / "new.png")
    items = [ChecklistItem("bar"), ChecklistItem("ring", critical=True)]
    save_checklist(workspace, dataset, "Kit", items, workspace.owner_id)
    follow(page, "/use")
    with page.expect_download() as scale:
        page.get_by_role("button", name="Print the scale card").click()
    assert scale.value.path().read_bytes().startswith(b"%PDF")
    page.locator("input[type=file]").set_input_files(tmp_path / "new.png")
    expect(page.get_by_text("Not complete")).to_be_visible(timeout=300_000)
    expect(page.get_by_role("row").nth(1)).to_have_text("ring (critical)0 of 1✕ missing")
    expect(page.locator(".wl-whole img")).to_have_count(3)

    predict = ("predict", 1, tmp_path / "new.png", "--checklist", "kit", "--record", "--json")
    (answer,) = json.loads(wardlens(workspace.root, *predict).stdout)
    (stored,) = json.loads(wardlens(workspace.root, "inspections", "kit", "--json").stdout)
    assert (stored["id"], stored["checklist"], stored["finished"]) == (
        answer["inspection"],
        "Kit",
        None,
    )
    assert [entry["item"] for entry in stored["items"]] == ["ring", "bar"]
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

    inspect_on_a_phone(visitor("inspector", **PHONE), tmp_path / "new.png", mask)

    merge_classes(workspace, dataset.id, 1, 2, workspace.owner_id)
    stale.get_by_role("button", name=ADD).click()
    expect(stale.get_by_role("row").nth(1)).to_contain_text(re.compile(r"ring \(critical\). of 2"))
    expect(stale.get_by_text("Nearest teaching images: ring · ring · ring")).to_be_visible()
