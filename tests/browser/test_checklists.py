"""Each control that writes a checklist, under a double click, a held key and a stale tab."""

from dataclasses import astuple

import pytest
from playwright.sync_api import expect

from engine.datasets.curation.activity import recent_actions
from engine.datasets.curation.classes import add_class, merge_classes
from engine.inference.recognition.checklists import ChecklistItem, list_checklists, save_checklist
from tests.browser.presses import at_rest, double_click, hold, other_tab
from tests.support import bring_in, train_here, write_shapes

BAR, RING = 1, 2
OWNER = 1


@pytest.fixture
def kit(workspace, tmp_path, shrinker):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, 2))
    train_here(workspace, dataset, settings={"folds": 2})
    for name in ("Theatre", "Ward"):
        items = [ChecklistItem("bar", 1, True), ChecklistItem("ring", 2)]
        save_checklist(workspace, dataset, name, items, OWNER)
    return dataset


def stored(workspace, kit):
    lists = list_checklists(workspace, kit)
    return {each.name: [astuple(item)[:3] for item in each.items] for each in lists}


def verbs(workspace, kit):
    return [action.verb for action in recent_actions(workspace, kit.id, 0, 99)]


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def dialog(page, opener="Change"):
    button(page, opener).click()
    expect(button(page, "Save the checklist")).to_be_visible()
    at_rest(page)
    return page.get_by_role("dialog")


def expect_chosen(page, name):
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("combobox", name="Checklist")).to_have_value(name)


def test_a_checklist_is_saved_once_and_never_over_another_tabs_change(kit, page, workspace):
    page.goto("/use")
    dialog(page, "New checklist").get_by_label("Name", exact=True).fill("Cart")
    double_click(page, button(page, "Save the checklist"))
    expect(page.get_by_text('Saved the checklist "Cart".')).to_be_visible()
    dialog(page, "New checklist").get_by_label("Name", exact=True).fill("Bag")
    hold(page, "Enter")
    expect(page.get_by_text('Saved the checklist "Bag".')).to_be_visible()
    expect_chosen(page, "Bag")
    assert list(stored(workspace, kit)) == ["Theatre", "Ward", "Cart", "Bag"]
    assert verbs(workspace, kit).count("save checklist") == 4

    stale = other_tab(page)
    expect_chosen(stale, "Bag")
    dialog(stale).get_by_label("Quantity").last.fill("7")
    dialog(page).get_by_label("Quantity").first.fill("5")
    button(page, "Save the checklist").click()
    expect_chosen(page, "Bag")
    button(stale, "Save the checklist").click()
    expect(stale.get_by_text('"Bag" has been changed since you opened it')).to_be_visible()
    assert stored(workspace, kit)["Bag"] == [("bar", 5, False), ("ring", 1, False)]

    stale.keyboard.press("Escape")
    expect_chosen(stale, "Bag")
    expect(dialog(stale).get_by_label("Quantity").first).to_have_value("5")
    expect(stale.get_by_label("Quantity").last).to_have_value("1")


def test_deleting_hits_only_the_checklist_that_was_seen(kit, page, workspace):
    page.goto("/use")
    expect_chosen(page, "Theatre")
    stale = page.context.new_page()
    stale.goto("/use")
    dialog(stale)
    dialog(page)
    double_click(page, button(page, "Delete the checklist"))
    expect(page.get_by_text('Deleted the checklist "Theatre".')).to_be_visible()
    button(stale, "Delete the checklist").click()
    expect(stale.get_by_text('"Theatre" has been deleted meanwhile')).to_be_visible()
    stale.keyboard.press("Escape")
    expect_chosen(stale, "")
    expect(stale.get_by_text("That checklist has been deleted.")).to_be_visible()
    assert list(stored(workspace, kit)) == ["Ward"]

    double_click(page, button(page, "Undo"))
    expect_chosen(page, "Theatre")
    dialog(page)
    button(page, "Delete the checklist").focus()
    hold(page, "Enter")
    expect_chosen(page, "")
    assert list(stored(workspace, kit)) == ["Ward"]
    assert verbs(workspace, kit)[:3] == ["delete checklist", "undo", "delete checklist"]


def test_a_checklist_and_an_address_follow_a_merge_and_the_choice_outlasts_back(
    kit, page, workspace, visitor
):
    add_class(workspace, kit.id, "rod", OWNER)
    merge_classes(workspace, kit.id, BAR, RING + 1, OWNER)
    page.goto("/use")
    page.get_by_role("combobox", name="Checklist").click()
    page.get_by_role("option", name="Ward").click()
    page.wait_for_url("**checklist=2**")
    page.reload()
    expect_chosen(page, "Ward")
    page.get_by_role("link", name="Gallery").click()
    expect(page.get_by_role("button", name="Select all 4")).to_be_visible()
    page.go_back()
    expect_chosen(page, "Ward")

    dialog(page).get_by_label("Quantity").first.fill("3")
    button(page, "Save the checklist").click()
    expect(page.get_by_text('Saved the checklist "Ward".')).to_be_visible()
    assert stored(workspace, kit)["Ward"] == [("rod", 1, True), ("ring", 3, False)]

    viewer = visitor("viewer")
    viewer.goto(page.url)
    expect_chosen(viewer, "Ward")
    at_rest(viewer)
    expect(button(viewer, "Change").or_(button(viewer, "New checklist"))).to_have_count(0)

    page.goto(f"/gallery?class={BAR}")
    expect(page.get_by_role("combobox", name="Class")).to_have_value("rod (2)")
    expect(page.get_by_role("button", name="Select all 2")).to_be_visible()
