import json

from playwright.sync_api import expect

from engine.datasets.curation.gallery import ImageFilter, find_images
from tests.support import bring_in, shape_photo, state_of, wardlens, write_shapes


def test_a_photo_goes_to_its_checklist_and_into_the_dataset(page, workspace, tmp_path, dinov2):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path / "singles", 10))
    bring_in(workspace, write_shapes(tmp_path / "tables", 1, 100), tables=True)
    assert (
        wardlens(
            workspace.root, "train", "kit", "--set", "error_rate=0.3", "--set", "raw_photos=true"
        ).returncode
        == 0
    )
    page.goto("/results")
    expect(
        page.get_by_text("From the raw photos, with nobody to correct the masks")
    ).to_be_visible()
    expect(page.locator(".annotation-text")).to_have_text("✓ bar")

    shape_photo("bar", 500)[0].save(tmp_path / "new.png")
    page.goto("/use")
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

    page.get_by_role("button", name="Add this photo to the dataset").click()
    expect(page.locator("#objects")).to_contain_text("mask")
    added = state_of(workspace, dataset, find_images(workspace, dataset.id, ImageFilter())[-1])
    assert (added.name, added.role, [o.label for o in added.objects]) == (
        "new.png",
        "teach",
        [None],
    )
