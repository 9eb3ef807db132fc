import csv
import io
from collections import defaultdict
from dataclasses import fields, replace

import numpy as np
import pytest

from db.words import FINAL, Kind, Split, Verdict
from engine.analysis.results.downloads import predictions_csv, tables_csv
from engine.analysis.results.film_tables import describe_trade_off
from engine.analysis.results.imbalance import by_detail, details_known, trade_off
from engine.analysis.results.metrics import compute_figures
from engine.analysis.results.objects import RunObjects
from engine.analysis.results.predictions import (
    SPLITS,
    VERDICTS,
    PredictionColumns,
    PredictionRow,
    PredictionTable,
)
from engine.analysis.results.remarks import describe_weakest
from engine.analysis.results.sections import Section
from engine.analysis.results.standouts import weakest_fold
from engine.analysis.results.summary import summarise
from engine.analysis.results.tables import baseline_rows, class_rows, table_rows
from engine.basics.wording import decimal, percent, whole_percent
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.snapshots import Example
from engine.training.hindsight import Hindsight
from engine.training.records import RunInfo


def blank(kind, **values):
    return kind(**dict.fromkeys(field.name for field in fields(kind)) | values)


def run(kind, classes, positive=None):
    return blank(
        RunInfo,
        dataset=Dataset(1, "d", kind, False),
        classes=classes,
        positive=positive,
        recipe="quick",
        settings={},
        findings=[],
        cutoffs=dict.fromkeys((1, FINAL)),
        hindsight=defaultdict(Hindsight),
    )


def judged(item, label, predicted, fold, split=Split.OUT_OF_FOLD, image=None, **details):
    example = blank(
        Example,
        object_id=item,
        image_id=image or item,
        group_id=image or item,
        class_id=label,
        **details,
    )
    return PredictionRow(
        example, split, fold, label, predicted, [1 - predicted, predicted], 1, Verdict.CHECK
    )


class NoStore:
    def get(self, kind, key, work_out):
        return work_out()


def figures(info, rows):
    examples = sorted({p.example for p in rows}, key=lambda example: example.object_id)
    objects = RunObjects(NoStore(), lambda ids: examples)
    columns = [
        (
            SPLITS.index(p.split),
            p.fold,
            p.label,
            p.predicted,
            p.scores,
            1,
            VERDICTS.index(p.verdict),
        )
        for p in rows
    ]
    places = objects.rows_of([p.example.object_id for p in rows])
    table = PredictionColumns(places, *map(np.array, zip(*columns, strict=True)))
    return compute_figures(info, {"head": PredictionTable(objects, table)})


def films(predictions):
    return figures(run(Kind.RADIOGRAPH, ["clear", "covid"], 1), predictions)


def test_films_are_summed_up_as_found_missed_and_falsely_called():
    answers = [(1, 1)] * 6 + [(1, 0)] * 4 + [(0, 1)] * 2 + [(0, 0)] * 28
    metrics = films([judged(n, *answer, fold=n % 2 + 1) for n, answer in enumerate(answers, 1)])
    assert summarise(metrics, metrics.evaluations[0]).headline == (
        "Of 10 covid films, the model found 6 and missed 4. "
        "Of 30 other films, it wrongly called 2 covid."
    )
    model, majority = baseline_rows(metrics.run, metrics.evaluations[0])
    assert (model["Sensitivity"], model["Precision"], model["F1"]) == ("60.0%", "75.0%", "0.67")
    assert (majority["Accuracy"], majority["Precision"]) == ("75.0%", "cannot be measured")


def test_a_sheets_column_of_numbers_is_divided_into_quarters():
    metrics = films(
        [
            judged(n, n % 2, n % 2, 1, columns={"age": str(n + 19)} if n < 41 else None)
            for n in range(1, 43)
        ]
    )
    (evaluation,) = metrics.evaluations
    assert details_known(metrics, evaluation) == ["source", "age"]
    assert [(each.value, each.count) for each in by_detail(metrics, evaluation, 1, "age")] == [
        ("20 to 29", 10),
        ("30 to 39", 10),
        ("40 to 49", 10),
        ("50 to 59", 10),
        ("(not recorded)", 2),
    ]


def weakest(metrics):
    found = weakest_fold(metrics, metrics.evaluations[0])
    return found, describe_weakest(metrics.run, metrics.evaluations[0], found)


def test_a_fold_stands_out_by_its_many_mistakes_but_not_by_one_patients():
    predictions = [judged(n, n % 2, n % 2, n % 5 + 1) for n in range(1, 201)]
    spoilt = [j for j in predictions if (j.fold, j.label) == (3, 1)][:12]

    def spoil(group_of):
        return films(
            [
                replace(j, predicted=0, example=replace(j.example, group_id=group_of(j)))
                if j in spoilt
                else j
                for j in predictions
            ]
        )

    many, said = weakest(spoil(lambda j: j.example.group_id))
    assert said.startswith("Fold 3 stands out: it made 12 mistakes")
    assert said.endswith('mostly in "covid".')
    assert [predictions[row].example.object_id for row in many.causes] == [
        j.example.object_id for j in spoilt
    ]
    assert weakest(spoil(lambda j: 0))[1].endswith("That may be chance.")


