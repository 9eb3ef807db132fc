import pytest
from sqlalchemy import select

from db.errors import UserError
from db.tables import Action, Edit
from engine.datasets.curation.classes import count_classes
from engine.datasets.curation.labels import set_label
from tests.support import bring_in, labels_of, noise, save

pytestmark = pytest.mark.both_databases


@pytest.fixture
def dataset(workspace, tmp_path):
    return bring_in(workspace, save(noise(0), tmp_path / "1.png"), label="Scalpel")[0]


def test_a_label_change_is_kept_with_who_made_it_and_what_was_there(workspace, dataset):
    set_label(workspace, dataset.id, [1], "Syringe", workspace.owner_id)
    with workspace.db.read() as session:
        edit, action = session.execute(
            select(Edit, Action).join(Action).order_by(Edit.id.desc())
        ).first()
    assert (action.user_id, action.author) == (workspace.owner_id, "person")
    assert edit.before == {"class_id": 1, "label_origin": "imported"}
    assert edit.after == {"class_id": 2, "label_origin": "person"}


def test_a_class_typed_in_another_case_is_the_same_class(workspace, dataset):
    set_label(workspace, dataset.id, [1], " scalpel ", workspace.owner_id)
    assert [(c.name, c.objects) for c in count_classes(workspace, dataset.id)] == [("Scalpel", 1)]


def test_an_object_of_another_dataset_cannot_be_labelled(workspace, dataset):
    other, _ = bring_in(workspace, name="other")
    with pytest.raises(UserError):
        set_label(workspace, other.id, [1], "Syringe", workspace.owner_id)
    assert labels_of(workspace, dataset) == {"1.png": ["Scalpel"]}
