import pytest

from db.errors import UserError
from db.words import Verdict
from engine.datasets.curation.classes import delete_class
from engine.inference.recognition.checklists import ChecklistItem, find_checklist, save_checklist
from engine.inference.recognition.ticking import tick
from tests.support import bring_in, write_shapes

SURE, CHECK, UNKNOWN = Verdict.CONFIDENT, Verdict.CHECK, Verdict.UNKNOWN
ITEMS = [ChecklistItem("bag", 1, True, 1), ChecklistItem("tube", 2, False, 2)]


@pytest.mark.parametrize(
    ("seen", "states", "complete"),
    [
        ([(1, SURE), (2, SURE), (2, SURE)], ["present", "present"], True),
        ([(1, CHECK), (2, SURE), (2, UNKNOWN)], ["to check", "to check"], False),
        ([(2, SURE)], ["missing", "missing"], False),
        ([(1, SURE), (2, CHECK)], ["present", "missing"], False),
        ([(1, SURE), (2, SURE), (2, SURE), (3, UNKNOWN)], ["present", "present"], False),
        ([], ["to check", "to check"], False),
    ],
)
def test_only_a_confident_object_ticks_and_nothing_left_to_check_is_complete(
    seen, states, complete
):
    ticked = tick(ITEMS, seen, [1, 2, 3])
    assert ([line.presence for line in ticked.lines], ticked.complete) == (states, complete)
    assert ticked.sentence.startswith("Complete" if complete else "Not complete")


def test_what_is_beyond_the_list_is_extra():
    assert tick(ITEMS, [(1, SURE), (1, SURE), (3, SURE), (3, CHECK)], [1, 2, 3]).extra == {
        1: 1,
        3: 1,
    }


def test_an_item_that_the_model_never_learned_is_to_check_and_not_missing():
    assert tick(ITEMS, [(1, SURE)], [1]).lines[1].presence == "to check"


def test_critical_items_come_first_and_outlive_their_class(workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, 1))
    save_checklist(
        workspace,
        dataset,
        "Kit",
        [ChecklistItem("bar", 2), ChecklistItem("RING", 1, True)],
        replace=False,
    )
    delete_class(workspace, dataset.id, 2, workspace.owner_id)
    assert find_checklist(workspace, dataset, "kit").items == [
        ChecklistItem("ring", 1, True, 2),
        ChecklistItem("bar", 2, False, 1),
    ]
    with pytest.raises(UserError, match="already"):
        save_checklist(workspace, dataset, "kit", [ChecklistItem("bar")], replace=False)
