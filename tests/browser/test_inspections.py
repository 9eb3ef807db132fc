"""The phone's pages and the record. A real model's part is in `test_use.py`."""

import csv
import io

from playwright.sync_api import expect

from engine.datasets.curation.datasets import find_dataset
from engine.inference.inspections.deleting import photo_days
from engine.inference.inspections.records import InspectionFilter, list_inspections, read_inspection
from engine.inference.recognition.checklists import ChecklistItem, find_checklist, save_checklist
from tests.browser.phone import PHONE, card, double_tap, photograph, tap
from tests.browser.presses import double_click, other_tab
from tests.inspecting import CLASSES, OWNER, Inspector
from tests.kits import one_of_each
from tests.support import noise, save

KIT = "Laryngoscope, critical\n2 x <b>Syringe</b>\nTape\nMask\nGloves"


def test_from_nothing_to_a_record_by_hand_through_a_lost_connection_and_a_restart(
    visitor, server, workspace, tmp_path
):
    page = visitor("annotator", "Sam", **PHONE)
    page.goto("/inspect")
    page.get_by_role("link", name="New checklist").tap()
    page.get_by_label("Name", exact=True).fill("Trolley")
    page.get_by_label("Type or paste items").fill(KIT)
    page.get_by_label("Trolleys or rooms").fill("Bay 1\nBay 2")
    page.get_by_label("Due every").fill("1")
    double_tap(page, page.get_by_role("button", name="Save the checklist"))
    page.get_by_role("link", name="Trolley · Bay 2").tap()
    expect(page.get_by_label("Trolley or room")).to_have_value("Bay 2")
    photograph(page, "Take a photo", save(noise(1), tmp_path / "top.jpg"))
    expect(page.locator(".photo image[href]")).to_be_visible()
    double_tap(page, card(page, "Tape").get_by_role("button", name="It is there"))
    expect(card(page, "Tape")).to_contain_text("Ticked by a person")
    expect(page.get_by_text("Needs you: 4")).to_be_visible()

    page.context.route("**/inspect/{save,photo}*", lambda route: route.abort())
    tap(card(page, "<b>Syringe</b>"), "All 2 are there")
    photograph(page, "Add a photo", save(noise(2), tmp_path / "drawer.jpg"))
    expect(page.get_by_text("Kept on this phone: 1 answer and 1 photo.")).to_be_visible()
    page.on("dialog", lambda leaving: leaving.accept())
    page.reload()
    expect(card(page, "Syringe")).to_contain_text("On its way")
    server.stop()
    page.context.unroute_all()
    tap(card(page, "Mask"), "It is there")
    server.start()
    expect(page.get_by_role("button", name="Photo 2")).to_be_visible()
    expect(page.get_by_text("Needs you: 2")).to_be_visible()

    card(page, "Gloves").locator(".about").tap()
    tap(card(page, "Gloves"), "Expired")
    tap(page.locator(".bar"), "Finish")
    sheet = page.get_by_role("dialog")
    expect(sheet).to_contain_text("Critical: Laryngoscope is missing.")
    sheet.get_by_label("What was done about it?").fill(" ")
    tap(sheet, "Finish")
    expect(sheet.get_by_role("alert")).to_contain_text("Write a note")
    sheet.get_by_label("What was done about it?").fill("Told the sister")
    tap(sheet, "Finish")
    expect(page.locator(".verdict")).to_contain_text("finished by Sam")
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    tap(page, "Amend")
    sheet.get_by_label("Why?").fill("It was in the sink")
    tap(sheet, "Amend")
    card(page, "Laryngoscope").locator(".about").tap()
    tap(card(page, "Laryngoscope"), "It is there")
    expect(page.locator(".amendment")).to_contain_text("missing (0 of 1) → present (1 of 1)")
    (done,) = list_inspections(workspace, InspectionFilter(1))
    assert (done.place, done.note, done.model) == ("Bay 2", "Told the sister", None)
    assert [(line.state, line.by_person) for line in done.lines] == [
        *[("present", count) for count in (1, 2, 1, 1)],
        ("expired", 1),
    ]

    page.goto("/inspect?screen=checklist&checklist=1")
    stale = other_tab(page)
    (sheet_file := tmp_path / "more.csv").write_text("Item;Qty\nTape;3\nPad;1")
    photograph(page, "Upload a sheet", sheet_file)
    expect(page.get_by_label("Quantity")).to_have_count(6)
    expect(stale.get_by_label("Quantity")).to_have_count(5)
    tap(page, "Save the checklist")
    expect(page.get_by_role("link", name="Trolley · Bay 1")).to_be_visible()
    tap(stale, "Save the checklist")
    expect(stale.get_by_role("alert")).to_contain_text("changed since you opened it")
    saved = find_checklist(workspace, find_dataset(workspace, "Ward equipment"), "Trolley")
    assert [item.quantity for item in saved.items] == [1, 2, 3, 1, 1, 1]


