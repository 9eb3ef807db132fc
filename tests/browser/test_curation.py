import re

from playwright.sync_api import expect

from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import count_classes
from engine.datasets.curation.mask_jobs import queue_search
from engine.datasets.curation.mask_review import count_masks
from engine.datasets.curation.patients import find_patient, patient_code
from engine.operations.erasure import erase_patient
from tests.browser.presses import follow
from tests.support import (
    all_bytes,
    bring_in,
    images_of,
    labels_of,
    run_here,
    write_films,
    write_shapes,
)

ROWS = [("covid" if n < 3 else "clear", f"MRN-{n // 2}", "A") for n in range(8)]


def test_many_images_are_labelled_at_once_and_undone_as_one(page, workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_films(tmp_path / "in", ROWS), kind="radiograph")
    before = labels_of(workspace, dataset)
    page.goto("/gallery")
    page.get_by_label("Select 1.png").check()
    page.get_by_label("Select 4.png").click(modifiers=["Shift"])
    expect(page.get_by_text("4 selected")).to_be_visible()
    page.get_by_role("button", name="Label").click()
    page.get_by_role("combobox", name="Class").last.fill("effusion")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text('Labelled 4 images "effusion".')).to_be_visible()
    assert [
        n
        for n, (label,) in enumerate(labels_of(workspace, dataset).values())
        if label == "effusion"
    ] == [1, 2, 3, 4]
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert labels_of(workspace, dataset) == before


def test_a_patient_is_found_by_their_id_deleted_and_erased(page, workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_films(tmp_path / "in", ROWS, 770070), kind="radiograph")
    page.goto("/gallery")
    page.get_by_placeholder("Find a patient id").fill("mrn-1")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Select all 2").click()
    assert "mrn" not in page.url.lower()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Moved 2 images to the bin.")).to_be_visible()
    page.get_by_role("radio", name="Bin").click()
    page.get_by_role("button", name="Empty the bin").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("Those may still hold them.")).to_be_visible()
    assert len(images_of(workspace, dataset)) == 6
    assert b"770072.png" not in all_bytes(workspace.root)


def test_classes_are_merged_with_their_counts_in_sight(page, workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_films(tmp_path / "in", ROWS), kind="radiograph")
    page.goto("/gallery?view=classes")
    page.get_by_role("combobox", name="Class").click()
    page.get_by_role("option", name="covid (3)").click()
    page.get_by_role("tab", name="Merge").click()
    page.get_by_role("combobox", name="Merge it into").click()
    page.get_by_role("option", name="clear (5)").click()
    expect(page.get_by_text("which will then have 8")).to_be_visible()
    page.get_by_role("button", name="Merge the classes").click()
    expect(page.get_by_text("3 labels moved")).to_be_visible()
    assert [(c.name, c.objects) for c in count_classes(workspace, dataset.id)] == [("clear", 8)]


def test_a_screenful_of_masks_is_accepted_but_for_the_one_unticked(page, workspace, tmp_path):
    write_shapes(tmp_path, 3)
    dataset, _ = bring_in(workspace, tmp_path / "photos")
    run_here(workspace, queue_search(workspace, dataset, "opencv", workspace.owner_id))
    found = count_masks(workspace, dataset.id)
    page.goto("/annotate?view=masks")
    expect(page.locator(".tile")).to_have_count(found.good)
    page.locator(".tile").nth(1).click()
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("Sent 1 to the front of the queue")).to_be_visible()
    left = count_masks(workspace, dataset.id)
    assert (left.good, left.doubtful) == (0, found.doubtful + 1)
    page.get_by_role("button", name="Correct them").click()
    expect(page.locator("#objects")).to_contain_text("doubtful mask")


def test_similar_images_are_found_from_an_image(page, workspace, tmp_path, dinov2):
    bring_in(workspace, write_shapes(tmp_path, 3))
    page.goto("/gallery")
    page.locator(".tile").nth(1).click()
    page.get_by_role("button", name="Find similar").click()
    expect(page.locator(".tile .chip")).to_have_text(["ring"] * 3 + ["bar"] * 3, timeout=300_000)


def test_a_viewer_is_offered_no_change_and_loses_sight_of_what_is_erased(
    visitor, workspace, tmp_path
):
    dataset, _ = bring_in(workspace, write_films(tmp_path / "in", ROWS), kind="radiograph")
    Selection(workspace, dataset.id, [8], workspace.owner_id).delete()
    page, controls = visitor("viewer"), '[class*="st-key-write-"], .tick'
    for view, sign in [
        ("classes", "covid · 3"),
        ("history", "the newest first"),
        ("bin", "The bin holds 1 image."),
        ("images&patient=" + (code := patient_code(workspace, "MRN-0")), "2 films."),
    ]:
        follow(page, f"/gallery?view={view}")
        expect(page.get_by_text(sign)).to_be_visible()
        expect(page.locator(controls)).to_have_count(0)
        expect(page.get_by_text(re.compile("^(Export|Empty the bin|Erase this)"))).to_have_count(0)
    page.locator(".tile").first.click()
    expect(page.get_by_text("Class: covid")).to_be_visible()
    expect(page.locator(controls)).to_have_count(0)

    erase_patient(workspace, find_patient(workspace, code), workspace.owner_id)
    expect(page.locator(".tile, .wl-picture")).to_have_count(0)
