"""Results: a sentence, then the chart, then the statistics. Every cell opens its images."""

import streamlit as st

from dashboard.charts.class_bars import class_bars
from dashboard.charts.confusion import confusion_matrix
from dashboard.views.results import equipment
from dashboard.widgets import address, text
from dashboard.widgets.chart import chart, clickable_chart
from dashboard.widgets.glossary import explain
from dashboard.widgets.header import dataset_header, finished_runs
from dashboard.widgets.judged_tiles import judged_tiles
from dashboard.widgets.visit import Visit
from db.words import Kind, Split
from db.workspace import Workspace
from engine.curation.erasure import count_erasures
from engine.results import summary, tables
from engine.results.downloads import predictions_csv
from engine.results.figures import Evaluation, Figures, compute_figures
from engine.results.paper_tables import episode_rows
from engine.results.predictions import Judgement, in_cell, load_judgements, mistakes
from engine.results.trust import RawAnswer, load_raw_answers
from engine.runs.records import get_run
from engine.wording import counted

CLICKED = ("cell", "cell_page", "table", "table_page", "verdict_page", "raw_page")


def show(visit: Visit) -> None:
    dataset, _ = dataset_header(visit, "Results")
    runs = finished_runs(visit, dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width=420):
            names = {key: f"Run {key} · {run.description}" for key, run in runs.items()}
            run_id = address.select("run", "Run", names, ["split", *CLICKED], bare=True)
        address.put("run", run_id)
        judgements, raw, figures = _load(
            visit.workspace, int(run_id), count_erasures(visit.workspace)
        )
        evaluation = _choose_split(figures)
    run = figures.run

    said = summary.summarise(figures, evaluation)
    for warning in said.warnings:
        text.note(warning, "warning")
    text.lead(said.headline)
    text.plain(" ".join([*said.details, *([summary.SYNTHETIC] if dataset.synthetic else [])]))
    for note in run.notes:
        text.note(note)

    _confusion(visit, figures, evaluation, judgements)
    if dataset.kind is Kind.EQUIPMENT:
        equipment.verdicts(visit, run, evaluation, judgements)
        if evaluation.split is Split.TABLE:
            equipment.raw_photos(visit, figures, raw)
    else:
        looking_for = (
            ""
            if run.positive is None
            else f"Sensitivity, precision and F1 are those of {run.positive_name}. "
        )
        st.header(
            "Beside guessing",
            anchor=False,
            help=explain("Accuracy", "Balanced accuracy", "Sensitivity", "Precision", "F1"),
        )
        text.small(
            f"{looking_for}All rows are for the same {counted(evaluation.scores.count, 'film')}."
        )
        text.table(tables.baseline_rows(run, evaluation))
    st.header(
        "Each class", anchor=False, help=explain("Precision", "Recall", "F1", "AUROC", "AUPRC")
    )
    if run.recipe == "paper":
        chart(class_bars(run.classes, evaluation), "class bars")
    text.table(tables.class_rows(run, evaluation))
    st.header("Each fold", anchor=False, help=explain("Fold", "IQR", "Balanced accuracy"))
    text.table(tables.fold_rows(run, evaluation))
    if evaluation.split is Split.TABLE:
        equipment.each_table(visit, figures, judgements)
    if run.recipe == "paper":
        st.header("Validation episodes", anchor=False, help=explain("Episode"))
        text.small(
            "Accuracy in percent, as mean (sd), laid out as in the paper. An episode has at most "
            "8 classes, so these run higher than the figures above."
        )
        text.table(episode_rows(visit.workspace, run))

    st.download_button(
        "Download the predictions (CSV)",
        lambda: predictions_csv(run, judgements, names={}),
        f"run-{run.id}-predictions.csv",
        "text/csv",
        icon=":material/download:",
        help="Images are numbered in it, because file names can identify patients.",
        on_click="ignore",
    )
    text.small(summary.NO_DIAGNOSIS)


@st.cache_resource(max_entries=8, show_spinner=False)
def _load(
    _workspace: Workspace, run_id: int, erasures: int
) -> tuple[list[Judgement], list[RawAnswer], Figures]:
    """Safe to keep, because a finished run never changes, but for an erasure."""
    run = get_run(_workspace, run_id)
    judgements = load_judgements(_workspace, run)
    raw = load_raw_answers(_workspace, run, judgements)
    return judgements, raw, compute_figures(run, judgements, raw)


def _choose_split(figures: Figures) -> Evaluation:
    splits = {evaluation.split.value: evaluation for evaluation in figures.evaluations}
    if len(splits) == 1:
        return figures.evaluations[0]
    titles = {key: summary.split_title(figures.run, e.split) for key, e in splits.items()}
    return splits[address.switch("split", "Tested on", titles, CLICKED)]


def _confusion(
    visit: Visit, figures: Figures, evaluation: Evaluation, judgements: list[Judgement]
) -> None:
    run = figures.run
    cell = address.cell("cell", len(run.classes), len(run.classes))
    left, right = st.columns([3, 2] if len(run.classes) > 10 else 2, gap="large")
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
        if cell is None:
            behind = mistakes(judgements, evaluation.split)
            with st.container(horizontal=True, vertical_alignment="center"):
                st.header(f"The mistakes ({len(behind):,})", anchor=False)
            text.small("The surest first. Click a cell of the chart to see its images instead.")
        else:
            behind = in_cell(judgements, evaluation.split, *cell)
            with st.container(horizontal=True, vertical_alignment="center"):
                st.header(f"In this cell ({len(behind):,})", anchor=False)
                st.button(
                    "Show all mistakes", on_click=address.put, args=("cell", None, ["cell_page"])
                )
            text.small(
                f"Labelled {run.classes[cell[0]]}, and called {run.classes[cell[1]]} by the model."
            )
        judged_tiles(visit, run, behind, "cell")