def test_doubts_are_settled_and_practice_is_kept_apart_and_the_record_adds_them_up(
    visitor, workspace, tmp_path
):
    kit = one_of_each(workspace, tmp_path, *CLASSES)
    items = [ChecklistItem("tube"), ChecklistItem("syringe", 2), ChecklistItem("bag")]
    save_checklist(workspace, kit, "Tray", items, OWNER, places=["Bay 1", "Bay 2"], every_days=7)
    begun = Inspector(workspace, find_checklist(workspace, kit, "Tray"), place="Bay 1")
    begun.photograph("syringe", "tube?", "tube")
    begun.photograph("syringe", "bag?")

    page = visitor("inspector", "Kim", **PHONE)
    page.goto("/")
    page.get_by_role("link", name="Tray · Bay 1 owner").tap()
    expect(page.get_by_text("Needs you: 2")).to_be_visible()
    expect(card(page, "syringe?")).to_contain_text("counted already, as 1 on another photo")
    tap(card(page, "syringe?"), "Another one")
    expect(card(page, "bag?").locator(".choices img")).to_have_count(2)
    tap(card(page, "bag?"), "Not an item")
    card(page, "tube").locator(".about").tap()
    expect(page.locator(".lit text")).to_have_text("3")
    page.locator('.photo [data-object="2"] text').tap()
    tap(page.locator('.card[data-object="2"]'), "bag")
    page.locator('.photo [data-object="3"] text').tap()
    tap(card(page, "tube").locator('[data-object="3"]'), "Something else")
    tap(page.locator(".card[data-line]", has_text="tube"), "Missing")
    tap(page.locator(".bar"), "Finish")
    tap(page.get_by_role("dialog"), "Finish")
    expect(page.locator(".verdict")).to_contain_text("Not complete: 2 of 3 in order, 1 missing.")
    assert begun.lines == {
        "tube": ("missing", 0, 0),
        "syringe": ("present", 1, 1),
        "bag": ("present", 0, 1),
    }

    page.get_by_role("link", name="Next").tap()
    with page.expect_response("**/inspect/show") as shown:
        tap(page, "Practise")
    expect(page.get_by_text("Lay the table out from memory")).to_be_visible()
    assert "syringe" not in shown.value.text()
    photograph(page, "Take a photo", save(noise(3), tmp_path / "memory.png"))
    expect(card(page, "syringe").locator("img")).to_be_visible()
    tap(page.locator(".bar"), "Finish")
    expect(page.locator(".verdict")).to_contain_text("3 missing")

    desk = visitor()
    desk.goto("/inspections")
    expect(desk.get_by_text("1 finished inspection.")).to_be_visible()
    expect(desk.get_by_role("row", name="Tray · Bay")).to_have_text("Tray · Bay 2the startnever")
    expect(desk.get_by_role("row", name="1 of 1")).to_have_text("tube1 of 11000")
    expect(desk.get_by_text("made 2 ticks, and people overturned 1")).to_be_visible()
    files = []
    for label in ("Download (CSV)", "Download to print"):
        with desk.expect_download() as download:
            desk.get_by_role("button", name=label).click()
        files.append(download.value.path().read_text(encoding="utf-8-sig"))
    assert [row["by"] for row in csv.DictReader(io.StringIO(files[0]))] == ["Kim"] * 3
    assert "Not complete. tube: missing." in files[1]
    desk.get_by_role("link", name="Tray · Bay 1 · Kim").click()
    expect(desk.locator(".verdict")).to_contain_text("finished by Kim")

    desk.goto("/inspections?view=keeping")
    desk.get_by_label("The inspection's number").fill("1")
    desk.keyboard.press("Enter")
    desk.get_by_role("button", name="Erase its photos").click()
    double_click(desk, desk.get_by_role("button", name="Yes, erase its photos"))
    expect(desk.get_by_text("Erased the photos of inspection 1.")).to_be_visible()
    assert not any(photo.picture_digest for photo in read_inspection(workspace, begun.key).photos)
    desk.get_by_label("Days, or 0 for ever").fill("30")
    desk.keyboard.press("Enter")
    desk.get_by_role("button", name="Save", exact=True).click()
    double_click(desk, desk.get_by_role("button", name="Yes, save"))
    expect(desk.get_by_text("Photos of inspections are kept for 30 days.")).to_be_visible()
    assert photo_days(workspace) == 30
