from dataclasses import astuple

import pytest

from db.errors import UserError
from db.words import EventKind
from engine.datasets.curation.classes import merge_classes, rename_class
from engine.inference.inspections import photos, steps
from engine.inference.inspections.doubts import doubts_of
from engine.inference.recognition.checklists import delete_checklist, find_checklist, save_checklist
from engine.platform.people.events import LogFilter, log_rows
from tests.inspecting import OWNER, Inspector, detection, square
from tests.support import encoded, noise

TUBE, SYRINGE, TAPE = 1, 2, 3  # as lines


@pytest.fixture
def nurse(workspace, tray):
    return Inspector(workspace, tray)


def doubts(nurse):
    return [astuple(doubt) for doubt in doubts_of(nurse.now)]


@pytest.mark.both_databases
def test_each_doubt_takes_one_answer_and_the_record_says_who_ticked(workspace, nurse):
    nurse.photograph("tube", "syringe", "syringe?", "bag?", "tube??")
    assert doubts(nurse) == [(SYRINGE, 3, None), (TAPE, None, None)]
    nurse.say(3, "syringe")
    nurse.count("tape", by_hand=1)
    assert doubts(nurse) == []
    done = nurse.finish()
    assert [(line.name, line.ticked_by) for line in done.lines] == [
        ("tube", "model"),
        ("syringe", "model and person"),
        ("tape", "person"),
    ]
    assert (done.complete, done.finished_by, done.ticks, done.overturned) == (True, "owner", 2, 0)


def test_it_can_be_finished_with_no_model_and_no_photo(workspace, tray):
    nurse = Inspector(workspace, tray, run=None)
    nurse.count("tube", by_hand=1)
    nurse.count("syringe", by_hand=1)
    nurse.count("tape", remark="replaced")
    assert nurse.finish().sentence == "Not complete: 2 of 3 in order, 1 missing."
    assert nurse.lines["syringe"] == ("missing", 0, 1)


def test_an_item_on_two_photos_counts_once_until_a_person_says_that_it_is_another(nurse):
    first = nurse.photograph("tube", "syringe")
    nurse.photograph("tube", "syringe")
    assert nurse.lines["syringe"] == ("to check", 1, 0)
    assert doubts(nurse) == [(SYRINGE, 4, 2), (TAPE, None, None)]
    nurse.say(4, "syringe", another=False)
    assert doubts(nurse) == [(SYRINGE, None, None), (TAPE, None, None)]
    nurse.say(4, "syringe", another=True)
    assert nurse.lines["syringe"] == ("present", 1, 1)

    nurse.photograph("syringe", instead_of=first)  # it may well show the "other" one
    assert nurse.lines["syringe"] == ("to check", 1, 0)
    assert (SYRINGE, 5, 4) in doubts(nurse)


def test_a_count_by_hand_is_not_added_to_the_photo(nurse):
    nurse.count("syringe", by_hand=1)
    nurse.photograph("syringe")
    assert nurse.lines["syringe"] == ("to check", 1, 0)


def test_the_same_photo_or_outline_is_not_taken_twice(workspace, nurse):
    photo = nurse.photograph("syringe", data=(data := encoded(noise(1))))
    with pytest.raises(UserError, match="already"):
        nurse.photograph("syringe", data=data)
    photos.add_photo(workspace, nurse.key, data, OWNER, photo_key=photo)
    photos.add_detections(workspace, nurse.key, photo, [detection(3, "syringe")], OWNER)
    assert photos.add_outline(workspace, nurse.key, photo, square(0), None, OWNER) == 1
    assert [len(each.objects) for each in nurse.now.photos] == [1]


def test_what_a_person_taps_is_theirs_to_name_however_sure_the_model_is(workspace, nurse):
    photo = nurse.photograph()
    photos.add_outline(workspace, nurse.key, photo, square(2), detection(2, "tube"), OWNER)
    assert doubts(nurse)[0] == (TUBE, 1, None)
    nurse.say(1, "tape")
    assert (nurse.lines["tape"], nurse.now.ticks) == (("present", 0, 1), 0)


