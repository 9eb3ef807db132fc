"""The parts of Results that both kinds of dataset have."""

import streamlit as st

from dashboard.charts.class_bars import class_bars
from dashboard.widgets import address, navigation, text
from dashboard.widgets.chart import clickable_chart, rows_in_view
from dashboard.widgets.glossary import explain
from dashboard.widgets.prediction_tiles import prediction_tiles
from dashboard.widgets.visit import Visit
from engine.analysis.results import tables
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.sections import paper_section


def classes_and_folds(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    run = metrics.run
    st.header(
        "Each class", anchor=False, help=explain("Precision", "Recall", "F1", "AUROC", "AUPRC")
    )
    text.small(tables.describe_accuracy(evaluation))
    chosen = address.number("bars")
    labels = rows_in_view("bars", tables.worst_classes_first(evaluation), chosen)
    if run.definition.episodic:
        clickable_chart(class_bars(run.classes, labels, evaluation), "bars")
        if chosen is not None:
            own = evaluation.predictions[evaluation.predictions.label == chosen]
            prediction_tiles(visit, run, own.mistakes_first(), "bars")
    rows = tables.class_rows(run, evaluation)
    text.table([rows[label] for label in labels])
    if not evaluation.folds:
        return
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
    text.table(tables.fold_rows(metrics, evaluation))


def paper_table(visit: Visit, metrics: RunMetrics) -> None:
    if metrics.run.recipe == "paper":
        section = paper_section(visit.workspace, metrics)
        st.header(section.title, anchor=False)
        text.small(" ".join(section.sentences))
        text.table(section.rows)
