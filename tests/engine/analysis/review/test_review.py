from datetime import timedelta

import pytest

from db.errors import UserError
from db.words import Decision, Role, Verdict
from engine.analysis.comparing.run_tables import describe_difference, setting_rows
from engine.analysis.comparing.runs import compare_runs
from engine.analysis.results.changes import changes_since
from engine.analysis.results.metrics import load_metrics
from engine.analysis.results.remarks import describe_reach
from engine.analysis.results.summary import summarise
from engine.analysis.review.decisions import decisions, reopen, settle
from engine.analysis.review.neighbours import Neighbours
from engine.analysis.review.queues import Wanted, doubt_queue, mistake_queue
from engine.basics.progress import silent
from engine.datasets.curation.bin import read_bin
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import rename_class
from engine.datasets.curation.labels import set_label
from engine.ml.masks.feature_specs import FILM, FILM_IN_FLOAT
from engine.operations.erasure import empty_bin
from engine.training.feature_cache import forget_all_but
from engine.training.features import FeatureStore
from engine.training.records import get_run, request_of
from tests.films import cohort, fair, ward
from tests.support import all_bytes, labels_of, train_here

pytestmark = [pytest.mark.usefixtures("shrinker"), pytest.mark.both_databases]

MISLABELLED = {1, 2, 3, 4}


@pytest.fixture
def metrics(workspace, tmp_path):
    dataset = ward(workspace, tmp_path / "in", cohort(4, "clear", shows="covid") + fair(12, 24))
    return load_metrics(workspace, train_here(workspace, dataset, positive="covid"))


def decide(workspace, metrics, object_id, decision, **details):
    return settle(
        workspace, metrics.run.dataset.id, object_id, decision, workspace.owner_id, **details
    )


def ids(predictions):
    return [prediction.example.object_id for prediction in predictions]


def again(workspace, metrics):
    request = request_of(workspace, metrics.run)
    return load_metrics(workspace, train_here(workspace, metrics.run.dataset, **vars(request)))


def test_the_surest_mistakes_come_first_with_a_right_answer_mixed_in(metrics):
    queue = mistake_queue(metrics, metrics.evaluations[0], Wanted())
    assert (set(ids(queue[:4])), queue[4].right) == (MISLABELLED, True)
    assert [j.reliability for j in queue[:4]] == sorted(
        (j.reliability for j in queue[:4]), reverse=True
    )
    assert set(ids(doubt_queue(metrics)[:4])) == MISLABELLED


def test_each_filter_narrows_the_queue(metrics):
    def found(**wanted):
        return (
            set(ids(mistake_queue(metrics, metrics.evaluations[0], Wanted(**wanted)))) & MISLABELLED
        )

    fold = next(j.fold for j in metrics.predictions if j.example.object_id == 1)
    assert found(cell=(0, 1)) == found(label=0) == found(source="A") == MISLABELLED
    assert (
        found(cell=(1, 0))
        == found(label=1)
        == found(source="B")
        == found(verdict=Verdict.CONFIDENT)
        == set()
    )
    assert found(image_id=1) == {1} <= found(fold=fold) < MISLABELLED


def test_the_nearest_examples_are_of_other_patients_and_look_alike(workspace, metrics):
    first = metrics.examples[0]
    nearest = Neighbours(workspace, metrics.objects).of_class(first, first.class_id)
    assert {example.object_id for example in nearest} == {2, 3, 4}


def test_a_run_whose_features_are_in_float32_still_has_nearest_examples(workspace, metrics):
    store, regions = FeatureStore(workspace), [example.region for example in metrics.examples]
    vectors = store.of(regions, silent).vectors
    forget_all_but(workspace, [])
    store.cache.write(regions, vectors, FILM_IN_FLOAT)
    store.cache.write(regions[:1], -vectors[:1], FILM)  # as suggesting its label would
    first = metrics.examples[0]
    nearest = Neighbours(workspace, metrics.objects).of_class(first, first.class_id)
    assert {example.object_id for example in nearest} == {2, 3, 4}


