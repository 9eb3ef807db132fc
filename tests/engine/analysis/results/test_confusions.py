import numpy as np

from dashboard.charts.confusion import confusion_matrix
from db.words import FINAL, Split
from engine.analysis.results.confusions import (
    classes_to_draw,
    confused_pairs,
    disagreements,
    fold_matrices,
    folds_by_answer,
)
from engine.analysis.results.tables import confused_rows, table_rows
from engine.ml.evaluation.metrics import score
from tests.engine.analysis.results.test_results import films, judged, on_tables


def marked(metrics):
    return np.argwhere(fold_matrices(metrics.evaluations[0]).differs).tolist()


def test_on_the_same_objects_a_fold_is_marked_wherever_it_leaves_the_majority():
    metrics = on_tables(4, lambda fold, item: item == 0 or (fold == 3 and item == 1))
    assert marked(metrics) == [[2, 0, 0], [2, 0, 1]]
    (row,) = confused_rows(metrics.run, metrics.evaluations[0])
    assert list(row.values()) == ["a", "b", "1", "1", "2*", "1", "1"]


def test_folds_of_their_own_films_are_marked_only_beyond_size_and_chance():
    def with_mistakes(*counts):
        sizes = 100, 100, 200
        return films(
            [
                judged(1000 * fold + n, 0, int(n < wrong), fold)
                for fold, (size, wrong) in enumerate(zip(sizes, counts, strict=True), 1)
                for n in range(size)
            ]
        )

    assert marked(with_mistakes(10, 13, 20)) == []
    assert marked(with_mistakes(10, 17, 20)) == [[1, 0, 0], [1, 0, 1]]  # 10 ± 6 are usual


def test_the_most_divided_object_comes_first_and_a_shared_mistake_is_no_disagreement():
    wrong = {0: (1, 2, 3, 4, 5), 1: (3,), 2: (1, 2, 4)}
    metrics = on_tables(1, lambda fold, item: fold in wrong[item])
    found = disagreements(metrics, metrics.evaluations[0])
    assert [(d.example.object_id, d.predicted) for d in found] == [
        (2, 1),
        (1, 1),
    ]
    assert folds_by_answer(metrics.predictions.of_folds(Split.TABLE), 2) == {
        1: [1, 2, 4],
        0: [3, 5],
    }


def test_the_worst_table_comes_first():
    metrics = on_tables(4, lambda fold, item: item == 3 * (2 if fold == FINAL else 3))
    assert [row["Table"] for row in table_rows(metrics)] == ["3", "4", "1", "2"]


def test_of_300_classes_the_confused_ones_are_drawn_under_their_own_numbers():
    labels = np.array([*range(300), 250, 250, 7])
    scores = score(labels, np.array([*range(300), 299, 299, 100]), 300)
    assert confused_pairs(scores.confusion) == [(250, 299), (7, 100)]
    assert classes_to_draw(scores.confusion, (40, 41)) == [*range(13), 40, 41, 100, 250, 299]
    figure = confusion_matrix(scores, [f"c{n}" for n in range(300)], selected=(40, 41))
    assert figure.layout.meta["250-299"] == "2 of 3 c250 called c299"
    assert len(figure.to_json()) < 100_000
