"""The threshold control: missed cases against false alarms."""

import streamlit as st

from dashboard.widgets import address, text
from dashboard.widgets.glossary import explain
from dashboard.widgets.prediction_tiles import prediction_tiles
from dashboard.widgets.run_actions import train_again
from dashboard.widgets.visit import Visit
from engine.analysis.results.film_tables import describe_trade_off
from engine.analysis.results.imbalance import own_threshold, trade_off
from engine.analysis.results.metrics import Evaluation, RunMetrics

WAYS = {"threshold": "Set the threshold", "sensitivity": "Pick it for a sensitivity"}


def threshold_control(
    visit: Visit, metrics: RunMetrics, evaluation: Evaluation, label: int
) -> None:
    run, share = metrics.run, evaluation.scores.classes[label].count / evaluation.scores.count
    left, right = st.columns([2, 3], gap="large")
    with left:
        prevalence = address.amount(
            st.number_input,
            "prevalence",
            "Of 100 films where you work, how many have the finding?",
            (0.0, 100.0),
            round(100 * share, 1),
            step=1.0,
            format="%.1f",
            help=explain("Prevalence"),
        )
        if run.is_outside or address.switch("way", "Way", WAYS) == "threshold":
            asked = {"threshold": _threshold(own_threshold(run))}
        else:
            asked = {"sensitivity": _sensitivity()}
            again = "A new run, whose model uses this threshold. This one stays as it is."
            if label == run.positive:
                train_again(visit, "Train again for this sensitivity", run, asked, help=again)
    with right, visit.guard():
        trade = trade_off(metrics, evaluation, label, prevalence=prevalence / 100, **asked)
        outcome, basis = describe_trade_off(run.classes[label], trade)
        text.lead(outcome)
        text.plain(basis)
        kinds = {
            "missed": f"Missed here ({len(trade.missed):,})",
            "alarms": f"False alarms here ({len(trade.false_alarms):,})",
        }
        missed = address.switch("errors", "Show", kinds, ["errors_page"]) == "missed"
        prediction_tiles(visit, run, trade.missed if missed else trade.false_alarms, "errors", 5)


def _threshold(usual: float) -> float:
    limits, about = (min(0.01, usual), max(0.99, usual)), explain("Threshold")
    return address.amount(st.slider, "threshold", "Threshold", limits, usual, help=about)


def _sensitivity() -> float:
    about = explain("Sensitivity")
    percent = address.amount(
        st.slider, "sensitivity", "Sensitivity wanted", (50, 100), 90, format="%d%%", help=about
    )
    return percent / 100