def test_a_decision_stands_until_it_is_taken_back_or_the_label_changes_again(workspace, metrics):
    dataset, covid = metrics.run.dataset, metrics.run.class_ids[1]
    for _ in range(2):  # a key pressed twice
        at = decide(workspace, metrics, 1, Decision.RELABELLED, class_id=covid)
    with pytest.raises(UserError, match="changed since you saw it"):  # from another tab
        decide(workspace, metrics, 1, Decision.LABEL_STANDS)
    with pytest.raises(UserError, match="changed since you saw it"):  # an earlier decision's undo
        reopen(workspace, dataset.id, 1, at - timedelta(seconds=1), workspace.owner_id)
    decide(workspace, metrics, 4, Decision.MASK)  # and then the mask is left as it was
    decide(workspace, metrics, 2, Decision.LABEL_STANDS, note="Checked by CT")
    with pytest.raises(UserError, match="reason"):
        decide(workspace, metrics, 3, Decision.EXCLUDED)
    assert [(d.object_id, d.note) for d in decisions(workspace, dataset.id)] == [
        (2, "Checked by CT"),
        (1, None),
    ]
    assert labels_of(workspace, dataset)["f0.png"] == ["covid"]
    reopen(workspace, dataset.id, 1, at, workspace.owner_id)
    set_label(workspace, dataset.id, [2], "covid", workspace.owner_id)
    assert (decisions(workspace, dataset.id), labels_of(workspace, dataset)["f0.png"]) == (
        [],
        ["clear"],
    )


def test_a_note_is_erased_with_its_image(workspace, metrics):
    dataset_id = metrics.run.dataset.id
    decide(workspace, metrics, 1, Decision.LABEL_STANDS, note="PLANTED-NAME")
    Selection(workspace, dataset_id, [1], workspace.owner_id).delete()
    with workspace.db.read() as session:
        expected = read_bin(session, dataset_id)
    empty_bin(workspace, dataset_id, expected, workspace.owner_id)
    assert b"PLANTED-NAME" not in all_bytes(workspace.root)
    assert (
        load_metrics(workspace, metrics.run).evaluations[0].scores == metrics.evaluations[0].scores
    )


def test_fixes_leave_the_run_alone_and_the_next_one_owns_up_to_them(workspace, metrics, tmp_path):
    run = metrics.run
    for key in (1, 2):
        decide(workspace, metrics, key, Decision.RELABELLED, class_id=run.class_ids[1])
    decide(workspace, metrics, 3, Decision.EXCLUDED, note="Blurred")
    rename_class(workspace, run.dataset.id, run.class_ids[1], "COVID-19", workspace.owner_id)
    ward(workspace, tmp_path / "more", cohort(2, "clear"), 500)
    assert describe_reach(changes_since(workspace, metrics)) == "3 of 3 fixes will reach training."
    later = again(workspace, metrics)
    assert load_metrics(workspace, get_run(workspace, run.id)).predictions == metrics.predictions
    assert summarise(later, later.evaluations[0]).hindsight == (
        "This score may be too high, as a model had a hand in its labels: 2 films relabelled after "
        "a model's answer was shown and 1 film excluded after a model's answer was shown."
    )
    folds = {j.example.object_id: j.fold for j in metrics.predictions}
    assert all(folds.get(j.example.object_id, j.fold) == j.fold for j in later.predictions)

    comparison = compare_runs([later, metrics])
    (pair,) = comparison.pairs
    assert (ids(pair.relabelled), pair.labels_before) == ([1, 2], {1: "clear", 2: "clear"})
    assert (ids(pair.excluded), pair.added, len(comparison.shared[0])) == ([3], 2, 75)
    # The first model had these right all along, so correcting them is no gain for the second.
    assert not {1, 2} & set(ids(pair.now_right))
    assert pair.differences["accuracy"].first > metrics.evaluations[0].scores.accuracy
    assert "does not exceed noise" in describe_difference(comparison, pair)
    assert [row["Setting"] for row in setting_rows(comparison)] == ["classes", "positive"]


def test_a_fix_on_a_test_image_does_not_reach_training(workspace, metrics, tmp_path):
    dataset = ward(workspace, tmp_path / "test", cohort(2, "clear"), 500, role=Role.TEST)
    later = again(workspace, metrics)
    set_label(workspace, dataset.id, [1, 77], "covid", workspace.owner_id)
    assert describe_reach(changes_since(workspace, later)).startswith(
        "1 of 2 fixes will reach training. The rest"
    )
    assert compare_runs([metrics, later]).role is Role.TEACH  # the first had no test films


def test_runs_on_other_classes_are_compared_on_what_they_share(workspace, metrics, tmp_path):
    ward(workspace, tmp_path / "more", cohort(8, "abscess", shows="mass"), 500)
    comparison = compare_runs([metrics, again(workspace, metrics)])
    assert (comparison.classes, comparison.positive) == (["abscess", "clear", "covid"], 2)
    assert abs(comparison.pairs[0].differences["auroc"].change.value) < 0.05
    with pytest.raises(UserError, match="two or more different"):
        compare_runs([metrics, metrics])
