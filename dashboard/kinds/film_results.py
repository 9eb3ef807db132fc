"""The parts of Results that only radiographs have. They are shown one at a time."""

import streamlit as st

from dashboard.charts.lines import calibration_chart, precision_chart, roc_chart
from dashboard.kinds import shared_results
from dashboard.kinds.threshold import threshold_control
from dashboard.widgets import address, navigation, text
from dashboard.widgets.chart import chart, clickable_chart
from dashboard.widgets.glossary import explain
from dashboard.widgets.jobs import watch_job
from dashboard.widgets.prediction_tiles import labelled_tiles, prediction_tiles, tiles_by_verdict
from dashboard.widgets.visit import Visit
from engine.analysis.comparing.folds import pooled_curves
from engine.analysis.results import film_tables, imbalance, source_tables, tables
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.inference.adapting import can_adapt, new_sources

PARTS = {
    "figures": "Figures",
    "threshold": "Threshold",
    "by": "By source and view",
    "methods": "Methods",
    "verdicts": "When it is sure",
    "classes": "Classes and folds",
}


def show(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    run, label = metrics.run, next(iter(evaluation.focus))
    _sources(visit, metrics)
    with st.container(horizontal=True, vertical_alignment="center"):
        part = address.switch("part", "Part", _parts_of(metrics))
        if len(evaluation.focus) > 1 and part != "classes":
            names = {
                str(each): f"{run.classes[each]} against the rest" for each in evaluation.focus
            }
            with st.container(width=300):
                label = int(
                    address.select("class", "Class", names, ["bin", "prevalence"], bare=True)
                )
    if part == "classes":
        shared_results.classes_and_folds(visit, metrics, evaluation)
        return
    sections = {
        "figures": _figures,
        "threshold": threshold_control,
        "by": _by_detail,
        "methods": _methods,
        "verdicts": _verdicts,
        "unscored": _unscored,
    }
    sections[part](visit, metrics, evaluation, label)


def _sources(visit: Visit, metrics: RunMetrics) -> None:
    run = metrics.run
    if metrics.sources:
        st.header(source_tables.TITLE, anchor=False, help=explain("AUROC", "Balanced accuracy"))
        text.plain(source_tables.METHOD)
        text.table(source_tables.source_rows(metrics.sources))
    unadapted = can_adapt(run) and not run.checked_settings.only_source
    if unadapted and new_sources(visit.workspace, run):
        model = run.parts[0].run_id if run.parts else run.id
        navigation.button(
            visit, "Adapt to this hospital", "use", dataset=run.dataset.id, run=model, view="adapt"
        )


def _parts_of(metrics: RunMetrics) -> dict[str, str]:
    if not metrics.run.is_outside:
        return PARTS
    parts = {key: PARTS[key] for key in ("figures", "threshold", "by")} | {"classes": "Classes"}
    return parts | {"unscored": f"Without a score ({len(metrics.unscored):,})"}


def _unscored(visit: Visit, metrics: RunMetrics, evaluation: Evaluation, label: int) -> None:
    labelled_tiles(visit, metrics.run, metrics.unscored, "unscored")


def _figures(visit: Visit, metrics: RunMetrics, evaluation: Evaluation, label: int) -> None:
    run = metrics.run
    roc, precision, share = pooled_curves(metrics, evaluation, label)
    bins = imbalance.calibration_of(metrics, evaluation, label)
    if roc:
        columns = st.columns(3, gap="large")
        with columns[0]:
            st.subheader("ROC", anchor=False, help=explain("AUROC"))
            chart(roc_chart(roc), "roc")
        with columns[1]:
            st.subheader("Precision and recall", anchor=False, help=explain("AUPRC"))
            chart(precision_chart(precision, share), "precision")
        with columns[2]:
            st.subheader("Calibration", anchor=False, help=explain("Calibration"))
            clickable_chart(calibration_chart(bins), "bin")
        if chosen := next((each for each in bins if each.place == address.number("bin")), None):
            text.small(f"The films that scored about {chosen.mean_score:.2f}.")
            films = imbalance.in_bin(evaluation, label, chosen.place)
            prediction_tiles(visit, run, films.mistakes_first(), "bin")
    left, right = st.columns([2, 3], gap="large")
    with left:
        terms = (
            "Interval",
            "Sensitivity",
            "Specificity",
            "Precision",
            "NPV",
            "MCC",
            film_tables.WITHIN_SOURCE,
        )
        st.subheader("Every figure", anchor=False, help=explain(*terms))
        text.table(film_tables.figure_rows(evaluation.focus[label]))
    with right:
        st.subheader(
            "Beside guessing", anchor=False, help=explain("Accuracy", "Balanced accuracy", "F1")
        )
        text.plain(film_tables.describe_counts(run, evaluation))
        text.table(tables.baseline_rows(run, evaluation))


def _by_detail(visit: Visit, metrics: RunMetrics, evaluation: Evaluation, label: int) -> None:
    run = metrics.run
    left, right = st.columns(2, gap="large")
    with left:
        details = {name: name for name in imbalance.details_known(metrics, evaluation)}
        detail = address.select("detail", "Divide the films by", details, ["value", "value_page"])
    strata = imbalance.by_detail(metrics, evaluation, label, detail)
    with right:
        values = {str(place): stratum.value for place, stratum in enumerate(strata)}
        chosen = strata[int(address.select("value", "Show the films of", values, ["value_page"]))]
    text.table(film_tables.detail_rows(detail, strata))
    prediction_tiles(visit, run, evaluation.predictions[chosen.rows].mistakes_first(), "value")


def _methods(visit: Visit, metrics: RunMetrics, evaluation: Evaluation, label: int) -> None:
    run, on = metrics.run, (metrics, evaluation, label)
    methods, gains = imbalance.each_method(*on), imbalance.twin_less_others(*on)
    st.subheader("Each method, on the same films", anchor=False, help=explain("Twin", "Interval"))
    text.table(film_tables.method_rows(run, methods))
    if run.job.active:
        text.note("The other methods are still being fitted.")
        watch_job(visit, run.job.id)
    if gains:
        st.subheader("What Twin adds", anchor=False)
        text.table(film_tables.twin_rows(gains))
    shared_results.paper_table(visit, metrics)


def _verdicts(visit: Visit, metrics: RunMetrics, evaluation: Evaluation, label: int) -> None:
    text.plain(film_tables.describe_verdicts(metrics.run, evaluation, label))
    left, right = st.columns(2, gap="large")
    with left:
        text.table(film_tables.verdict_rows(metrics.run, evaluation))
    with right:
        tiles_by_verdict(visit, metrics.run, evaluation)
