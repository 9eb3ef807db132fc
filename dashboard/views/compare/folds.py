"""One run's folds, by eye."""

from collections.abc import Callable, Sequence

import streamlit as st
from plotly.graph_objects import Figure

from dashboard.charts.confusion import confusion_matrix
from dashboard.charts.curves import fold_curves
from dashboard.charts.folds import Table, found_by_fold, held_by_fold
from dashboard.charts.lines import precision_chart, roc_chart
from dashboard.kinds.equipment_results import each_table
from dashboard.widgets import address, text
from dashboard.widgets.chart import clickable_chart
from dashboard.widgets.glossary import explain
from dashboard.widgets.prediction_tiles import prediction_tiles
from dashboard.widgets.runs import choose_run
from dashboard.widgets.visit import Visit
from db.words import Split
from engine.analysis.comparing.folds import across_folds, curves_of
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import by_fold, mistakes_first
from engine.analysis.results.remarks import describe_weakest
from engine.analysis.results.standouts import weakest_fold
from engine.basics.batches import in_batches
from engine.basics.wording import percent
from engine.datasets.curation.datasets import Dataset
from engine.training.records import main_curves

PARTS = {
    "matrices": "Matrices",
    "classes": "Each class",
    "tables": "Each table",
    "curves": "Curves",
    "contents": "What each holds",
}


def show(visit: Visit, dataset: Dataset) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        metrics, evaluation = choose_run(visit, dataset, keeps=["view", "part"])
    run = metrics.run
    weakest = weakest_fold(metrics, evaluation)
    text.lead(describe_weakest(run, evaluation, weakest))
    if weakest and weakest.causes:
        with st.expander("The images behind that", expanded=weakest.stands_out):
            prediction_tiles(visit, run, weakest.causes, "causes")
    on_tables = evaluation.split is Split.TABLE
    part = address.switch(
        "part", "Part", {k: v for k, v in PARTS.items() if k != "tables" or on_tables}
    )
    if part == "tables":
        each_table(visit, metrics)
    else:
        parts = {
            "matrices": _matrices,
            "classes": _classes,
            "curves": _curves,
            "contents": _contents,
        }
        parts[part](visit, metrics, evaluation)


def _matrices(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    run, count = metrics.run, len(metrics.run.classes)
    text.small(
        "A row for each true class, and a column for each answer. All are shaded on one scale: "
        "the share of the row. Click a cell for its images."
    )
    names = {fold: f"fold{fold}" for fold in evaluation.folds}
    abreast = 5 if count <= 3 else 3 if count <= 12 else 2
    for folds in in_batches(names, abreast):
        cells = {fold: address.cell(names[fold], count, count) for fold in folds}
        for column, fold in zip(st.columns(abreast), folds, strict=False):
            with column:
                scores = evaluation.folds[fold]
                text.name(
                    f"{run.model_name(fold)} · {percent(scores.accuracy)} of {scores.count:,}"
                )
                figure = confusion_matrix(scores, run.classes, selected=cells[fold], small=True)
                clickable_chart(figure, names[fold], clears=list(names.values()))
        for fold, cell in cells.items():
            if cell:
                predictions = by_fold(metrics.predictions, evaluation.split)[fold]
                text.small(
                    f"{run.model_name(fold)}: labelled {run.classes[cell[0]]}, and called "
                    f"{run.classes[cell[1]]}."
                )
                inside = [p for p in predictions if (p.label, p.predicted) == cell]
                prediction_tiles(visit, run, inside, names[fold])


def _classes(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    text.small("How many of each class were named correctly. Click a cell for its images.")
    folds = by_fold(metrics.predictions, evaluation.split)
    table = across_folds(folds, lambda prediction: metrics.run.classes[prediction.label])
    _heat_map(visit, metrics, "found", table, list(folds), found_by_fold)


def _contents(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    run, folds = metrics.run, by_fold(metrics.predictions, metrics.evaluations[-1].split)
    text.small(
        f"The teaching {run.dataset.object_noun}s that each holds out. Click a cell for its images."
    )
    st.subheader("By class", anchor=False)
    table = across_folds(folds, lambda prediction: run.classes[prediction.label])
    _heat_map(visit, metrics, "held", table, list(folds), held_by_fold)
    st.subheader("By source", anchor=False)
    table = across_folds(folds, lambda prediction: prediction.example.detail("source"))
    _heat_map(visit, metrics, "sources", table, list(folds), held_by_fold)


def _heat_map(
    visit: Visit,
    metrics: RunMetrics,
    name: str,
    table: Table,
    folds: Sequence[int],
    draw: Callable[[Table, Sequence[str], tuple[int, int] | None], Figure],
) -> None:
    run, cell = metrics.run, address.cell(name, len(table), len(folds))
    left, right = st.columns(2, gap="large")
    with left, st.container(height=640 if len(table) > 24 else "content", border=False):
        clickable_chart(draw(table, [run.model_name(fold) for fold in folds], cell), name)
    if cell:
        with right:
            row, predictions = list(table.items())[cell[0]]
            text.name(f"{row}, {run.model_name(folds[cell[1]]).lower()}")
            prediction_tiles(visit, run, mistakes_first(predictions[cell[1]]), name)


def _curves(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    run, folds = metrics.run, by_fold(metrics.predictions, evaluation.split)
    places = sorted(range(len(run.classes)), key=lambda place: place != run.positive)
    with st.container(width=360):
        names = {str(place): f"{run.classes[place]} against the rest" for place in places}
        label = int(address.select("class", "Class", names, bare=True))
    roc, precision, share = curves_of(folds, label)
    noun, columns = run.fold_noun.capitalize(), st.columns(3, gap="large")
    with columns[0]:
        st.subheader("ROC", anchor=False, help=explain("AUROC"))
        clickable_chart(roc_chart(roc, noun), "line", key="roc")
    with columns[1]:
        st.subheader("Precision and recall", anchor=False, help=explain("AUPRC"))
        clickable_chart(precision_chart(precision, share, noun), "line", key="precision")
    with columns[2]:
        st.subheader("Learning", anchor=False, help=explain("Loss"))
        if curves := main_curves(visit.workspace, run):
            clickable_chart(fold_curves(curves, noun), "line", key="learning")
    if len(roc) < len(folds):
        text.note(
            f"Curves cannot be measured for a {run.fold_noun} that lacks this class, or has no "
            "other."
        )
    if (fold := address.number("line")) in folds:
        wrong = [p for p in folds[fold] if not p.right and label in (p.label, p.predicted)]
        text.small(
            f"{run.model_name(fold)}: its {len(wrong):,} mistakes that involve "
            f"{run.classes[label]}."
        )
        prediction_tiles(visit, run, mistakes_first(wrong), "line")
    else:
        text.small("Click a line for the mistakes behind it.")
