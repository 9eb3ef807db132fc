import csv
import io
from collections import defaultdict
from dataclasses import fields, replace

from db.words import FINAL, Kind, Split, Verdict
from engine.analysis.results.downloads import predictions_csv, tables_csv
from engine.analysis.results.imbalance import by_detail, details_known
from engine.analysis.results.metrics import compute_figures
from engine.analysis.results.predictions import PredictionRow, in_cell
from engine.analysis.results.sections import Section
from engine.analysis.results.standouts import weakest_fold
from engine.analysis.results.summary import summarise
from engine.analysis.results.tables import baseline_rows, table_rows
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
        hindsight=defaultdict(Hindsight),
    )


def judged(item, label, predicted, fold, split=Split.OUT_OF_FOLD, image=None, **details):
    example = blank(
        Example, object_id=item, image_id=image or item, group_id=image or item, **details
    )
    return PredictionRow(
        example, split, fold, label, predicted, [1 - predicted, predicted], 1, Verdict.CHECK
    )


def films(predictions):
    return compute_figures(run(Kind.RADIOGRAPH, ["clear", "covid"], 1), [], {"head": predictions})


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
    assert details_known(evaluation) == ["source", "age"]
    assert [(each.value, len(each.predictions)) for each in by_detail(evaluation, 1, "age")] == [
        ("20 to 29", 10),
        ("30 to 39", 10),
        ("40 to 49", 10),
        ("50 to 59", 10),
        ("(not recorded)", 2),
    ]


def test_a_fold_stands_out_by_its_many_mistakes_but_not_by_one_patients():
    predictions = [judged(n, n % 2, n % 2, n % 5 + 1) for n in range(1, 201)]
    spoilt = [j for j in predictions if (j.fold, j.label) == (3, 1)][:12]

    def weakest(group_of):
        metrics = films(
            [
                replace(j, predicted=0, example=replace(j.example, group_id=group_of(j)))
                if j in spoilt
                else j
                for j in predictions
            ]
        )
        return weakest_fold(metrics, metrics.evaluations[0])

    many = weakest(lambda j: j.example.group_id)
    assert many.sentence.startswith("Fold 3 stands out: it made 12 mistakes")
    assert many.sentence.endswith('mostly in "covid".')
    assert [j.example.object_id for j in many.causes] == [j.example.object_id for j in spoilt]
    assert not weakest(lambda j: 0).stands_out


def test_a_table_object_counts_once_and_the_final_model_is_the_headline():
    predictions = [
        judged(item, 0, int(model == FINAL and item == 1), model, Split.TABLE, image=9)
        for model in (1, 2, FINAL)
        for item in (1, 2)
    ]
    metrics = compute_figures(run(Kind.EQUIPMENT, ["a", "b"]), [], {"head": predictions})
    assert summarise(metrics, metrics.evaluations[0]).headline == (
        "Of 2 objects on 1 table photo, the model named 1 correctly (50.0%) and 1 wrongly."
    )
    assert list(table_rows(metrics)[0].values()) == [
        "1",
        "2/2",
        "2/2",
        "1/2",
        "100.0% (100.0% to 100.0%)",
    ]
    assert [j.example.object_id for j in in_cell(predictions, Split.TABLE, 0, 0)] == [2]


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
    assert [s.value for s in by_detail(metrics.evaluations[0], 1, "ward")] == [
        "East",
        "(all others)",
    ]
