import csv
import io
from types import SimpleNamespace

from db.words import FINAL, Kind, Split, Verdict
from engine.curation.datasets import Dataset
from engine.results.downloads import predictions_csv
from engine.results.figures import compute_figures
from engine.results.predictions import Judgement, in_cell
from engine.results.summary import summarise
from engine.results.tables import baseline_rows, table_rows
from engine.wording import decimal, percent, whole_percent


def run(kind, classes, positive=None):
    return SimpleNamespace(dataset=Dataset(1, "d", kind, False), classes=classes, positive=positive)


def judged(item, label, predicted, fold, split=Split.OUT_OF_FOLD, source=None, image=None):
    example = SimpleNamespace(
        object_id=item, image_id=image or item, group_id=image or item, source=source
    )
    return Judgement(
        example, split, fold, label, predicted, [1 - predicted, predicted], 1, Verdict.CHECK
    )


def films(source_of):
    answers = [(1, 1)] * 6 + [(1, 0)] * 4 + [(0, 1)] * 2 + [(0, 0)] * 28
    judgements = [
        judged(n, *a, fold=n % 2 + 1, source=source_of(n, a[0])) for n, a in enumerate(answers, 1)
    ]
    return compute_figures(run(Kind.RADIOGRAPH, ["clear", "covid"], 1), judgements)


def test_films_are_summed_up_as_found_missed_and_falsely_called():
    figures = films(lambda n, label: "AB"[n // 2 % 2])
    summary = summarise(figures, figures.evaluations[0])
    assert summary.headline == (
        "Of 10 covid films, the model found 6 and missed 4. "
        "Of 30 other films, it wrongly called 2 covid."
    )
    assert summary.warnings == []
    model, majority, _ = baseline_rows(figures.run, figures.evaluations[0])
    assert (model["Sensitivity"], model["Precision"], model["F1"]) == ("60.0%", "75.0%", "0.67")
    assert (majority["Accuracy"], majority["Precision"]) == ("75.0%", "cannot be measured")


def test_a_source_that_gives_the_label_away_is_the_first_thing_said():
    figures = films(lambda n, label: "AB"[label])
    (warning,) = summarise(figures, figures.evaluations[0]).warnings
    assert "gives an F1 of 1.00 on the teaching films, and the model gives 0.67" in warning


def test_a_table_object_counts_once_and_the_final_model_is_the_headline():
    judgements = [
        judged(item, 0, int(model == FINAL and item == 1), model, Split.TABLE, image=9)
        for model in (1, 2, FINAL)
        for item in (1, 2)
    ]
    figures = compute_figures(run(Kind.EQUIPMENT, ["a", "b"]), judgements)
    assert summarise(figures, figures.evaluations[0]).headline == (
        "Of 2 objects on 1 table photo, the model named 1 correctly (50.0%) and 1 wrongly."
    )
    assert list(table_rows(figures)[0].values()) == [
        "1",
        "2/2",
        "2/2",
        "1/2",
        "100.0% (100.0% to 100.0%)",
    ]
    assert [j.example.object_id for j in in_cell(judgements, Split.TABLE, 0, 0)] == [2]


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


def test_rounding_never_makes_a_score_perfect():
    assert (percent(0.9999), decimal(0.999), whole_percent(0.999)) == ("99.9%", "0.99", "99%")
    assert (percent(1), decimal(1), whole_percent(0.001)) == ("100.0%", "1.00", "<1%")
