"""One run's folds, by eye."""

from collections.abc import Callable, Sequence

import streamlit as st
from plotly.graph_objects import Figure

from dashboard.charts.curves import fold_curves
from dashboard.charts.folds import found_by_fold, held_by_fold
from dashboard.charts.lines import precision_chart, roc_chart
from dashboard.kinds.equipment_results import each_table
from dashboard.views.compare.matrices import side_by_side
from dashboard.widgets import address, navigation, text
from dashboard.widgets.chart import clickable_chart, rows_in_view
from dashboard.widgets.glossary import explain
from dashboard.widgets.prediction_tiles import prediction_tiles
from dashboard.widgets.runs import choose_run
from dashboard.widgets.visit import Visit
from db.words import Split
from engine.analysis.comparing.folds import (
    FoldTable,
    classes_by_fold,
    curves_by_fold,
    sources_by_fold,
)
from engine.analysis.results.metrics import Evaluation, RunMetrics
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
    weakest = weakest_fold(metrics, evaluation)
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
    table = classes_by_fold(metrics, evaluation.split)
    _heat_map(visit, metrics, "found", table, found_by_fold, table.worst_rows_first())


def _contents(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    run, split = metrics.run, metrics.evaluations[-1].split
    text.small(
        f"The teaching {run.dataset.object_noun}s that each holds out. Click a cell for its images."
    )
    st.subheader("By class", anchor=False)
    _heat_map(visit, metrics, "held", classes_by_fold(metrics, split), held_by_fold)
    st.subheader("By source", anchor=False)
    _heat_map(visit, metrics, "sources", sources_by_fold(metrics, split), held_by_fold)


def _heat_map(
    visit: Visit,
    metrics: RunMetrics,
    name: str,
    table: FoldTable,
    draw: Callable[[FoldTable, Sequence[int], Sequence[str], tuple[int, int] | None], Figure],
    order: Sequence[int] = (),
) -> None:
    run, folds = metrics.run, table.folds
    cell = address.cell(name, len(table.names), len(folds))
    left, right = st.columns(2, gap="large")
    with left:
        rows = rows_in_view(name, order or range(len(table.names)), cell and cell[0])
        clickable_chart(draw(table, rows, [run.model_name(fold) for fold in folds], cell), name)
    if cell:
        with right:
            text.name(f"{table.names[cell[0]]}, {run.model_name(folds[cell[1]]).lower()}")
            prediction_tiles(visit, run, table.cell(*cell).mistakes_first(), name)


def _curves(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    run, folds = metrics.run, evaluation.folds
    places = sorted(range(len(run.classes)), key=lambda place: place != run.positive)
    with st.container(width=360):
        names = {str(place): f"{run.classes[place]} against the rest" for place in places}
        label = int(address.select("class", "Class", names, bare=True))
    roc, precision, share = curves_by_fold(metrics, evaluation, label)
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
        own = metrics.predictions.by_fold(evaluation.split)[fold]
        wrong = own[(own.label == label) | (own.predicted == label)].mistakes()
        text.small(
            f"{run.model_name(fold)}: its {len(wrong):,} mistakes that involve "
            f"{run.classes[label]}."
        )
        prediction_tiles(visit, run, wrong, "line")
    else:
        text.small("Click a line for the mistakes behind it.")
