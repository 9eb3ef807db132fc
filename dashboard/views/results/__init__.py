"""Results: a sentence, then the chart, then the statistics. Every cell opens its images."""

import streamlit as st

from dashboard.charts.confusion import confusion_matrix
from dashboard.views.results import equipment, films, general
from dashboard.views.results.hand_over import hand_over
from dashboard.widgets import address, navigation, text
from dashboard.widgets.chart import chart_and_images, clickable_chart
from dashboard.widgets.header import dataset_header
from dashboard.widgets.judged_tiles import judged_tiles
from dashboard.widgets.runs import choose_run, run_menu
from dashboard.widgets.visit import Visit
from db.words import Kind, Split
from engine.results import summary
from engine.results.figures import Evaluation, Figures
from engine.results.predictions import in_cell, mistakes
from engine.review.changes import changes_since, describe_changes


def show(visit: Visit) -> None:
    dataset, _ = dataset_header(visit, "Results")
    with st.container(horizontal=True, vertical_alignment="center"):
        figures, evaluation = choose_run(visit, dataset, keeps=["part"])
        st.space("stretch")
        run_menu(visit, figures.run)
        hand_over(visit, figures)
    _summary(visit, figures, evaluation)
    _confusion(visit, figures, evaluation)
    if dataset.kind is Kind.RADIOGRAPH:
        films.show(visit, figures, evaluation)
    else:
        equipment.verdicts(visit, figures.run, evaluation)
        if evaluation.split is Split.TABLE:
            equipment.raw_photos(visit, figures)
        general.classes_and_folds(visit, figures, evaluation)
        if evaluation.split is Split.TABLE:
            equipment.each_table(visit, figures)
        general.paper_table(visit, figures)
    text.small(summary.NO_DIAGNOSIS)


def _summary(visit: Visit, figures: Figures, evaluation: Evaluation) -> None:
    run, said = figures.run, summary.summarise(figures, evaluation)
    for warning in said.warnings:
        text.note(warning, "warning")
    text.lead(said.headline)
    if said.hindsight:
        text.note(said.hindsight, "warning")
    text.plain(" ".join([*said.details, *([summary.SYNTHETIC] if run.dataset.synthetic else [])]))
    changed = describe_changes(run, changes_since(visit.workspace, figures))
    for note in filter(None, [run.remark, changed, *run.notes]):
        text.note(note)


def _confusion(visit: Visit, figures: Figures, evaluation: Evaluation) -> None:
    run, count = figures.run, len(figures.run.classes)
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
        figure = confusion_matrix(evaluation.scores, run.classes, shares=shares, selected=cell)
        clickable_chart(figure, "cell")
    with right:
        judged, split = evaluation.judgements, evaluation.split
        behind = mistakes(judged, split) if cell is None else in_cell(judged, split, *cell)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.header(
                f"{'In this cell' if cell else 'The mistakes'} ({len(behind):,})", anchor=False
            )
            if cell:
                st.button(
                    "Show all mistakes", on_click=address.put, args=("cell", None, ["cell_page"])
                )
            if behind:
                where = {"cell": st.query_params["cell"]} if cell else {}
                navigation.button(
                    visit,
                    "Review these",
                    "review",
                    primary=True,
                    dataset=run.dataset.id,
                    run=run.id,
                    split=split.value,
                    **where,
                )
        text.small(
            f"Labelled {run.classes[cell[0]]}, and called {run.classes[cell[1]]} by the model."
            if cell
            else "The surest first. Click a cell of the chart to see its images instead."
        )
        judged_tiles(visit, run, behind, "cell")
