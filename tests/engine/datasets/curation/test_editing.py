import pytest

from engine.datasets.curation.activity import count_actions
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import add_class, count_classes, delete_class, merge_classes
from engine.datasets.curation.queues import Queue, queue_of
from engine.datasets.curation.versions import object_history
from engine.training.readiness import check_readiness
from engine.training.recipes import RunRequest
from tests.support import bring_in, edit, labels_of, masks_of, noise, save, state_of, write_shapes

pytestmark = pytest.mark.both_databases

RING = [0, 4, 1, 4, 3]  # on a picture 4 wide and 3 high


@pytest.fixture
def dataset(workspace, tmp_path):
    return bring_in(workspace, save(noise(0, (4, 3)), tmp_path / "1.png"), label="scalpel")[0]


@pytest.fixture
def key(workspace, dataset):
    return state_of(workspace, dataset).objects[0].key


def history(workspace):
    return [version.description for version in object_history(workspace, 1)]


def test_a_mask_is_stored_in_image_coordinates_with_its_hole(workspace, dataset, key):
    edit(workspace, 1, {"key": key, "mask": RING})
    assert masks_of(workspace, dataset)[0].tolist() == [[1, 1, 1, 0], [1, 0, 1, 0], [1, 1, 1, 0]]
    assert state_of(workspace, dataset).objects[0].box == [0, 0, 3, 3]


def test_an_action_that_arrives_twice_counts_once(workspace, dataset, key):
    for action, label in [("a", "mask"), ("b", "tube"), ("a", "mask")]:
        assert edit(workspace, 1, {"key": key, "label": label}, key=action).refusal is None
    assert history(workspace) == ["tube", "mask", "scalpel"]


def test_a_stale_tab_is_refused_until_it_has_seen_the_other_tabs_edit(workspace, dataset, key):
    seen = state_of(workspace, dataset).seen
    for label in ("mask", "tube"):
        assert not edit(workspace, 1, {"key": key, "label": label}, tab="one", seen=seen).refusal
    receipt = edit(workspace, 1, {"key": key, "label": "bag"}, tab="two", seen=seen)
    assert receipt.refusal == "In another tab, owner changed this image first."
    assert history(workspace) == ["tube", "mask", "scalpel"]
    edit(workspace, 1, {"key": key, "label": "bag"}, tab="two", seen=receipt.unseen)
    assert history(workspace) == ["bag", "tube", "mask", "scalpel"]


def test_two_tabs_do_not_each_make_an_object_of_one_item(workspace, dataset):
    seen = state_of(workspace, dataset).seen
    for tab in ("one", "two"):
        edit(workspace, 1, {"key": tab, "mask": RING, "label": tab}, tab=tab, seen=seen)
    assert labels_of(workspace, dataset) == {"1.png": ["scalpel", "one"]}


def test_a_stale_tab_does_not_lift_the_mark_of_burned_in_text(workspace, dataset):
    seen = state_of(workspace, dataset).seen
    Selection(workspace, dataset.id, [1], workspace.owner_id).mark_burned_in(True)
    receipt = edit(workspace, 1, verb="mark text", seen=seen)
    assert state_of(workspace, dataset).burned_in
    edit(workspace, 1, verb="mark text", seen=receipt.unseen)
    assert not state_of(workspace, dataset).burned_in


def test_an_edit_to_another_image_makes_no_tab_stale(workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, 1))
    first, second = (state_of(workspace, dataset, n) for n in (1, 2))
    for state, tab in [(first, "one"), (second, "two")]:
        change = {"key": state.objects[0].key, "label": "bag"}
        assert not edit(workspace, state.id, change, tab=tab, seen=first.seen).refusal


@pytest.mark.parametrize("label", [2, "Blade"])
def test_a_label_for_a_merged_class_follows_it_and_says_so(workspace, dataset, key, label):
    for name in ("blade", "knife"):
        add_class(workspace, dataset.id, name, workspace.owner_id)
    merge_classes(workspace, dataset.id, 2, 3, workspace.owner_id)
    receipt = edit(workspace, 1, {"key": key, "label": label})
    assert receipt.remark == 'That class has been merged, so the label is "knife".'
    assert labels_of(workspace, dataset) == {"1.png": ["knife"]}
    assert edit(workspace, 1, {"key": key, "label": "Scalpel"}).remark is None


def test_undo_and_redo_take_a_split_as_one(workspace, dataset, key):
    edit(workspace, 1, {"key": key, "mask": RING})
    edit(
        workspace,
        1,
        {"key": key, "mask": [0, 3, 9]},
        {"key": "new", "mask": [6, 3, 3]},
        verb="split",
        key="split",
    )
    edit(workspace, 1, verb="undo", undoes="split", key="undo")
    assert [mask.sum() for mask in masks_of(workspace, dataset)] == [8]
    edit(workspace, 1, verb="redo", undoes="undo")
    assert [mask.sum() for mask in masks_of(workspace, dataset)] == [3, 3]


def test_an_undo_leaves_a_later_edit_from_elsewhere(workspace, dataset, key):
    edit(workspace, 1, {"key": key, "label": "mask"}, key="mine")
    edit(workspace, 1, {"key": key, "label": "tube"}, tab="two")
    assert "changed elsewhere" in edit(workspace, 1, verb="undo", undoes="mine").refusal
    assert labels_of(workspace, dataset) == {"1.png": ["tube"]}


def test_the_history_says_that_a_label_began_as_a_suggestion(workspace, dataset, key):
    edit(workspace, 1, {"key": key, "label": "bag", "label_was_suggested": True})
    assert history(workspace)[0] == "bag (began as a suggestion)"


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"mask": [5, 99]}, "does not fit"), ({"label": 99}, "class has been deleted")],
)
def test_a_refused_action_changes_nothing_at_all(workspace, dataset, key, change, reason):
    receipt = edit(workspace, 1, {"key": "new", "label": "fine"}, {"key": key, **change})
    assert reason in receipt.refusal
    assert (count_actions(workspace, dataset.id), len(count_classes(workspace, dataset.id))) == (
        1,
        1,
    )


def test_restoring_a_label_brings_its_class_back(workspace, dataset, key):
    first = object_history(workspace, 1)[-1].edit_id
    delete_class(workspace, dataset.id, 1, workspace.owner_id)
    edit(workspace, 1, {"key": key, "restore": first}, verb="restore")
    assert [(c.name, c.objects) for c in count_classes(workspace, dataset.id)] == [("scalpel", 1)]


def test_unsure_and_excluded_objects_never_train(workspace, tmp_path):
    dataset, _ = bring_in(workspace, write_shapes(tmp_path))
    for image_id, status in [(1, "unsure"), (2, "excluded")]:
        key = state_of(workspace, dataset, image_id).objects[0].key
        edit(workspace, image_id, {"key": key, "status": status, "note": "blurred"})
    ready = check_readiness(workspace, dataset, RunRequest())
    assert [example.image_id for example in ready.examples] == list(range(3, 13))
    assert (
        queue_of(workspace, dataset.id, Queue.UNSURE),
        queue_of(workspace, dataset.id, Queue.TO_DO),
    ) == ([1], [])