def on_tables(tables, wrong):
    """Five folds and the final model, on three objects a table."""
    predictions = [
        judged(item, 0, int(wrong(model, item)), model, Split.TABLE, image=1 + item // 3)
        for model in (1, 2, 3, 4, 5, FINAL)
        for item in range(3 * tables)
    ]
    return figures(run(Kind.EQUIPMENT, ["a", "b"]), predictions)


@pytest.mark.parametrize("mistakes", range(5))
def test_of_folds_that_tie_none_is_the_weakest(mistakes):
    metrics = on_tables(10, lambda fold, item: (item + fold) % 5 < mistakes)
    assert weakest(metrics) == (None, "No fold is less accurate than another.")


def test_two_folds_that_tie_for_last_are_said_to():
    _, said = weakest(on_tables(10, lambda fold, item: fold in (2, 4) and item == fold))
    assert said.startswith("Fold 2 shares the lowest accuracy: it made 1 mistake")


def test_five_tables_are_too_few_to_call_a_hopeless_fold_chance():
    assert weakest(on_tables(5, lambda fold, _: fold == 2))[1].endswith(
        "cannot be told: it takes 7 separate photos or patients, and this fold was tested on 5."
    )
    assert weakest(on_tables(7, lambda fold, _: fold == 2))[0].stands_out


def test_the_weakest_fold_is_the_least_accurate_or_the_sentence_says_why_not():
    def with_fold_2_wrong_once_on(tables):
        """Fold 1 is wrong about all 15 objects of the last five tables."""
        spread = range(0, 3 * tables, 3)
        return on_tables(20, lambda f, item: item >= 45 if f == 1 else f == 2 and item in spread)

    assert weakest(with_fold_2_wrong_once_on(6))[1].startswith("Fold 1 has the lowest accuracy")
    _, said = weakest(with_fold_2_wrong_once_on(14))
    assert said.startswith("Fold 2 stands out")
    assert "Fold 1 has a lower accuracy, but" in said


def test_films_of_one_class_have_no_precision_or_balanced_accuracy():
    metrics = films([judged(n, 0, int(n < 4), 1) for n in range(1, 21)])
    rows = class_rows(metrics.run, metrics.evaluations[0])
    assert {row[name] for row in rows for name in ("Precision", "F1")} == {"cannot be measured"}
    model, _ = baseline_rows(metrics.run, metrics.evaluations[0])
    assert (model["Accuracy"], model["Balanced accuracy"]) == ("85.0%", "cannot be measured")


def test_a_rare_finding_is_never_said_to_be_missed_0_times():
    metrics = films([judged(n, int(n <= 100), int(n <= 81), 1) for n in range(1, 201)])
    trade = trade_off(metrics, metrics.evaluations[0], 1, prevalence=0.002)
    assert describe_trade_off("covid", trade)[0].startswith(
        "Of 1,000 films, say that 2 are covid. It would miss 0.38 of them."
    )


def test_a_table_object_counts_once_and_the_final_model_is_the_headline():
    predictions = [
        judged(item, 0, int(model == FINAL and item == 1), model, Split.TABLE, image=9)
        for model in (1, 2, FINAL)
        for item in (1, 2)
    ]
    metrics = figures(run(Kind.EQUIPMENT, ["a", "b"]), predictions)
    assert summarise(metrics, metrics.evaluations[0]).headline == (
        "Of 2 objects on 1 table photo, the model named 1 correctly (50.0%) and 1 wrongly."
    )
    assert list(table_rows(metrics)[0].values()) == [
        "1",
        "2/2",
        "2/2",
        "1/2",
        "100.0% (100.0%)",
    ]
    assert metrics.evaluations[0].predictions.in_cell(0, 0).object_id.tolist() == [2]


def test_a_download_holds_no_formula_and_no_file_name_unless_given():
    data = predictions_csv(
        run(Kind.RADIOGRAPH, ["=1+1", "b"]), [judged(7, 0, 0, 1, source="@x")], {}
    )
    (row,) = csv.DictReader(io.StringIO(data.decode()))
    assert (row["file"], row["label"], row["predicted"], row["source"]) == (
        "image-7",
        "'=1+1",
        "'=1+1",
        "'@x",
    )
    data = tables_csv([Section("=title", ["+said"], [{"-head": "@cell"}])])
    assert data.decode("utf-8-sig").split() == ["'=title", "'+said", "'-head", "'@cell"]


def test_rounding_never_makes_a_score_perfect():
    assert (percent(0.9999), decimal(0.999), whole_percent(0.999)) == ("99.9%", "0.99", "99%")
    assert (percent(1), decimal(1), whole_percent(0.001)) == ("100.0%", "1.00", "<1%")


def test_a_sheets_value_that_few_patients_share_is_not_named():
    wards = ["East"] * 6 + ["Mrs Planted"] * 2
    metrics = films([judged(n, n % 2, 0, 1, columns={"ward": w}) for n, w in enumerate(wards, 1)])
    assert [s.value for s in by_detail(metrics, metrics.evaluations[0], 1, "ward")] == [
        "East",
        "(all others)",
    ]
