import pytest

from db.errors import UserError
from db.tables import Object
from engine.datasets.curation.bin import look_in_bin, restore_class
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import count_classes, delete_class, merge_classes
from engine.datasets.curation.datasets import count_contents, set_has_findings
from engine.datasets.curation.findings import State, states_of
from engine.datasets.curation.gallery import ImageFilter, find_images
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.queues import Queue, queue_of
from engine.datasets.curation.snapshots import current_examples, of_finding
from engine.datasets.curation.undo import undo_action
from engine.datasets.curation.versions import object_history, restore_object
from engine.operations.erasure import empty_bin
from tests.support import bring_in, edit, labels_of, noise, save, state_of

pytestmark = pytest.mark.both_databases

PRESENT, ABSENT, UNCERTAIN = State
EFFUSION, MASS = 1, 2


@pytest.fixture
def ward(workspace, tmp_path):
    """Four films. Effusion is present, absent, uncertain and not read. Mass is absent in all."""
    for number in range(4):
        save(noise(number, mode="L"), tmp_path / f"films/{number}.png")
    dataset, _ = bring_in(workspace, tmp_path / "films", kind="radiograph", folder_classes=False)
    with workspace.db.write() as session:
        set_has_findings(session, dataset.id, True)
    for film, state in enumerate(State, start=1):
        mark(workspace, [film], "Effusion", state)
    mark(workspace, [1, 2, 3, 4], "Mass", ABSENT)
    return dataset


def mark(workspace, films, name, state):
    return set_label(workspace, 1, films, name, workspace.owner_id, state)


def states(workspace, finding):
    with workspace.db.read() as session:
        read = {e.object_id: states_of(e.findings) for e in current_examples(session, 1)[0]}
    return [read.get(film, {}).get(finding) for film in (1, 2, 3, 4)]


def test_only_films_read_as_present_or_absent_are_examples_of_a_finding(workspace, ward):
    with workspace.db.read() as session:
        examples, _ = current_examples(session, ward.id)
    assert [(e.object_id, e.class_id) for e in of_finding(examples, EFFUSION)] == [(1, 1), (2, -1)]
    assert [(c.name, c.objects) for c in count_classes(workspace, 1)] == [
        ("Effusion", 1),
        ("Mass", 0),
    ]
    assert count_contents(workspace, ward).labelled == 4


def test_an_undo_keeps_what_was_said_since_of_other_findings(workspace, ward):
    first = Selection(workspace, 1, [2, 4], workspace.owner_id).label("Effusion")
    mark(workspace, [2], "Mass", PRESENT)
    mark(workspace, [4], "Effusion", UNCERTAIN)
    undone = undo_action(workspace, 1, first.action_id, workspace.owner_id)
    assert states(workspace, EFFUSION) == [PRESENT, ABSENT, UNCERTAIN, UNCERTAIN]
    assert states(workspace, MASS) == [ABSENT, PRESENT, ABSENT, ABSENT]
    assert "1 of its changes had been changed again" in undone.sentence


def test_merged_findings_are_absent_only_where_both_were(workspace, ward):
    merged = merge_classes(workspace, 1, EFFUSION, MASS, workspace.owner_id)
    assert states(workspace, MASS) == [PRESENT, ABSENT, UNCERTAIN, None]
    assert count_contents(workspace, ward).labelled == 3
    undo_action(workspace, 1, merged.action_id, workspace.owner_id)
    assert states(workspace, EFFUSION) == [PRESENT, ABSENT, UNCERTAIN, None]
    assert states(workspace, MASS) == [ABSENT] * 4


def test_a_deleted_finding_comes_back_from_the_bin_with_its_states(workspace, ward):
    delete_class(workspace, 1, EFFUSION, workspace.owner_id)
    assert states(workspace, EFFUSION) == [None] * 4
    mark(workspace, [1], "Mass", PRESENT)
    restore_class(workspace, 1, EFFUSION, workspace.owner_id)
    assert states(workspace, EFFUSION) == [PRESENT, ABSENT, UNCERTAIN, None]
    assert states(workspace, MASS)[0] is PRESENT


def test_the_history_names_the_findings_and_restores_them(workspace, ward):
    versions = object_history(workspace, 3)
    assert [version.description for version in versions] == [
        "Effusion uncertain, 1 absent",
        "Effusion uncertain",
        "No label",
    ]
    restore_object(workspace, 3, versions[1].edit_id, workspace.owner_id)
    assert (states(workspace, EFFUSION)[2], states(workspace, MASS)[2]) == (UNCERTAIN, None)


def test_a_labelled_dataset_keeps_its_way_of_labelling(workspace, ward):
    with pytest.raises(UserError, match="several findings a film"), workspace.db.write() as session:
        set_has_findings(session, ward.id, False)


def test_the_gallery_finds_the_films_in_each_state(workspace, ward):
    wanted = [ImageFilter(class_id=EFFUSION, finding_state=state) for state in (*State, None)]
    assert [find_images(workspace, 1, each) for each in wanted] == [[1], [2], [3], [4]]
    assert list(labels_of(workspace, ward).values()) == [
        ["Effusion"],
        ["No finding"],
        ["Effusion?"],
        ["None of those read"],
    ]


def test_the_editor_queues_what_is_not_read_and_sets_only_what_it_names(workspace, ward):
    assert [queue_of(workspace, 1, each) for each in (Queue.TO_DO, Queue.UNSURE)] == [[4], [3]]
    key = state_of(workspace, ward, 4).objects[0].key
    said = [{"label": EFFUSION, "state": "present"}, {"label": "Nodule", "state": "uncertain"}]
    assert edit(workspace, 4, {"key": key, "findings": said}).refusal is None
    assert [states(workspace, finding)[3] for finding in (1, 2, 3)] == [PRESENT, ABSENT, UNCERTAIN]
    assert "reload the page" in edit(workspace, 4, {"key": key, "label": MASS}).refusal


def test_an_erasure_leaves_no_finding_of_the_film(workspace, ward):
    Selection(workspace, 1, [1], workspace.owner_id).delete()
    empty_bin(workspace, 1, look_in_bin(workspace, 1), workspace.owner_id)
    with workspace.db.read() as session:
        assert session.get_one(Object, 1).findings is None
    assert object_history(workspace, 1) == []
