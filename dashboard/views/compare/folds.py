"""One run's folds, by eye."""

from collections.abc import Callable, Sequence

import streamlit as st
from plotly.graph_objects import Figure

from dashboard.charts.curves import fold_curves
from dashboard.charts.folds import Table, found_by_fold, held_by_fold
from dashboard.charts.lines import precision_chart, roc_chart
from dashboard.kinds.equipment_results import each_table
from dashboard.views.compare.matrices import side_by_side
from dashboard.widgets import address, navigation, text
from dashboard.widgets.chart import clickable_chart, rows_in_view
from dashboard.widgets.glossary import explain
from dashboard.widgets.prediction_tiles import prediction_tiles
from dashboard.widgets.runs import choose_run, kept
from dashboard.widgets.visit import Visit
from db.words import Split
from engine.analysis.comparing.folds import across_folds, curves_of, worst_rows_first
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import by_fold, mistakes_first
from engine.analysis.results.remarks import describe_weakest
from engine.analysis.results.standouts import weakest_fold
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
    if not evaluation.folds:
        text.note("Outside scores have no folds. Set them beside another run instead.")
        navigation.button(visit, "Compare runs", "compare", dataset=dataset.id, view="runs")
        return
    weakest = kept(
        visit,
        (metrics.run.id, evaluation.split, "weakest"),
        lambda: weakest_fold(metrics, evaluation),
    )
    text.lead(describe_weakest(metrics.run, evaluation, weakest))
    on_tables = evaluation.split is Split.TABLE
    part = address.switch(
        "part", "Part", {k: v for k, v in PARTS.items() if k != "tables" or on_tables}
    )
    if part == "matrices":
        side_by_side(visit, metrics, evaluation, weakest)
    elif part == "tables":
        each_table(visit, metrics)
    else:
        parts = {"classes": _classes, "curves": _curves, "contents": _contents}
        parts[part](visit, metrics, evaluation)


def _classes(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    text.small(
        "How many of each class were named correctly, with the worst class first. Click a cell for "
        "its images."
    )
    folds = by_fold(metrics.predictions, evaluation.split)
    table = across_folds(folds, lambda prediction: metrics.run.classes[prediction.label])
    _heat_map(visit, metrics, "found", table, list(folds), found_by_fold, worst_rows_first(table))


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
    draw: Callable[[Table, Sequence[int], Sequence[str], tuple[int, int] | None], Figure],
    order: Sequence[int] = (),
) -> None:
    run, cell = metrics.run, address.cell(name, len(table), len(folds))
    left, right = st.columns(2, gap="large")
    with left:
        rows = rows_in_view(name, order or range(len(table)), cell and cell[0])
        clickable_chart(draw(table, rows, [run.model_name(fold) for fold in folds], cell), name)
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