def test_a_tick_is_overturned_by_another_name_or_by_calling_the_item_missing(nurse):
    nurse.photograph("tube", "syringe", "syringe")
    nurse.say(2, None, "not_an_item")
    nurse.say(3, "syringe")
    nurse.count("tube", remark="missing")
    assert (nurse.now.ticks, nurse.now.overturned) == (3, 2)


def test_an_item_that_turns_up_in_another_drawer_is_no_longer_missing(nurse):
    nurse.count("tube", remark="missing")
    nurse.photograph("tube")
    assert (nurse.lines["tube"], nurse.now.overturned) == (("present", 1, 0), 0)


@pytest.mark.parametrize("remark", [None, "damaged", "expired"])
def test_a_critical_item_that_is_not_in_order_needs_a_note(nurse, remark):
    nurse.count("tube", by_hand=remark and 1, remark=remark)
    with pytest.raises(UserError, match=f"Critical: tube is {remark or 'missing'}"):
        nurse.finish(" ")
    assert nurse.finish("Told the ward sister").sentence.endswith(f"tube is {remark or 'missing'}.")


def test_it_is_not_finished_over_what_its_tab_has_not_shown(nurse):
    seen = nurse.now.last_step
    nurse.count("tube", by_hand=1, tab="mine")
    nurse.count("tape", by_hand=1, tab="theirs")
    with pytest.raises(UserError, match="changed before"):
        nurse.take(steps.Finish(seen=seen, tab="mine"))
    finish = steps.Finish(seen=nurse.now.last_step, tab="mine")
    nurse.take(finish)
    nurse.take(finish)
    assert nurse.now.finished_at


def test_a_list_with_places_needs_one_and_spells_it_its_own_way(workspace, kit, tray):
    save_checklist(workspace, kit, "Tray", tray.items, OWNER, tray, places=["Bay 1", "Bay 2"])
    nurse = Inspector(workspace, find_checklist(workspace, kit, "Tray"))
    with pytest.raises(UserError, match="which trolley"):
        nurse.finish("None there")
    nurse.take(steps.Locate(place=" bay  2"))
    assert nurse.finish("None there").place == "Bay 2"


def test_a_finished_one_changes_only_by_an_amendment_which_is_logged(workspace, nurse):
    photo = nurse.photograph("tube")
    done = nurse.finish()
    for refused in (
        lambda: nurse.count("tape", by_hand=1),
        lambda: nurse.photograph("syringe"),
        lambda: photos.remove_photo(workspace, nurse.key, photo, OWNER),
        lambda: nurse.finish("Again"),
    ):
        with pytest.raises(UserError, match="finished"):
            refused()
    assert nurse.now == done
    nurse.count("tape", by_hand=1, reason="It was under the bag")
    (amendment,) = nurse.now.amendments
    assert amendment.what == "tape: missing (0 of 1) → present (1 of 1)"
    assert (amendment.who, amendment.reason) == ("owner", "It was under the bag")
    logged = [row["What"] for row in log_rows(workspace, LogFilter(EventKind.INSPECTION))]
    assert logged == [f"{verb} inspection 1" for verb in ("Amended", "Finished", "Started")]


def test_no_edit_of_a_list_or_a_class_changes_a_past_record(workspace, kit, tray, nurse):
    nurse.photograph("tube", "syringe?")
    done = nurse.finish()
    save_checklist(workspace, kit, "Other", tray.items[1:], OWNER, tray)
    rename_class(workspace, kit.id, 3, "airway", OWNER)
    merge_classes(workspace, kit.id, 2, 1, OWNER)
    delete_checklist(workspace, find_checklist(workspace, kit, "Other"), OWNER)
    assert nurse.now == done
