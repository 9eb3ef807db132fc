import pytest

from db.errors import UserError
from db.words import Role
from engine.datasets.curation import classes
from engine.datasets.curation.activity import recent_actions
from engine.datasets.curation.bin import look_in_bin, restore, restore_class
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.gallery import ImageFilter, State, find_images
from engine.datasets.curation.undo import undo_action
from tests.support import bring_in, images_of, labels_of, write_films

pytestmark = pytest.mark.both_databases

ROWS = [("covid", "p1", "A"), ("covid", "p1", "B"), ("clear", "p2", "B"), ("", "p3", "B")]


@pytest.fixture
def dataset(workspace, tmp_path):
    return bring_in(workspace, write_films(tmp_path, ROWS), kind="radiograph")[0]


def selection(workspace, dataset, *ids):
    return Selection(workspace, dataset.id, ids, workspace.owner_id)


def labels(workspace, dataset):
    return [label for (label,) in labels_of(workspace, dataset).values()]


def counts(workspace, dataset):
    return {row.name: row.objects for row in classes.count_classes(workspace, dataset.id)}


@pytest.mark.parametrize(
    "act",
    [
        lambda chosen: chosen.label("clear"),
        lambda chosen: chosen.exclude(),
        lambda chosen: chosen.set_source("C"),
        lambda chosen: chosen.set_role(Role.TEST),
        lambda chosen: chosen.delete(),
    ],
)
def test_a_bulk_action_undoes_and_redoes_as_one(workspace, dataset, act):
    before = images_of(workspace, dataset)
    done = act(selection(workspace, dataset, 1, 2, 4))
    after = images_of(workspace, dataset)
    assert after != before
    assert before[2] in after
    undone = undo_action(workspace, dataset.id, done.action_id, workspace.owner_id)
    assert images_of(workspace, dataset) == before
    undo_action(workspace, dataset.id, undone.action_id, workspace.owner_id)
    assert images_of(workspace, dataset) == after


def test_the_history_says_what_each_action_was_about(workspace, dataset):
    done = selection(workspace, dataset, 3).exclude()
    classes.rename_class(workspace, dataset.id, 1, "COVID", workspace.owner_id)
    undo_action(workspace, dataset.id, done.action_id, workspace.owner_id)
    assert [(a.verb, a.about, a.undone) for a in recent_actions(workspace, dataset.id, 0, 9)] == [
        ("undo", "2.png", False),
        ("rename class", "COVID", False),
        ("exclude", "2.png", True),
        ("import", "4 images, clear and COVID", False),
    ]


def test_each_filter_finds_its_images(workspace, dataset):
    selection(workspace, dataset, 3).exclude()

    def found(**wanted):
        return find_images(workspace, dataset.id, ImageFilter(**wanted))

    assert found(class_id=1) == found(patient=workspace.pseudonym("P1")) == [1, 2]
    assert found(class_id=1, source="B") == [2]
    assert found(state=State.UNLABELLED) == [4]
    assert found(state=State.EXCLUDED) == found(annotator_id=workspace.owner_id) == [3]


def test_a_renamed_class_leaves_no_label_behind(workspace, dataset):
    classes.rename_class(workspace, dataset.id, 1, "COVID-19", workspace.owner_id)
    assert labels(workspace, dataset) == ["COVID-19", "COVID-19", "clear", None]
    with pytest.raises(UserError, match="merge the two instead"):
        classes.rename_class(workspace, dataset.id, 1, "Clear", workspace.owner_id)


def test_a_merge_reaches_images_in_the_bin_and_can_be_taken_back(workspace, dataset):
    selection(workspace, dataset, 1).delete()
    done = classes.merge_classes(workspace, dataset.id, 1, 2, workspace.owner_id)
    assert done.sentence == 'Merged "covid" into "clear": 1 label moved.'
    restore(workspace, dataset.id, workspace.owner_id, image_ids=[1])
    assert counts(workspace, dataset) == {"clear": 3}
    restore_class(workspace, dataset.id, 1, workspace.owner_id)
    assert counts(workspace, dataset) == {"clear": 1, "covid": 2}
    assert look_in_bin(workspace, dataset.id).size == 0


def test_a_deleted_class_keeps_its_images_and_never_returns_as_a_namesake(workspace, dataset):
    done = classes.delete_class(workspace, dataset.id, 1, workspace.owner_id)
    assert labels(workspace, dataset) == [None, None, "clear", None]
    classes.add_class(workspace, dataset.id, "Covid", workspace.owner_id)
    with pytest.raises(UserError, match='two classes called "covid"'):
        undo_action(workspace, dataset.id, done.action_id, workspace.owner_id)
    assert labels(workspace, dataset) == [None, None, "clear", None]
