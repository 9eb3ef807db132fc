"""The parts of Results that both kinds of dataset have."""

import streamlit as st

from dashboard.charts.class_bars import class_bars
from dashboard.widgets import address, navigation, text
from dashboard.widgets.chart import clickable_chart
from dashboard.widgets.glossary import explain
from dashboard.widgets.judged_tiles import judged_tiles
from dashboard.widgets.visit import Visit
from db.words import Kind
from engine.results import tables
from engine.results.figures import Evaluation, Figures
from engine.results.predictions import mistakes_first
from engine.results.sections import paper_section


def classes_and_folds(visit: Visit, figures: Figures, evaluation: Evaluation) -> None:
    run = figures.run
    st.header(
        "Each class", anchor=False, help=explain("Precision", "Recall", "F1", "AUROC", "AUPRC")
    )
    text.small(tables.describe_accuracy(evaluation))
    if run.recipe == "paper" and run.dataset.kind is Kind.EQUIPMENT:
        clickable_chart(class_bars(run.classes, evaluation), "bars")
        if (label := address.number("bars")) is not None:
            own = [judgement for judgement in evaluation.judgements if judgement.label == label]
            judged_tiles(visit, run, mistakes_first(own), "bars")
    text.table(tables.class_rows(run, evaluation))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header(
            f"Each {run.fold_noun}", anchor=False, help=explain("Fold", "IQR", "Balanced accuracy")
        )
        navigation.button(
            visit,
            "See them side by side",
            "compare",
            dataset=run.dataset.id,
            run=run.id,
            split=evaluation.split.value,
        )
    text.table(tables.fold_rows(figures, evaluation))


def paper_table(visit: Visit, figures: Figures) -> None:
    if figures.run.recipe == "paper":
        section = paper_section(visit.workspace, figures)
        st.header(section.title, anchor=False)
        text.small(" ".join(section.sentences))
        text.table(section.rows)
