import pytest

from db.errors import UserError
from db.words import UserRole
from engine.analysis.review import second_reading as reading
from engine.analysis.review.agreement import agreements, describe_agreement
from engine.datasets.curation.classes import merge_classes
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.undo import undo_action
from engine.platform.people.accounts import add_account
from tests.films import cohort, ward
from tests.serving import PASSWORD
from tests.support import labels_of

COVID, CLEAR = 1, 2


@pytest.fixture
def dataset(workspace, tmp_path):
    """Sam has read ten of its films, and differs on 4, 5 and 10."""
    dataset = ward(workspace, tmp_path, cohort(5, "covid") + cohort(6, "clear"))
    sam = add_account(workspace, "Sam", UserRole.ANNOTATOR, PASSWORD, workspace.owner_id)
    set_label(workspace, dataset.id, [11], "covid", sam)
    assert reading.draw_sample(workspace, dataset.id, 50, sam) == 10  # never their own
    for key, class_id in enumerate([COVID] * 3 + [CLEAR] * 6 + [COVID], start=1):
        reading.read_as(workspace, dataset.id, key, class_id, sam)
    return dataset


def waiting(workspace, dataset):
    items = reading.disagreements(reading.readings(workspace, dataset.id))
    return {item.object_id: item for item in items}


@pytest.mark.both_databases
def test_a_second_reader_gets_kappa_and_a_queue_of_disagreements(workspace, dataset):
    (agreement,) = agreements(reading.readings(workspace, dataset.id))
    assert (agreement.agreed, agreement.kappa.value) == (7, pytest.approx((0.7 - 0.5) / (1 - 0.5)))
    assert agreement.kappa.low < 0 < 0.7 < agreement.kappa.high
    assert "Cohen's kappa: 0.40 (95% interval -0." in describe_agreement(agreement)
    items, owner = waiting(workspace, dataset), workspace.owner_id
    assert set(items) == {4, 5, 10}
    done = [reading.settle_reading(workspace, dataset.id, items[n], CLEAR, owner) for n in (4, 10)]
    assert set(waiting(workspace, dataset)) == {5}
    assert agreements(reading.readings(workspace, dataset.id)) == [agreement]
    assert labels_of(workspace, dataset)["f3.png"] == ["clear"]

    undo_action(workspace, dataset.id, done[0].action_id, owner)
    reading.reopen_reading(workspace, items[10])
    assert waiting(workspace, dataset) == items


def test_an_answer_from_a_stale_tab_replaces_none(workspace, dataset):
    item, owner = waiting(workspace, dataset)[4], workspace.owner_id
    with pytest.raises(UserError, match="changed since you saw it"):
        reading.read_as(workspace, dataset.id, 4, COVID, item.reader_id)
    reading.settle_reading(workspace, dataset.id, item, COVID, owner)
    with pytest.raises(UserError, match="changed since you saw it"):
        reading.settle_reading(workspace, dataset.id, item, CLEAR, owner)
    assert labels_of(workspace, dataset)["f3.png"] == ["covid"]


def test_readings_follow_a_merge(workspace, dataset):
    merge_classes(workspace, dataset.id, COVID, CLEAR, workspace.owner_id)
    (agreement,) = agreements(reading.readings(workspace, dataset.id))
    assert (agreement.agreed, agreement.kappa.value) == (10, None)


def test_two_labels_give_no_kappa(workspace, dataset):
    two = [item for item in reading.readings(workspace, dataset.id) if item.object_id in (1, 6)]
    assert [describe_agreement(each) for each in agreements(two)] == [
        "Sam agreed with 2 of 2 labels (100.0%). Cohen's kappa needs 10 labels or more, of two "
        "classes."
    ]
