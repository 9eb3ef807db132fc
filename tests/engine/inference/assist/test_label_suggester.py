import pytest

from db.words import Role
from engine.basics.progress import silent
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.datasets import set_label_suggestions
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.queues import Queue, queue_of
from engine.inference.assist import label_suggester
from engine.inference.assist.label_suggester import LabelSuggester
from engine.inference.assist.similar_images import SimilarImages
from engine.training.features import FeatureStore
from tests.support import bring_in, labels_of, state_of, write_shapes

pytestmark = pytest.mark.usefixtures("dinov2")
BAR, RING = 1, 2


def follow(workspace, tmp_path, kind="equipment"):
    """Eight shapes, of which the first four keep their labels."""
    dataset, _ = bring_in(workspace, write_shapes(tmp_path, 4), kind=kind)
    set_label(workspace, dataset.id, range(5, 9), None, workspace.owner_id)
    suggester = LabelSuggester(workspace, dataset.id, FeatureStore(workspace))

    def suggestions():
        while suggester.step([], silent):
            pass
        return [state_of(workspace, dataset, n).objects[0].suggested_label for n in range(5, 9)]

    return dataset, suggester, suggestions


def test_two_examples_of_each_class_give_suggestions_that_are_no_labels(workspace, tmp_path):
    dataset, _, suggestions = follow(workspace, tmp_path)
    assert suggestions() == [BAR, RING, BAR, RING]
    assert list(labels_of(workspace, dataset).values())[4:] == [[None]] * 4
    order = queue_of(workspace, dataset.id, Queue.LEAST_CERTAIN)
    certainties = [state_of(workspace, dataset, n).objects[0].certainty for n in order]
    assert (sorted(order), certainties) == ([5, 6, 7, 8], sorted(certainties))

    set_label(workspace, dataset.id, [1], None, workspace.owner_id)
    assert suggestions() == [None] * 4


def test_test_images_get_none_unless_asked_for_and_never_teach(workspace, tmp_path):
    dataset, _, suggestions = follow(workspace, tmp_path)
    Selection(workspace, dataset.id, [5], workspace.owner_id).set_role(Role.TEST)
    assert suggestions() == [None, RING, BAR, RING]
    set_label_suggestions(workspace, dataset.id, on=True, on_test_images=True)
    assert suggestions() == [BAR, RING, BAR, RING]
    Selection(workspace, dataset.id, [1], workspace.owner_id).set_role(Role.TEST)
    assert suggestions() == [None] * 4


def test_a_large_dataset_gets_them_for_the_first_objects_and_the_upcoming_images(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(label_suggester, "MOST_SUGGESTED", 2)
    dataset, suggester, suggestions = follow(workspace, tmp_path)
    assert suggestions() == [BAR, RING, None, None]
    while suggester.step([8], silent):
        pass
    assert state_of(workspace, dataset, 8).objects[0].suggested_label == RING
    set_label(workspace, dataset.id, [5], "bar", workspace.owner_id)
    assert suggestions()[1:] == [RING, BAR, None]


def test_radiographs_get_none_unless_asked_for(workspace, tmp_path):
    dataset, _, suggestions = follow(workspace, tmp_path, "radiograph")
    assert suggestions() == [None] * 4
    set_label_suggestions(workspace, dataset.id, on=True, on_test_images=False)
    assert suggestions() == [BAR, RING, BAR, RING]


def test_the_images_most_like_a_ring_are_the_other_rings(workspace, tmp_path):
    dataset, _, _ = follow(workspace, tmp_path)
    finder = SimilarImages(workspace, dataset.id, FeatureStore(workspace))
    assert finder.step(silent)
    assert finder.most_like(8) == ([], 0.5)
    while finder.step(silent):
        pass
    ranked, compared = finder.most_like(4)
    assert (ranked[0], sorted(ranked[:4]), len(ranked), compared) == (4, [2, 4, 6, 8], 8, 1)
