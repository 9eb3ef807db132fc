from dataclasses import astuple, replace

import pytest

from db.errors import UserError
from engine.datasets.curation.bin import look_in_bin
from engine.datasets.curation.classes import add_class, delete_class, merge_classes, rename_class
from engine.datasets.curation.undo import undo_action
from engine.inference.recognition.checklists import (
    ChecklistItem,
    delete_checklist,
    find_checklist,
    list_checklists,
    save_checklist,
)
from engine.operations.erasure import empty_bin
from tests.kits import one_of_each

pytestmark = pytest.mark.both_databases

BAG, SYRINGE, TUBE = 1, 2, 3
OWNER = 1
TRAY = [ChecklistItem("bag"), ChecklistItem("syringe", 2), ChecklistItem("TUBE", 1, True)]
AS_SAVED = [("tube", 1, True), ("bag", 1, False), ("syringe", 2, False)]
AS_MERGED = [("syringe", 3, True), ("bag", 1, False)]


@pytest.fixture
def kit(workspace, tmp_path):
    dataset = one_of_each(workspace, tmp_path, "bag", "syringe", "tube")
    save_checklist(workspace, dataset, "Tray", TRAY, OWNER)
    return dataset


def tray(workspace, kit):
    return find_checklist(workspace, kit, "tray")


def items(workspace, kit):
    return [astuple(item)[:3] for item in tray(workspace, kit).items]


def test_critical_items_come_first_and_a_name_is_given_once(workspace, kit):
    assert items(workspace, kit) == AS_SAVED
    with pytest.raises(UserError, match="already"):
        save_checklist(workspace, kit, "TRAY", TRAY, OWNER)


def test_merged_items_add_up_and_part_again_even_after_the_list_was_saved(workspace, kit):
    merge = merge_classes(workspace, kit.id, TUBE, SYRINGE, OWNER)
    assert items(workspace, kit) == AS_MERGED
    seen = tray(workspace, kit)
    syringe, bag = seen.items
    save_checklist(workspace, kit, "Tray", [syringe, replace(bag, quantity=4)], OWNER, seen)
    undo_action(workspace, kit.id, merge.action_id, OWNER)
    assert items(workspace, kit) == [("tube", 1, True), ("syringe", 2, False), ("bag", 4, False)]


def test_a_critical_item_outlives_the_erasure_of_its_merged_class(workspace, kit):
    merge_classes(workspace, kit.id, TUBE, SYRINGE, OWNER)
    empty_bin(workspace, kit.id, look_in_bin(workspace, kit.id), OWNER)
    seen = tray(workspace, kit)
    save_checklist(workspace, kit, "Tray", seen.items, OWNER, seen)
    assert items(workspace, kit) == AS_MERGED


def test_a_merged_name_asks_for_its_heir(workspace, kit):
    merge_classes(workspace, kit.id, TUBE, SYRINGE, OWNER)
    with pytest.raises(UserError, match='"syringe" is listed twice'):
        save_checklist(workspace, kit, "Tray", TRAY, OWNER, tray(workspace, kit))
    save_checklist(workspace, kit, "Tray", TRAY[2:], OWNER, tray(workspace, kit))
    assert items(workspace, kit) == [("syringe", 1, True)]


def test_a_class_on_a_list_is_not_deleted_even_if_it_came_there_by_a_merge(workspace, kit):
    save_checklist(workspace, kit, "Tray", TRAY[2:], OWNER, tray(workspace, kit))
    merge_classes(workspace, kit.id, TUBE, SYRINGE, OWNER)
    with pytest.raises(UserError, match='"syringe" is on the checklist "Tray"'):
        delete_class(workspace, kit.id, SYRINGE, OWNER)


def test_a_list_that_comes_back_keeps_an_item_whose_class_has_gone(workspace, kit):
    deletion = delete_checklist(workspace, tray(workspace, kit), OWNER)
    delete_class(workspace, kit.id, TUBE, OWNER)
    undo_action(workspace, kit.id, deletion.action_id, OWNER)
    seen = tray(workspace, kit)
    save_checklist(workspace, kit, "Tray", seen.items, OWNER, seen)
    assert items(workspace, kit) == AS_SAVED


def test_a_second_deletion_hits_no_other_list_and_no_id_is_used_again(workspace, kit):
    seen = tray(workspace, kit)
    deletion = delete_checklist(workspace, seen, OWNER)
    save_checklist(workspace, kit, "Tray", TRAY, OWNER)
    with pytest.raises(UserError, match="deleted meanwhile"):
        delete_checklist(workspace, seen, OWNER)
    with pytest.raises(UserError, match='two checklists called "tray"'):
        undo_action(workspace, kit.id, deletion.action_id, OWNER)
    assert [each.id for each in list_checklists(workspace, kit)] == [seen.id + 1]


@pytest.mark.parametrize("meanwhile", ["saved", "renamed", "merged"])
def test_a_list_that_is_no_longer_as_seen_is_neither_saved_nor_deleted(workspace, kit, meanwhile):
    seen = tray(workspace, kit)
    {
        "saved": lambda: save_checklist(workspace, kit, "Tray", TRAY[1:], OWNER, seen),
        "renamed": lambda: rename_class(workspace, kit.id, BAG, "mask", OWNER),
        "merged": lambda: merge_classes(workspace, kit.id, TUBE, SYRINGE, OWNER),
    }[meanwhile]()
    theirs = tray(workspace, kit)
    with pytest.raises(UserError, match="changed since you opened it"):
        save_checklist(workspace, kit, "Tray", seen.items[:1], OWNER, seen)
    with pytest.raises(UserError, match="changed since you opened it"):
        delete_checklist(workspace, seen, OWNER)
    assert tray(workspace, kit) == theirs != seen


def test_an_item_that_was_never_taught_joins_its_class_once_there_is_one(workspace, kit):
    listed = [ChecklistItem("Tape", 3), ChecklistItem("bag")]
    save_checklist(workspace, kit, "Tray", listed, OWNER, tray(workspace, kit))
    assert tray(workspace, kit).items[1] == ChecklistItem("Tape", 3, False, None)
    add_class(workspace, kit.id, "tape", OWNER)
    assert tray(workspace, kit).items[1] == ChecklistItem("tape", 3, False, 4)
    with pytest.raises(UserError, match="listed twice"):
        save_checklist(workspace, kit, "B", [ChecklistItem("pad"), ChecklistItem("PAD")], OWNER)
