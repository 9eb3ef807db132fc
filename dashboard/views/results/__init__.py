"""Results: a sentence, then the chart, then the statistics. Every cell opens its images."""

import streamlit as st

from dashboard.charts.confusion import confusion_matrix
from dashboard.kinds import KIND_VIEWS
from dashboard.views.results.findings import show_findings
from dashboard.views.results.hand_over import hand_over
from dashboard.widgets import address, navigation, text
from dashboard.widgets.chart import chart_and_images, clickable_chart
from dashboard.widgets.header import dataset_header
from dashboard.widgets.matrices import FEW_CLASSES, Panel, matrices
from dashboard.widgets.newer_model import newer_model_notice
from dashboard.widgets.prediction_tiles import prediction_tiles
from dashboard.widgets.run_actions import run_menu
from dashboard.widgets.runs import choose_run
from dashboard.widgets.visit import Visit
from engine.analysis.results import summary
from engine.analysis.results.changes import changes_since
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.remarks import describe_changes


def show(visit: Visit) -> None:
    dataset, _ = dataset_header(visit, "Results")
    with st.container(horizontal=True, vertical_alignment="center"):
        metrics, evaluation = choose_run(visit, dataset, keeps=["part"])
        st.space("stretch")
        run_menu(visit, metrics.run)
        hand_over(visit, metrics)
    if metrics.run.parts:
        show_findings(visit, metrics.run, evaluation.split)
    _summary(visit, metrics, evaluation)
    newer_model_notice(visit, dataset)
    _confusion(visit, metrics, evaluation)
    KIND_VIEWS[dataset.kind].show_results(visit, metrics, evaluation)
    text.small(summary.NO_DIAGNOSIS)


def _summary(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    run, said = metrics.run, summary.summarise(metrics, evaluation)
    for warning in said.warnings:
        text.note(warning, "warning")
    text.lead(said.headline)
    if said.hindsight:
        text.note(said.hindsight, "warning")
    text.plain(" ".join([*said.details, *([summary.SYNTHETIC] if run.dataset.synthetic else [])]))
    changed = describe_changes(run, changes_since(visit.workspace, metrics))
    for note in filter(None, [run.remark, changed, *run.notes]):
        text.note(note)


def _confusion(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    run, count = metrics.run, len(metrics.run.classes)
    cell = address.cell("cell", count, count)
    left, right = chart_and_images(count)
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.header(
                "Right and wrong answers",
                anchor=False,
                help="Right answers are on the diagonal, in blue. Every other cell is a mistake.",
            )
            shares = (
                address.switch("show", "Show", {"counts": "Counts", "shares": "Shares"}) == "shares"
            )
        if count > FEW_CLASSES:
            counts = Panel("Times", "", evaluation.scores.confusion)
            matrices(
                {"cell": counts}, run.classes, cell and ("cell", cell), "cell", above_chart=True
            )
        figure = confusion_matrix(evaluation.scores, run.classes, shares=shares, selected=cell)
        clickable_chart(figure, "cell")
    with right:
        predictions, split = evaluation.predictions, evaluation.split
        behind = predictions.in_cell(*cell).mistakes_first() if cell else predictions.mistakes()
        with st.container(horizontal=True, vertical_alignment="center"):
            st.header(
                f"{'In this cell' if cell else 'The mistakes'} ({len(behind):,})", anchor=False
            )
            if cell:
                st.button(
                    "Show all mistakes", on_click=address.put, args=("cell", None, ["cell_page"])
                )
            if behind:
                navigation.button(
                    visit,
                    "Review these",
                    "review",
                    primary=True,
                    dataset=run.dataset.id,
                    run=run.id,
                    split=split.value,
                    cell=cell and st.query_params["cell"],
                )
        text.small(
            f"Labelled {run.classes[cell[0]]}, and called {run.classes[cell[1]]} by the model."
            if cell
            else "The surest first. Click a cell of the chart to see its images instead."
        )
        prediction_tiles(visit, run, behind, "cell")
