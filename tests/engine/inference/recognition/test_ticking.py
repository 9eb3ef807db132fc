import pytest

from db.words import Verdict
from engine.inference.recognition.checklists import ChecklistItem
from engine.inference.recognition.ticking import tick

SURE, CHECK, UNKNOWN = Verdict.CONFIDENT, Verdict.CHECK, Verdict.UNKNOWN
ITEMS = [ChecklistItem("bag", 1, True), ChecklistItem("tube", 2)]
KNOWN = ["bag", "tube", "mask"]


@pytest.mark.parametrize(
    ("seen", "states", "complete"),
    [
        ([("bag", SURE), ("tube", SURE), ("tube", SURE)], ["present", "present"], True),
        ([("bag", CHECK), ("tube", SURE), ("tube", CHECK)], ["to check", "to check"], False),
        ([("tube", SURE)], ["missing", "missing"], False),
        ([("bag", SURE), ("tube", CHECK)], ["present", "missing"], False),
        (
            [("bag", SURE), ("tube", SURE), ("tube", SURE), ("mask", UNKNOWN)],
            ["present", "present"],
            False,
        ),
        ([], ["to check", "to check"], False),
    ],
)
def test_only_a_confident_object_ticks_and_nothing_left_to_check_is_complete(
    seen, states, complete
):
    ticked = tick(ITEMS, seen, KNOWN)
    assert ([line.presence for line in ticked.lines], ticked.complete) == (states, complete)
    assert ticked.sentence.startswith("Complete" if complete else "Not complete")


def test_what_is_beyond_the_list_is_extra():
    assert tick(
        ITEMS, [("bag", SURE), ("bag", SURE), ("mask", SURE), ("mask", CHECK)], KNOWN
    ).extra == {"bag": 1, "mask": 1}


def test_an_item_that_the_model_never_learned_is_to_check_and_not_missing():
    assert tick(ITEMS, [("bag", SURE)], ["bag"]).lines[1].presence == "to check"


def test_an_unknown_object_stands_in_for_no_item():
    ticked = tick(ITEMS, [("bag", UNKNOWN), ("tube", SURE), ("tube", UNKNOWN)], KNOWN)
    assert [(line.presence, line.remark) for line in ticked.lines] == [("missing", "")] * 2
    assert ticked.sentence == (
        "Not complete: 0 of 2 items present, 2 missing (1 critical). Look at 2 objects on the "
        "photo yourself."
    )
